#pragma once

#include "networks/builder.hpp"
#include "support/testing.hpp"
#include "vcost/model.hpp"

namespace vcost::testing {

/// Writes the graph as an ONNX file, and reads that.
[[nodiscard]] model::Network networkOf(const networks::Graph& graph);

[[nodiscard]] model::NetworkCost costOf(const networks::Graph& graph, const Target& target,
                                        const model::CostOptions& options = {});

/// On an H100.
[[nodiscard]] model::NetworkCost gpuCostOf(const networks::Graph& graph,
                                           const model::CostOptions& options = {});

/// The plans of the layers that take time, each up to its first space: "gpu::Matmul<f16>".
[[nodiscard]] std::vector<std::string> kernelsOf(const model::NetworkCost& cost);

/// How many of the warnings hold this text.
[[nodiscard]] std::ptrdiff_t warningsWith(const model::NetworkCost& cost, std::string_view text);

} // namespace vcost::testing

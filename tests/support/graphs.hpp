#pragma once

#include "support/testing.hpp"
#include "vcost/model.hpp"
#include "vcost/work/rewriter.hpp"

namespace vcost::testing {

using Rewrite = std::function<void(model::Rewriter&)>;

/// The text of the graph as a pass leaves it, which must be valid.
[[nodiscard]] std::string after(const Rewrite& pass, const model::Graph& graph);
[[nodiscard]] inline std::string textOf(const model::Graph& graph) {
  return model::graphText(graph.network());
}

/// The graph of one function of an input.
[[nodiscard]] model::Graph
graphOf(const model::Shape& input,
        const std::function<model::TensorId(model::Graph&, model::TensorId)>& function,
        model::Mesh mesh = {});

} // namespace vcost::testing

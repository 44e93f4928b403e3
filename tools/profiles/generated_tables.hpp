#pragma once

// Tables for XLA's latency-hiding scheduler, whose rows are estimates of the gpu module.

#include "vcost/registry.hpp"
#include "xla/profiles/record.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::cli {

struct GeneratedTable {
  std::vector<xla::Record> rows;
  Fidelity fidelity = Fidelity::Measured; ///< The worst of the rows'.
  std::vector<std::string> warnings;
};

/// A table is of one type, because XLA takes the row of the nearest shape whatever its type. An
/// empty `type` is bf16, or f16 on a card without it.
[[nodiscard]] GeneratedTable matmulTable(const Registry& registry, const Target& target,
                                         std::string_view type);
[[nodiscard]] GeneratedTable collectiveTable(const Registry& registry, const Target& target);

} // namespace vcost::cli

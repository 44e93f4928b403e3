#pragma once

#include "poputil/cyclesTables.hpp"
#include "vcost/registry.hpp"

#include <map>
#include <string>

namespace vcost::poplar_compat {

/// What a table of Poplar estimators does not say about itself.
struct TableOptions {
  /// The module that results name.
  std::string module = "poplar";
  /// Tile for a MultiVertex or a supervisor vertex; Worker for a plain Vertex.
  RunsOn runsOn = RunsOn::Tile;
  /// The exceptions to `runsOn`, by the family's full name.
  std::map<std::string, RunsOn> runsOnByFamily{};
  Fidelity fidelity = Fidelity::Rough;
  /// Whether an entry replaces an estimator that its vertex has already. If not, that is an error.
  bool overrides = false;
};

/// Adds every entry of `table`, or throws and adds none.
void addTable(Registry& registry, const poputil::PerfEstimatorTable& table,
              const TableOptions& options);

} // namespace vcost::poplar_compat

#pragma once

#include "poputil/cyclesTables.hpp"
#include "vcost/registry.hpp"

#include <map>
#include <optional>
#include <string>

namespace vcost::poplar_compat {

/// A RunsOn that is Tile by default, and knows whether it was set.
class StatedRunsOn {
public:
  constexpr StatedRunsOn() = default;
  constexpr StatedRunsOn(RunsOn runsOn) : stated_(runsOn) {}

  constexpr operator RunsOn() const { return stated_.value_or(RunsOn::Tile); }
  [[nodiscard]] constexpr std::optional<RunsOn> stated() const { return stated_; }

private:
  std::optional<RunsOn> stated_;
};

/// What a table of Poplar estimators does not say about itself.
struct TableOptions {
  /// The module that results name.
  std::string module = "poplar";
  /// Tile for a MultiVertex or a supervisor vertex; Worker for a plain Vertex. Unless it is set,
  /// an entry keeps the unit of the estimator that it replaces, and a new one is Tile.
  StatedRunsOn runsOn{};
  /// The exceptions to `runsOn`, by the family's full name.
  std::map<std::string, RunsOn> runsOnByFamily{};
  Fidelity fidelity = Fidelity::Rough;
  /// Whether an entry replaces an estimator that its vertex has already. If not, that is an error.
  bool overrides = false;
  /// The exceptions to `fidelity`, by the family's full name.
  std::map<std::string, Fidelity> fidelityByFamily{};
};

/// Adds every entry of `table`, or throws and adds none.
void addTable(Registry& registry, const poputil::PerfEstimatorTable& table,
              const TableOptions& options);

} // namespace vcost::poplar_compat

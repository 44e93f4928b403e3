#pragma once

#include "vcost/registry.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace vcost::commands {

/// A sweep as the command line states it.
struct SweepRequest {
  std::string vertex;
  /// "name=value", "name=A:B", "name=A:B:STEP", "name=A:B:xFACTOR" or, for a number, "name=1,2,4".
  std::vector<std::string> fields{};
  Fields layouts{};
  std::vector<Target> targets{};
  /// "key=value", with ranges and lists as for a field.
  std::vector<std::string> settings{};
  bool strict = false;
  std::size_t mostPoints = 1'000'000;
};

/// One thing that a sweep varies: the target, a target key or a field.
struct SweepAxis {
  std::string name;
  std::vector<std::string> labels;
  bool geometric = false;
};

struct SweepPoint {
  Result result;
  double seconds = 0;
  double flopsPerCycle = 0;
};

/// An estimate for every combination of the axes. The last axis varies fastest.
struct Sweep {
  std::string vertex;
  std::string module;
  /// What stayed the same, as "name=value" or "field.layout=Span".
  std::vector<std::string> constants;
  std::vector<SweepAxis> axes;
  std::vector<SweepPoint> points;
  std::vector<std::string> warnings;

  /// For each axis, the index of its label at `point`.
  [[nodiscard]] std::vector<std::size_t> coordinates(std::size_t point) const;
};

/// The axes that `runSweep` will give, without the work.
[[nodiscard]] std::vector<SweepAxis> sweepAxes(const Registry& registry,
                                               const SweepRequest& request);
[[nodiscard]] Sweep runSweep(const Registry& registry, const SweepRequest& request);

} // namespace vcost::commands

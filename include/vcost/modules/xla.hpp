#pragma once

#include "vcost/registry.hpp"

#include <memory>
#include <string>
#include <vector>

namespace vcost::xla {

struct Tables;

/// Measured GPU costs: XLA's built-in op table, and what has been loaded over it. Cheap to copy.
class Profiles {
public:
  /// Adds the rows of a profile file, whose kind is recognised from its content. They override
  /// earlier rows for the same work. Returns warnings. If it throws, nothing is added.
  [[nodiscard]] std::vector<std::string> load(const std::string& path);

private:
  friend struct Tables;

  std::shared_ptr<const Tables> tables_;
};

/// Adds XLA's GPU cost model, which keeps a copy of `profiles`. Link `vcost::xla`.
void addEstimators(Registry& registry, const Profiles& profiles = {});

/// Reads one of XLA's device descriptions (a GpuTargetConfigProto, as text or binary).
[[nodiscard]] Target loadDeviceDescription(const std::string& path);

} // namespace vcost::xla

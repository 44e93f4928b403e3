#pragma once

// How well a family predicts the rows of a table that it has not been given.

#include "calibration/error_statistics.hpp"
#include "vcost/modules/xla.hpp"
#include "xla/tables.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace vcost::bench {

using ErrorsByDevice = std::map<std::string, std::vector<double>>;

template <typename Row> struct HoldOut {
  std::vector<Row> xla::Tables::* table;
  std::function<Family(std::shared_ptr<const xla::Tables>)> family;
  /// The relative error in time of the estimate for a row.
  std::function<double(const Registry&, const Row&)> errorOn;

  /// Adds the error on each row that `isHeldOut` picks, as estimated from the others.
  void addErrors(const xla::Profiles& profiles, const std::function<bool(const Row&)>& isHeldOut,
                 ErrorsByDevice& errors) const {
    auto kept = std::make_shared<xla::Tables>();
    std::vector<Row> heldOut;
    for (const Row& row : (*xla::Tables::of(profiles)).*table) {
      (isHeldOut(row) ? heldOut : (*kept).*table).push_back(row);
    }
    Registry registry;
    registry.add(family(kept));
    for (const Row& row : heldOut) {
      errors[row.device].push_back(errorOn(registry, row));
    }
  }
};

[[nodiscard]] inline xla::Profiles loadedProfiles(const std::string& path) {
  xla::Profiles profiles;
  static_cast<void>(profiles.load(path));
  return profiles;
}

/// Over several calls, keeps the worst of each figure.
inline void countErrors(benchmark::State& state, const ErrorsByDevice& byDevice) {
  for (const auto& [device, errors] : byDevice) {
    const calibration::ErrorStatistics statistics = calibration::summarise(errors);
    double& median = state.counters[device + " median %"].value;
    double& tail = state.counters[device + " p90 %"].value;
    median = std::max(median, 100 * statistics.median);
    tail = std::max(tail, 100 * statistics.percentile90);
  }
}

} // namespace vcost::bench

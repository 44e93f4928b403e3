// How well xla::Collective predicts rows of XLA's table that it has not been given.

#include "xla/collective.hpp"
#include "data.hpp"
#include "vcost/modules/xla.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <tuple>

namespace vcost::bench {
namespace {

using xla::CollectiveRow;
using ErrorsByDevice = std::map<std::string, std::vector<double>>;

/// Adds the error, in percent, on each row that `isHeldOut` picks, as estimated from the others.
void addHeldOutErrors(const std::vector<CollectiveRow>& rows,
                      const std::function<bool(const CollectiveRow&)>& isHeldOut,
                      ErrorsByDevice& errors) {
  auto kept = std::make_shared<xla::Tables>();
  std::vector<CollectiveRow> heldOut;
  for (const CollectiveRow& row : rows) {
    (isHeldOut(row) ? heldOut : kept->collectives).push_back(row);
  }
  Registry registry;
  registry.add(xla::collectiveFamily(kept));
  const Target anyGpu = Target::named("h100");
  for (const CollectiveRow& row : heldOut) {
    const Target gpu = anyGpu.with({{"architecture", row.device}});
    const Result result = registry.estimate(
        fmt::format("xla::Collective<{},{}>", row.opcode, row.type),
        {{"bytes", row.bytes}, {"groups", row.groups}, {"devicesPerGroup", row.devicesPerGroup}},
        gpu);
    const double seconds = static_cast<double>(row.bytes) / row.bytesPerSecond;
    errors[row.device].push_back(100 * std::abs(result.seconds(gpu) / seconds - 1));
  }
}

/// A random fifth, drawn many times because a device has few rows. Rows that differ only in their
/// pattern go together, or one would give the other away.
ErrorsByDevice withoutAFifth(const std::vector<CollectiveRow>& rows) {
  constexpr std::uint64_t kDraws = 20;
  using Query = std::tuple<std::string, std::string, std::string, std::uint64_t, std::uint64_t,
                           std::uint64_t>;
  ErrorsByDevice errors;
  for (std::uint64_t seed = 0; seed != kDraws; ++seed) {
    std::mt19937_64 random(seed);
    std::map<Query, bool> drawn;
    const auto isDrawn = [&](const CollectiveRow& row) {
      const Query query{row.device, row.opcode,          row.type,
                        row.groups, row.devicesPerGroup, row.bytes};
      return drawn.try_emplace(query, random() % 5 == 0).first->second;
    };
    addHeldOutErrors(rows, isDrawn, errors);
  }
  return errors;
}

/// Each size of group in turn. A permutation has only one.
ErrorsByDevice withoutAGroupSize(const std::vector<CollectiveRow>& rows) {
  std::set<std::uint64_t> sizes;
  for (const CollectiveRow& row : rows) {
    sizes.insert(row.devicesPerGroup);
  }
  ErrorsByDevice errors;
  for (const std::uint64_t size : sizes) {
    const auto hasSize = [&](const CollectiveRow& row) {
      return row.devicesPerGroup == size && row.opcode != "collective-permute";
    };
    addHeldOutErrors(rows, hasSize, errors);
  }
  return errors;
}

template <auto Errors>
void reportCollectiveErrors(benchmark::State& state, const std::string& path) {
  xla::Profiles profiles;
  static_cast<void>(profiles.load(path));
  ErrorsByDevice byDevice;
  for ([[maybe_unused]] const auto iteration : state) {
    byDevice = Errors(profiles.tables()->collectives);
  }
  for (auto& [device, errors] : byDevice) {
    std::sort(errors.begin(), errors.end());
    state.counters[device + " median %"] = errors[errors.size() / 2];
    state.counters[device + " p90 %"] = errors[errors.size() * 9 / 10];
  }
}

} // namespace

DataBenchmarks collectiveBenchmarks() {
  const std::string file = "default_collective_perf_table.txtpb";
  return {{"Collective/rowsHeldOut", file, reportCollectiveErrors<withoutAFifth>},
          {"Collective/groupSizeHeldOut", file, reportCollectiveErrors<withoutAGroupSize>}};
}

} // namespace vcost::bench

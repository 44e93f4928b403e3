// How well xla::Collective predicts rows of XLA's table that it has not been given.

#include "xla/collective.hpp"
#include "data.hpp"
#include "held_out.hpp"

#include <fmt/core.h>

#include <map>
#include <random>
#include <set>
#include <tuple>

namespace vcost::bench {
namespace {

using xla::CollectiveRow;

HoldOut<CollectiveRow> collectiveHoldOut() {
  const auto errorOn = [anyGpu = Target::named("h100")](const Registry& registry,
                                                        const CollectiveRow& row) {
    const Target gpu = anyGpu.with({{"architecture", row.device}});
    const Result result = registry.estimate(
        fmt::format("xla::Collective<{},{}>", row.opcode, row.type),
        {{"bytes", row.bytes}, {"groups", row.groups}, {"devicesPerGroup", row.devicesPerGroup}},
        gpu);
    return calibration::relativeError(result.seconds(gpu),
                                      static_cast<double>(row.bytes) / row.bytesPerSecond);
  };
  return {&xla::Tables::collectives, xla::collectiveFamily, errorOn};
}

/// A random fifth, drawn many times because a device has few rows. Rows that differ only in their
/// pattern go together, or one would give the other away.
ErrorsByDevice withoutAFifth(const xla::Profiles& profiles) {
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
    collectiveHoldOut().addErrors(profiles, isDrawn, errors);
  }
  return errors;
}

/// Each size of group in turn. A permutation has only one.
ErrorsByDevice withoutAGroupSize(const xla::Profiles& profiles) {
  std::set<std::uint64_t> sizes;
  for (const CollectiveRow& row : xla::Tables::of(profiles)->collectives) {
    sizes.insert(row.devicesPerGroup);
  }
  ErrorsByDevice errors;
  for (const std::uint64_t size : sizes) {
    const auto hasSize = [&](const CollectiveRow& row) {
      return row.devicesPerGroup == size && row.opcode != "collective-permute";
    };
    collectiveHoldOut().addErrors(profiles, hasSize, errors);
  }
  return errors;
}

template <auto Errors>
void reportCollectiveErrors(benchmark::State& state, const std::string& path) {
  const xla::Profiles profiles = loadedProfiles(path);
  for ([[maybe_unused]] const auto iteration : state) {
    countErrors(state, Errors(profiles));
  }
}

} // namespace

DataBenchmarks collectiveBenchmarks() {
  const std::string file = "default_collective_perf_table.txtpb";
  return {{"Collective/rowsHeldOut", file, reportCollectiveErrors<withoutAFifth>},
          {"Collective/groupSizeHeldOut", file, reportCollectiveErrors<withoutAGroupSize>}};
}

} // namespace vcost::bench

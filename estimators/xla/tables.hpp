#pragma once

// What the estimators need of profile files, free of protobuf. Opcodes and types are spelled as XLA
// prints them, in lower case: "all-reduce", "bf16".

#include "vcost/modules/xla.hpp"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace vcost::xla {

struct OpRow {
  std::string device; ///< The table's key, such as "sm_90" or "sm_100_B200".
  std::string opcode;
  std::string type;
  std::uint64_t cycles = 0;
};

struct DotRow {
  std::string device;
  std::string lhs;
  std::string rhs;
  std::string out;
  std::uint64_t b = 1;
  std::uint64_t m = 1;
  std::uint64_t n = 1;
  std::uint64_t k = 1;
  /// At least one of these two is not zero. `cycles` is of the device's clock.
  double flopsPerSecond = 0;
  std::uint64_t cycles = 0;
};

struct CollectiveRow {
  std::string device;
  std::string opcode;
  std::string type;
  /// The result's size; for reduce-scatter, the input's.
  std::uint64_t bytes = 0;
  /// For collective-permute: the pairs of devices, and 2.
  std::uint64_t groups = 1;
  std::uint64_t devicesPerGroup = 1;
  /// What tells apart rows that agree in all of the above: how devices are dealt into groups, or a
  /// permutation's pattern. Empty for groups of consecutive devices.
  std::string pattern;
  double bytesPerSecond = 0;
};

/// Loaded rows, oldest first. A later row overrides an earlier one for the same work.
struct Tables {
  std::vector<OpRow> ops;
  std::vector<DotRow> dots;
  std::vector<CollectiveRow> collectives;

  /// Null if nothing has been loaded.
  [[nodiscard]] static const std::shared_ptr<const Tables>& of(const Profiles& profiles) {
    return profiles.tables_;
  }
};

} // namespace vcost::xla

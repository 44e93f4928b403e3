#pragma once

#include "xla/profiles/device_groups.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::xla {

/// One measurement, whatever form of file it came from. A figure that is not given is zero.
struct Record {
  enum class Work : std::uint8_t { Op, Dot, Collective };

  std::string place; ///< For messages: "line 12".
  std::string device;
  std::string opcode;
  std::string type; ///< Of the result.

  std::string lhs;
  std::string rhs;
  std::uint64_t b = 0;
  std::uint64_t m = 0;
  std::uint64_t n = 0;
  std::uint64_t k = 0;

  std::uint64_t bytes = 0;
  DeviceGroups devices;

  std::uint64_t cycles = 0;
  std::uint64_t flopsPerSecond = 0;
  std::uint64_t bytesPerSecond = 0;
  std::string fingerprint;

  /// Why a well-formed row describes no work that vcost can price; usually empty.
  std::string obstacle;

  /// In lower case, and an asynchronous collective under its plain name.
  void setOpcode(std::string_view written);

  [[nodiscard]] Work work() const;
  /// Whether `devices` describes pairs, and not groups.
  [[nodiscard]] bool permutes() const;
  /// How many arrays of the result's size a collective's `bytes` stands for.
  [[nodiscard]] std::uint64_t shards() const;
  /// What each element of a collective's result adds to `bytes`, unless they are packed.
  [[nodiscard]] std::uint64_t bytesPerElement() const;
};

/// Throws BadInput unless the record names its work in full.
void checkRecord(const Record& record);

/// Throws BadInput.
[[noreturn]] void rejectProfile(const std::string& problem);

} // namespace vcost::xla

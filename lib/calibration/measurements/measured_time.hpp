#pragma once

#include "calibration/measurements/measurements.hpp"
#include "calibration/measurements/vertex_speller.hpp"

#include <cstdint>
#include <string_view>

namespace vcost::calibration {

enum class TimeUnit : std::uint8_t { Cycles, Seconds };

/// Gives `measurement` its time, and returns false unless that is measurable: unless relative
/// errors on it, and their squares, are finite.
[[nodiscard]] inline bool setTime(Measurement& measurement, const SpelledVertex& vertex,
                                  double amount, TimeUnit unit) {
  measurement.cycles = amount;
  if (unit == TimeUnit::Seconds) {
    const Result oneCycle{.cycles = 1,
                          .runsOn = vertex.type ? vertex.type->runsOn() : RunsOn::Device};
    measurement.seconds = amount;
    measurement.cycles = amount / oneCycle.seconds(measurement.target);
  }
  return measurement.cycles >= 1e-6 && measurement.cycles <= 0x1p64;
}

[[nodiscard]] inline std::string_view measurableTime(TimeUnit unit) {
  return unit == TimeUnit::Cycles ? "a number above zero, from 1e-6 to 2^64"
                                  : "a time above zero, from 1e-6 to 2^64 cycles of the target";
}

} // namespace vcost::calibration

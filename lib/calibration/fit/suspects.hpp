#pragma once

#include "calibration/fit/dataset.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace vcost::calibration {

/// A column that was taken for a field, but seems to be no input of the kernel.
struct Suspect {
  enum class Kind : std::uint8_t { RowIndex, Time };
  /// How strong the signs are. Unless they are certain, only a fit without the column can tell.
  enum class Signs : std::uint8_t { Proportional, Counts, NamedOrFractional, Certain };

  std::string field;
  Kind kind;
  Signs signs;

  /// Whether the kernel has this input after all, given the mean errors of two fits.
  [[nodiscard]] bool isNeeded(double errorWithout, double errorWith) const;
  [[nodiscard]] std::string warning(bool isUsed) const;
};

/// For a vertex that declares no fields. `data` is `sample` with all its fields.
[[nodiscard]] std::vector<Suspect> suspectsIn(const Sample& sample, const Dataset& data);

} // namespace vcost::calibration

#pragma once

#include "calibration/error_statistics.hpp"
#include "calibration/fit/forms.hpp"

#include <cstddef>
#include <functional>

namespace vcost::calibration {

/// How far a model is from each measurement, repeats included.
struct FitErrors {
  ErrorStatistics errors{};
  const Measurement* worst = nullptr;
};

/// On the rows that it was fitted to. These are the errors that validation finds for its formula.
[[nodiscard]] FitErrors trainingErrors(const Model& model);

inline constexpr std::size_t kFolds = 5;

/// Cross-validation. The whole search is repeated for each fold, since choosing terms is fitting
/// too. `onFold` is called `kFolds` times.
[[nodiscard]] FitErrors heldOutErrors(const Forms& forms, const Dataset& data,
                                      const std::function<void()>& onFold);

} // namespace vcost::calibration

// Holds the gpu module to a random sample of the published timings (docs/accuracy.md).

#include "calibration/validation.hpp"
#include "support/testing.hpp"

#include <array>

namespace vcost::testing {
namespace {

using calibration::ErrorStatistics;
using calibration::Measurement;

struct AccuracyGoal {
  std::string_view file;
  double median;
  double percentile90;
};

constexpr auto kAccuracyGoals = std::to_array<AccuracyGoal>({
    {"matmul-16", 0.07, 0.20},
    {"matmul-narrow", 0.10, 0.32},
    {"matmul-32", 0.10, 0.32},
    {"attention-prefill", 0.07, 0.22},
    {"attention-decode", 0.08, 0.28},
    {"memory-bound", 0.08, 0.28},
    {"collective", 0.08, 0.28},
    {"conv", 0.16, 0.45},
});

std::vector<Measurement> publishedTimings(std::string_view file) {
  io::TargetChooser targets(ipu2());
  return calibration::readMeasurements(VCOST_TEST_DATA "/gpu/" + std::string(file) + ".csv",
                                       builtins(), targets);
}

ErrorStatistics errorsOn(std::vector<Measurement> timings) {
  const calibration::Validation validation =
      calibration::validate(builtins(), std::move(timings), true);
  CHECK(validation.failures.empty());
  return validation.overall;
}

TEST_CASE("GPU kernels meet their goals on published timings", "[estimators]") {
  for (const AccuracyGoal& goal : kAccuracyGoals) {
    INFO(goal.file);
    const ErrorStatistics errors = errorsOn(publishedTimings(goal.file));
    CHECK(errors.count >= 250);
    CHECK(errors.median <= goal.median);
    CHECK(errors.percentile90 <= goal.percentile90);
  }
}

} // namespace
} // namespace vcost::testing

// Holds the gpu module to a random sample of the published timings (docs/accuracy.md).

#include "calibration/validation.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "support/testing.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

using calibration::Measurement;

std::vector<Measurement> sampledTimings(std::string_view file, const Settings& changes = {}) {
  io::TargetChooser targets(Target::named("h100"), changes);
  return calibration::readMeasurements(fmt::format("{}/gpu/{}.csv", VCOST_TEST_DATA, file),
                                       builtins(), targets);
}

void checkGpuGoal(io::Json goal, std::vector<Measurement> timings) {
  const calibration::Validation validation =
      calibration::validate(builtins(), std::move(timings), true);
  CHECK(validation.failures.empty());
  CHECK(validation.overall.count >= 250);
  CHECK(100 * validation.overall.median <= goal.at("medianPercent").real());
  CHECK(100 * validation.overall.percentile90 <= goal.at("p90Percent").real());
}

TEST_CASE("GPU kernels meet their goals on published timings", "[estimators]") {
  const std::string text = io::readText(VCOST_TEST_DATA "/gpu/goals.json");
  io::JsonParser parser;
  const io::Json goals = parser.parse(text);
  std::vector<Measurement> leftOut;
  for (const io::Json goal : goals.at("files").object()) {
    INFO(goal.key());
    checkGpuGoal(goal, sampledTimings(goal.key()));

    // The sample holds more of the small files. The last goal is for all rows, so each gets its
    // due.
    constexpr std::size_t kOneRowIn = 22;
    const std::vector<Measurement> timings =
        sampledTimings(goal.key(), {{"calibration.leaveOut", true}});
    const std::size_t due = goal.at("rows").count() / kOneRowIn;
    for (std::size_t i = 0; i != due; ++i) {
      leftOut.push_back(timings.at(i * timings.size() / due));
    }
  }
  INFO("with each card's own numbers left out");
  checkGpuGoal(goals.at("leftOut"), std::move(leftOut));
}

TEST_CASE("The kernels of language models meet their goals on published timings", "[estimators]") {
  const std::string text = io::readText(VCOST_TEST_DATA "/gpu/goals.json");
  io::JsonParser parser;
  const io::Json goals = parser.parse(text);
  for (const io::Json goal : goals.at("serving").object()) {
    INFO(goal.key());
    checkGpuGoal(goal, sampledTimings(fmt::format("serving/{}", goal.key())));
  }
}

} // namespace
} // namespace vcost::testing

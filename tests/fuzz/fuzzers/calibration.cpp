// A card's calibration, and after a blank line any timings to calibrate it on.

#include "calibration/calibrate/calibrate.hpp"
#include "commands/calibrate.hpp"
#include "commands/targets.hpp"
#include "fuzz/fuzzers/harness.hpp"

#include <fmt/core.h>

namespace vcost::fuzz {
namespace {

void calibrateOn(const Target& card, std::string_view timings) {
  const MemoryFile file(timings);
  io::TargetChooser targets(card);
  const calibration::Calibration fitted =
      commands::calibrate({.files = {file.path()}, .options = {.folds = 2}}, builtins(), targets);
  static_cast<void>(commands::calibrationText(fitted));
  claimIsJson(commands::calibrationJson(fitted));
  claim("a calibrated file loads with the fitted numbers", [&] {
    const Target loaded = Target::fromJson(commands::calibratedTargetFile(fitted, "timings"));
    bool isSame = true;
    for (const calibration::CalibratedSet& set : fitted.sets) {
      for (const calibration::CalibratedSet::Number& number : set.numbers) {
        isSame = isSame && loaded.number(number.key) == number.value;
      }
    }
    return isSame;
  });
}

void readCalibration(std::string_view input) {
  const std::size_t gap = input.find("\n\n");
  const std::optional<Target> card = targetOfJson(input.substr(0, gap));
  if (!card) {
    return;
  }
  // This reads every set, and runs each kernel on it.
  static_cast<void>(commands::calibratedSetsText(builtins(), *card));
  if (gap != std::string_view::npos) {
    calibrateOn(*card, input.substr(gap));
  }
}

Texts calibrationSeeds() {
  std::string maps = "{\"base\":\"a40\"}\n\nvertex,elements,seconds\n";
  std::string collectives = R"({"base":"l40s","calibration":{"collective":{"crowding":0.5}}})"
                            "\n\nvertex,bytes,devices,seconds\n";
  for (int i = 1; i <= 8; ++i) {
    maps += fmt::format("\"gpu::Map<gelu,f16>\",{},{}e-6\n", i << 20, 2 + 7 * i);
    collectives += fmt::format("gpu::Collective<all-reduce>,{},{},{}e-5\n", i << 16, 2 + i % 3, i);
  }
  return {projectFile("targets/calibrations/h100.json"),
          projectFile("targets/calibrations/t4.json"),
          R"({"version":1,"base":"mi350","calibration":{"matmulInteger":{"rate":0.5,"splits":2}}})",
          maps, collectives};
}

} // namespace

Fuzzer calibrationFuzzer() { return {"calibration", readCalibration, calibrationSeeds}; }

} // namespace vcost::fuzz

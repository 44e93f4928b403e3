#pragma once

#include "calibration/calibrate/runtime_fitter.hpp"
#include "commands/model/request.hpp"

namespace vcost::commands {

/// Gives what `vcost model` makes of these words, and the registry for it.
using ModelReader =
    std::function<std::pair<ModelRequest, Registry>(const std::vector<std::string>& words)>;

/// The keys of `vcost model`'s result to which a runtime can be fitted.
inline constexpr std::array<std::string_view, 4> kTimedFigures{
    "seconds", "firstTokenSeconds", "secondsPerToken", "tokensPerSecond"};
/// Some of those, as they were measured.
using Figures = std::vector<std::pair<std::string, double>>;

/// One for each figure of a command; none if it names another runtime than `runtime`. Runs of one
/// `network` are left out of a fit together.
[[nodiscard]] std::vector<calibration::TimedRun>
timedRuns(const std::string& network, ModelRequest request, const Registry& registry,
          const Figures& figures, const model::Runtime& runtime);
/// Throws BadInput if no numbers explain the runs.
[[nodiscard]] calibration::RuntimeFit calibrateRuntime(const model::Runtime& start,
                                                       std::span<const calibration::TimedRun> runs,
                                                       std::span<const std::string> keys);

/// Each line of the files has the "file" and the "args" of `vcost model`, and the "seconds" that it
/// took. Runs that name another runtime are passed over. Throws BadInput if no numbers explain
/// them.
[[nodiscard]] calibration::RuntimeFit calibrateRuntime(const std::string& runtime,
                                                       std::span<const std::string> files,
                                                       std::span<const std::string> keys,
                                                       const ModelReader& read);

[[nodiscard]] std::string runtimeFitText(calibration::RuntimeFit fit);
[[nodiscard]] std::string runtimeFitJson(calibration::RuntimeFit fit);
[[nodiscard]] std::string runtimeFile(const model::Runtime& runtime, const std::string& note);

} // namespace vcost::commands

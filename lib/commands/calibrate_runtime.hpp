#pragma once

#include "calibration/calibrate/runtime_fitter.hpp"
#include "commands/model/request.hpp"

namespace vcost::commands {

/// Gives what `vcost model` makes of these words, and the registry for it.
using ModelReader =
    std::function<std::pair<ModelRequest, Registry>(const std::vector<std::string>& words)>;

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

// What `fit`, `validate`, `calibrate` and `calibrate_runtime` give.

#include "commands/calibrate.hpp"
#include "commands/calibrate_runtime.hpp"
#include "commands/fit.hpp"
#include "commands/validate.hpp"
#include "io/file.hpp"
#include "model.hpp"
#include "signals.hpp"
#include "work/runtime_file.hpp"

namespace vcost::python {
namespace {

using Texts = std::vector<std::string>;
using OptionalPath = std::optional<std::string>;

/// As vcost._measuring.Measured holds them.
struct Measured {
  Measured(const Registry& registry, const py::object& given)
      : files(given.attr("files").cast<Texts>()), text(given.attr("text").cast<std::string>()),
        hasTarget(!given.attr("target").is_none()),
        targets(hasTarget ? io::TargetChooser(given.attr("target").cast<Target>(), {}, registry)
                          : io::TargetChooser(registry, {})),
        output(given.attr("output").cast<OptionalPath>()) {}

  Texts files;
  std::string text;
  bool hasTarget;
  io::TargetChooser targets;
  OptionalPath output;
};

/// The JSON and the warnings.
py::tuple fitFormulas(const Registry& registry, const py::object& given) {
  Measured measured(registry, given);
  Texts warnings;
  calibration::Fits fits;
  interruptibly([&](const Poll& poll) {
    const auto warn = [&](const std::string& warning) { warnings.push_back(warning); };
    fits = commands::fit({measured.files, warn, asProgress(poll), measured.text}, registry,
                         measured.targets);
  });
  if (measured.output) {
    io::writeFile(*measured.output, formula::entriesJson(fits.entries));
  }
  warnings.insert(warnings.end(), fits.warnings.begin(), fits.warnings.end());
  return py::make_tuple(commands::fitsJson(fits), warnings);
}

/// The JSON, and why it fails.
py::tuple validateEstimates(const Registry& registry, const py::object& given,
                            const std::optional<std::string>& maxError, bool strict) {
  Measured measured(registry, given);
  commands::ValidateRequest request{.files = measured.files, .strict = strict};
  request.text = measured.text;
  if (maxError) {
    request.tolerance = commands::parseTolerance(*maxError);
  }
  const commands::ValidateResult result = commands::validate(request, registry, measured.targets);
  if (measured.output) {
    io::writeFile(*measured.output, commands::validationSvg(result.validation));
  }
  return py::make_tuple(commands::validationJson(result.validation), result.errors);
}

/// The JSON, the warnings and the calibrated target.
py::tuple calibrateMachine(const Registry& registry, const py::object& given, std::size_t folds,
                           bool fresh, const std::string& source) {
  Measured measured(registry, given);
  Texts warnings;
  calibration::Calibration result{measured.targets.original()};
  interruptibly([&](const Poll& poll) {
    const auto warn = [&](const std::string& warning) { warnings.push_back(warning); };
    result = commands::calibrate(
        {measured.files, measured.hasTarget, {folds, fresh, asProgress(poll)}, warn, measured.text},
        registry, measured.targets);
  });
  if (measured.output) {
    io::writeFile(*measured.output, commands::calibratedTargetFile(result, source));
  }
  warnings.insert(warnings.end(), result.warnings.begin(), result.warnings.end());
  return py::make_tuple(commands::calibrationJson(result), warnings, result.target);
}

/// Its place, its network, its measured figures, and the subjects and keywords of `model`.
using GivenRun = std::tuple<std::string, std::string, commands::Figures, py::list, py::dict>;

/// The JSON and the runtime's file.
py::tuple calibrateSoftware(const Registry& registry, const std::string& runtime,
                            const std::vector<GivenRun>& given, const Texts& keys,
                            const std::string& note, const OptionalPath& output) {
  const model::Runtime start = model::loadRuntime(runtime);
  const Poll* polling = nullptr;
  std::vector<calibration::TimedRun> runs;
  for (const auto& [place, network, figures, subjects, keywords] : given) {
    try {
      for (const calibration::TimedRun& run : commands::timedRuns(
               network, modelRequest(subjects, keywords), registry, figures, start)) {
        runs.push_back({network, place, run.seconds,
                        [&polling, estimate = run.estimate](const model::Runtime& tried) {
                          (*polling)();
                          return estimate(tried);
                        }});
      }
    } catch (const Error& error) {
      throw error.within(place);
    }
  }
  calibration::RuntimeFit fit{start};
  interruptibly([&](const Poll& poll) {
    polling = &poll;
    fit = commands::calibrateRuntime(start, runs, keys);
  });
  const std::string file = commands::runtimeFile(fit.runtime, note);
  if (output) {
    io::writeFile(*output, file);
  }
  return py::make_tuple(commands::runtimeFitJson(fit), file);
}

} // namespace

void defineMeasuring(py::class_<Registry>& registry) {
  registry.def("fit", fitFormulas)
      .def("validate", validateEstimates)
      .def("calibrate", calibrateMachine)
      .def("calibrate_runtime", calibrateSoftware);
}

} // namespace vcost::python

#include "commands/model/run.hpp"

#include "commands/model/comparison.hpp"
#include "commands/model/launches.hpp"
#include "commands/model/model_sweep.hpp"
#include "commands/model/reporter.hpp"
#include "vcost/hlo.hpp"

#include <memory>
#include <utility>

namespace vcost::commands {
namespace {

ModelResult resultOf(NetworkReport made) {
  const auto report = std::make_shared<const NetworkReport>(std::move(made));
  return {report->warnings,
          [=] { return networkText(*report); },
          [=] { return networkJson(*report); },
          [=] { return networkCsv(*report); },
          [=] { return networkHtml(*report); },
          nullptr,
          [=] { return launchesTrace({report.get()}); },
          [=] { return graphsText(*report); },
          [=] { return model::xlaProfile(report->costs.front()); }};
}

ModelResult resultOf(Comparison made) {
  const auto both = std::make_shared<const Comparison>(std::move(made));
  return {both->warnings(),
          [=] { return comparisonText(*both); },
          [=] { return comparisonJson(*both); },
          [=] { return comparisonCsv(*both); },
          [=] { return comparisonHtml(*both); },
          nullptr,
          [=] { return launchesTrace({&both->before.report, &both->after.report}); },
          [=] { return graphsText(both->before.report) + '\n' + graphsText(both->after.report); }};
}

ModelResult resultOf(Sweep made, const Plot& plot) {
  const auto sweep = std::make_shared<const Sweep>(std::move(made));
  return {sweep->warnings,
          [=] { return sweepText(*sweep); },
          [=] { return sweepJson(*sweep); },
          [=] { return sweepCsv(*sweep); },
          [=] { return sweepHtml(*sweep, plot); },
          [=] { return sweepSvg(*sweep, plot); }};
}

} // namespace

ModelResult runModel(const model::Coster& coster, const ModelRequest& request) {
  checkRequest(request);
  if (request.isSweep()) {
    return resultOf(sweepModel(coster, request), plotFor(request));
  }
  const Grid grid = request.grid();
  std::vector<std::string> warnings;
  const std::vector<Target> targets = grid.firstTargets(warnings);
  const auto reportAt = [&](const Subject& subject) {
    NetworkReport report = Reporter(request, subject, coster).report(targets, grid.firstValues());
    for (const std::string& warning : warnings) {
      report.warn(warning);
    }
    return report;
  };
  if (request.subjects.size() == 1) {
    return resultOf(reportAt(request.subjects.front()));
  }
  const auto sideAt = [&](const Subject& subject) {
    const std::string& path = subject.path;
    try {
      return Comparison::Side{path, reportAt(subject)};
    } catch (const Error& error) {
      const bool namesFile = std::string_view(error.what()).find(path) != std::string_view::npos;
      throw namesFile ? error : error.within(path);
    }
  };
  return resultOf(Comparison{sideAt(request.subjects.front()), sideAt(request.subjects.back())});
}

} // namespace vcost::commands

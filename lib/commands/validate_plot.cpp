#include "commands/validate.hpp"
#include "render/chart.hpp"
#include "render/markup.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace vcost::commands {
namespace {

using calibration::ValidatedCase;
using render::Chart;
using PlottedCases = std::vector<const ValidatedCase*>;

/// More would only hide each other, and make the file slow to open.
constexpr std::size_t kMostPlottedCases = 3000;
/// One colour is the diagonal's.
constexpr std::size_t kMostPlottedGroups = render::kPalette.size() - 1;

/// By family or, if there is only one, by target; the largest first. Of very many cases it takes
/// every so many in the order of their errors, so the worst is among them.
std::vector<std::pair<std::string, PlottedCases>>
groupsOf(const calibration::Validation& validation, std::size_t stride) {
  std::map<std::string, PlottedCases> byName;
  for (const auto& [name, family] : validation.families) {
    for (std::size_t i = 0; i < family.cases.size(); i += stride) {
      const ValidatedCase& each = family.cases[i];
      byName[validation.families.size() > 1 ? name : each.measured.target.name()].push_back(&each);
    }
  }
  std::vector<std::pair<std::string, PlottedCases>> groups(byName.begin(), byName.end());
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  while (groups.size() > kMostPlottedGroups) {
    auto& [name, others] = groups[kMostPlottedGroups - 1];
    name = "others";
    others.insert(others.end(), groups.back().second.begin(), groups.back().second.end());
    groups.pop_back();
  }
  return groups;
}

bool hasSeconds(const calibration::Validation& validation) {
  return std::any_of(validation.families.begin(), validation.families.end(), [](const auto& named) {
    return std::any_of(named.second.cases.begin(), named.second.cases.end(),
                       [](const ValidatedCase& each) { return each.measured.seconds.has_value(); });
  });
}

Chart::Point pointOf(const ValidatedCase& each, bool inSeconds) {
  const calibration::Measurement& measured = each.measured;
  const Result oneCycle{.cycles = 1, .runsOn = each.estimated.runsOn};
  const double unit = inSeconds ? oneCycle.seconds(measured.target) : 1;
  return {measured.cycles * unit, static_cast<double>(each.estimated.cycles) * unit,
          fmt::format("{}: {} is off by {}", measured.place(), measured.vertex,
                      render::percent(each.error))};
}

} // namespace

std::string validationSvg(const calibration::Validation& validation) {
  const calibration::ErrorStatistics& errors = validation.overall;
  const std::size_t stride = 1 + errors.count / (kMostPlottedCases + 1);
  const bool inSeconds = hasSeconds(validation);
  const std::string unit = inSeconds ? "seconds" : "cycles";
  Chart chart{
      .title = fmt::format("{} against measurements", validation.families.size() == 1
                                                          ? validation.families.begin()->first
                                                          : "Estimates"),
      .subtitle =
          fmt::format("{} measurements{}: median error {}, 90th percentile {}, worst {}",
                      errors.count, stride == 1 ? "" : fmt::format(" (1 in {} shown)", stride),
                      render::percent(errors.median), render::percent(errors.percentile90),
                      render::percent(errors.worst)),
      .x = {"measured " + unit, Chart::Scale::Log10},
      .y = {"estimated " + unit, Chart::Scale::Log10}};
  std::vector<double> times;
  for (const auto& [name, cases] : groupsOf(validation, stride)) {
    Chart::Series& series = chart.series.emplace_back(Chart::Series{name, {}, false});
    for (const ValidatedCase* each : cases) {
      times.push_back(series.points.emplace_back(pointOf(*each, inSeconds)).x);
    }
  }
  if (!times.empty()) {
    const auto [least, most] = std::minmax_element(times.begin(), times.end());
    chart.series.push_back({"no error", {{*least, *least}, {*most, *most}}});
  }
  return render::renderSvg(chart);
}

} // namespace vcost::commands

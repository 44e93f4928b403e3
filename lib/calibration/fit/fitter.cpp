#include "calibration/fit/fitter.hpp"

#include "calibration/fit/accuracy.hpp"
#include "calibration/fit/ambiguity.hpp"
#include "calibration/fit/search.hpp"
#include "calibration/fit/suspects.hpp"
#include "core/instance.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace vcost::calibration {
namespace {

/// Two to fit a fixed cost and check it, and one to hold out.
constexpr std::size_t kFewestRows = 3;
constexpr double kPoorMedianError = 0.05;
constexpr double kPoorWorstError = 0.25;

using Warnings = std::vector<std::string>;

void checkEnoughRows(const Dataset& data, const Sample& sample) {
  std::vector<std::string> varying;
  for (const Quantity& quantity : data.quantities) {
    // A correction can do without them.
    if (quantity.varies && quantity.source == Quantity::Source::Field && !data.hasBuiltin()) {
      varying.push_back(printable(quantity.formula.text()));
    }
  }
  const std::size_t rows = data.rows.size();
  const std::size_t needed = kFewestRows + varying.size();
  if (rows >= needed) {
    return;
  }
  throw Error(
      ErrorCode::BadInput,
      fmt::format(
          "{}: too few rows: it has {}{}, but needs at least {}: one for the fixed cost, {}and "
          "two to cross-validate; measure it at more sizes",
          sample.front()->vertex, rows, rows == sample.size() ? "" : " with different fields",
          needed, varying.empty() ? "" : fmt::format("one for {}, ", join(varying, ", one for "))));
}

/// Whether a valid query could leave out something that `formula` reads.
bool mayLackInput(const formula::Formula& formula, const FieldSpecs& specs) {
  for (const formula::Formula::Input& input : formula.inputs()) {
    for (const FieldSpec& spec : specs) {
      const bool isOptional =
          !spec.required && spec.defaultValue.view().kind() == ValueView::Kind::Absent;
      if (spec.name == input.field
              ? isOptional || spec.kind == FieldKind::Extent
              : std::count(spec.replaces.begin(), spec.replaces.end(), input.field) != 0) {
        return true;
      }
    }
  }
  return false;
}

std::vector<formula::Range> rangesOf(const Dataset& data, bool usesBuiltin) {
  std::vector<formula::Range> ranges;
  for (std::size_t q = 0; q != data.quantities.size(); ++q) {
    if (usesBuiltin || data.quantities[q].source != Quantity::Source::Builtin) {
      const Column levels = data.levelsOf(q);
      ranges.push_back({data.quantities[q].formula, levels.front(), levels.back()});
    }
  }
  return ranges;
}

/// Tabulates the sample. If the vertex declares no fields, columns that look like an index or a
/// time are left out, unless the fit needs them.
Dataset inputsOf(const Sample& sample, const std::optional<VertexType>& present,
                 Warnings& warnings) {
  Dataset whole = tabulate(sample, present, {});
  const bool declares = present && present->fields() != nullptr;
  const std::vector<Suspect> suspects =
      declares ? std::vector<Suspect>() : suspectsIn(sample, whole);
  if (suspects.empty()) {
    return whole;
  }
  std::set<std::string> unused;
  for (const Suspect& suspect : suspects) {
    unused.insert(suspect.field);
  }
  const auto errorWithout = [&](const std::set<std::string>& fields) {
    const Dataset data = tabulate(sample, present, fields);
    return data.rows.size() < kFewestRows ? Model::kUnfit : Forms(data).best(allRowsOf(data)).error;
  };
  for (const Suspect& suspect : suspects) {
    std::set<std::string> others = unused;
    others.erase(suspect.field);
    const bool isUsed = suspect.signs != Suspect::Signs::Certain &&
                        suspect.isNeeded(errorWithout(unused), errorWithout(others));
    warnings.push_back(suspect.warning(isUsed));
    if (isUsed) {
      unused = std::move(others);
    }
  }
  return tabulate(sample, present, unused);
}

formula::Accuracy accuracyOf(const FitErrors& fit) {
  const auto tidy = [](double error) { return std::round(error * 1e5) / 1e5; };
  return {fit.errors.count, tidy(fit.errors.median), tidy(fit.errors.worst)};
}

void warnOfErrors(const FitErrors& fitted, const FitErrors& heldOut, Warnings& warnings) {
  if (std::max(fitted.errors.median, heldOut.errors.median) > kPoorMedianError ||
      fitted.errors.worst > kPoorWorstError) {
    warnings.push_back(
        fmt::format("the fit is poor; the measurements may be noisy or too few, hold "
                    "an outlier, or lack a field that matters (the worst is {})",
                    fitted.worst->place()));
  } else if (heldOut.errors.worst > kPoorWorstError) {
    warnings.push_back(fmt::format("few rows show this part of the formula: {} is {:.0f}% off when "
                                   "it is held out; measure more sizes near it",
                                   heldOut.worst->place(), 100 * heldOut.errors.worst));
  }
}

void warnOfAmbiguity(const Model& model, const RowNumbers& rows, Warnings& warnings) {
  // The built-in cycles follow every field, and are known only at the measured points.
  if (model.formula().usesBuiltin()) {
    return;
  }
  const Warnings inseparable = inseparableFields(model);
  warnings.insert(warnings.end(), inseparable.begin(), inseparable.end());
  if (const std::optional<std::string> warning = disagreement(model, alternativesTo(model, rows))) {
    warnings.push_back(*warning);
  }
}

/// `onSearch` is called for the formula, and for each fold.
formula::Entry fitVertex(const Sample& sample, const std::optional<VertexType>& present,
                         const std::function<void()>& onSearch, Warnings& warnings) {
  const Dataset data = inputsOf(sample, present, warnings);
  checkEnoughRows(data, sample);
  const RowNumbers rows = allRowsOf(data);
  const Forms forms(data);
  const Model model = forms.best(rows);
  warnOfAmbiguity(model, rows, warnings);
  onSearch();
  const FitErrors fitted = trainingErrors(model);
  const FitErrors heldOut = heldOutErrors(forms, data, onSearch);
  warnOfErrors(fitted, heldOut, warnings);

  formula::Entry entry{.vertex = present ? present->name() : sample.front()->vertex,
                       .cycles = model.formula(),
                       .fidelity = Fidelity::Fitted,
                       .error = accuracyOf(fitted),
                       .heldOutError = accuracyOf(heldOut)};
  if (!present || present->fields() == nullptr) {
    entry.fields = data.fields;
  } else if (data.hasBuiltin() && mayLackInput(entry.cycles, *present->fields())) {
    entry.fallback = forms.correction(rows).formula();
  }
  if (!present) {
    entry.runsOn = usualUnit(sample.front()->target);
  }
  entry.ranges = rangesOf(data, entry.cycles.usesBuiltin() || entry.fallback.has_value());
  return entry;
}

std::vector<Sample> samplesByVertex(const std::vector<Measurement>& measurements) {
  std::vector<Sample> samples;
  std::map<std::string, std::size_t> positions;
  for (const Measurement& measurement : measurements) {
    const auto [at, isNew] = positions.emplace(measurement.vertex, samples.size());
    (isNew ? samples.emplace_back() : samples[at->second]).push_back(&measurement);
  }
  return samples;
}

} // namespace

Fits fitMeasurements(const std::vector<Measurement>& measurements, const Registry& registry,
                     const Progress& progress) {
  const std::vector<Sample> samples = samplesByVertex(measurements);
  std::size_t searches = 0;
  const auto advance = [&] {
    if (progress) {
      progress(searches++, samples.size() * (1 + kFolds));
    }
  };
  advance();
  Fits fits;
  for (const Sample& sample : samples) {
    const std::string& vertex = sample.front()->vertex;
    const std::optional<VertexType> present = formula::overriddenBy(registry, vertex);
    Warnings warnings;
    if (!present && formula::isOfKnownFamily(registry, vertex)) {
      warnings.emplace_back("its family has no such template arguments, so it is fitted as a new "
                            "vertex");
    }
    fits.entries.push_back(fitVertex(sample, present, advance, warnings));
    for (const std::string& warning : warnings) {
      fits.warnings.push_back(fmt::format("{}: {}", vertex, warning));
    }
  }
  return fits;
}

} // namespace vcost::calibration

#include "calibration/fit/fitter.hpp"

#include "calibration/error_statistics.hpp"
#include "calibration/fit/dataset.hpp"
#include "calibration/fit/search.hpp"
#include "core/instance.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace vcost::calibration {
namespace {

constexpr std::size_t kFolds = 5;
/// Two to settle a fixed cost and check it, and one to hold out.
constexpr std::size_t kFewestRows = 3;
/// A correction in the built-in cycles alone is about as good as another model if its error is at
/// most this many times as large, plus the margin.
constexpr double kTolerableRatio = 1.25;
constexpr double kTolerableMargin = 0.0025;
constexpr double kPoorMedianError = 0.05;
constexpr double kPoorWorstError = 0.25;

StepHints hintsOf(const Dataset& data) {
  const double workers = data.machine.empty() ? 1 : data.machine.front().values.front();
  StepHints hints{static_cast<std::uint64_t>(workers), {}};
  for (const Quantity& quantity : data.machine) {
    if (quantity.varies()) {
      hints.scales.push_back(quantity);
    }
  }
  if (hints.scales.size() == 2) {
    Quantity both{hints.scales[0].formula * hints.scales[1].formula, hints.scales[0].values};
    for (std::size_t row = 0; row != both.values.size(); ++row) {
      both.values[row] *= hints.scales[1].values[row];
    }
    hints.scales.push_back(std::move(both));
  }
  return hints;
}

/// The three forms that a formula may take, and the choice between them.
class Forms {
public:
  explicit Forms(const Dataset& data) : hints_(hintsOf(data)), quantities_(data.quantities) {
    quantities_.insert(quantities_.end(), data.machine.begin(), data.machine.end());
    ofFields_ = {&data.cycles, factorsOf(quantities_, hints_)};
    if (data.builtin) {
      const Quantity* builtin = &*data.builtin;
      const Factor scaled{.quantity = builtin, .standsAlone = true};
      ofBuiltin_ = {&data.cycles, {scaled}, builtin};
      ofBoth_ = {&data.cycles, ofFields_.factors, builtin};
      ofBoth_.factors.push_back(scaled);
    }
  }
  Forms(const Forms&) = delete;
  Forms& operator=(const Forms&) = delete;

  /// The best formula in the built-in cycles alone, which answers however a query is put.
  [[nodiscard]] Model correction(const RowNumbers& rows) const { return search(ofBuiltin_, rows); }

  [[nodiscard]] Model best(const RowNumbers& rows) const {
    Model model = search(ofFields_, rows);
    if (ofBuiltin_.baseline == nullptr) {
      return model;
    }
    if (Model corrected = search(ofBoth_, rows); corrected.score <= model.score) {
      model = std::move(corrected);
    }
    const Model plain = correction(rows);
    return plain.error <= kTolerableRatio * model.error + kTolerableMargin ? plain : model;
  }

private:
  StepHints hints_;
  std::vector<Quantity> quantities_;
  Problem ofFields_;
  Problem ofBuiltin_;
  Problem ofBoth_;
};

/// The whole search is repeated without each fold, since choosing terms is fitting too.
formula::Accuracy crossValidate(const Forms& forms, const Dataset& data) {
  const std::size_t rows = data.cycles.size();
  Column errors;
  for (std::size_t fold = 0; fold != std::min(kFolds, rows); ++fold) {
    RowNumbers seen;
    for (std::size_t row = 0; row != rows; ++row) {
      if (row % kFolds != fold) {
        seen.push_back(row);
      }
    }
    const Model model = forms.best(seen);
    for (std::size_t row = fold; row < rows; row += kFolds) {
      for (const double measured : data.repeats[row]) {
        errors.push_back(relativeError(std::max(std::round(model.at(row)), 0.0), measured));
      }
    }
  }
  const auto tidy = [](double error) { return std::round(error * 1e5) / 1e5; };
  const ErrorStatistics statistics = summarise(std::move(errors));
  return {statistics.count, tidy(statistics.median), tidy(statistics.worst)};
}

void checkEnoughRows(const Dataset& data, const Sample& sample) {
  std::vector<std::string> varying;
  for (const Quantity& quantity : data.quantities) {
    if (quantity.varies() && !data.builtin) { // A correction can do without them.
      varying.push_back(printable(quantity.formula.text()));
    }
  }
  const std::size_t rows = data.cycles.size();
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
  std::vector<Quantity> quantities = data.quantities;
  quantities.insert(quantities.end(), data.machine.begin(), data.machine.end());
  if (usesBuiltin && data.builtin) {
    quantities.push_back(*data.builtin);
  }
  std::vector<formula::Range> ranges;
  for (const Quantity& quantity : quantities) {
    const auto [least, most] = std::minmax_element(quantity.values.begin(), quantity.values.end());
    ranges.push_back({quantity.formula, *least, *most});
  }
  return ranges;
}

formula::Entry fitVertex(const Sample& sample, const std::optional<VertexType>& present) {
  const Dataset data = tabulate(sample, present);
  checkEnoughRows(data, sample);
  RowNumbers rows(data.cycles.size());
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  const Forms forms(data);

  formula::Entry entry{.vertex = present ? present->name() : sample.front()->vertex,
                       .cycles = forms.best(rows).formula(),
                       .fidelity = Fidelity::Fitted,
                       .error = crossValidate(forms, data)};
  if (!present || present->fields() == nullptr) {
    entry.fields = data.fields;
  } else if (data.builtin && mayLackInput(entry.cycles, *present->fields())) {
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

Fits fitMeasurements(const std::vector<Measurement>& measurements, const Registry& registry) {
  Fits fits;
  for (const Sample& sample : samplesByVertex(measurements)) {
    const std::string& vertex = sample.front()->vertex;
    const std::optional<VertexType> present = formula::overriddenBy(registry, vertex);
    const formula::Entry& entry = fits.entries.emplace_back(fitVertex(sample, present));
    if (!present && formula::isOfKnownFamily(registry, vertex)) {
      fits.warnings.push_back(
          vertex + ": its family has no such template arguments, so it is fitted as a new vertex");
    }
    const formula::Accuracy error = entry.error.value_or(formula::Accuracy());
    if (error.median > kPoorMedianError || error.worst > kPoorWorstError) {
      fits.warnings.push_back(vertex + ": the fit is poor; the measurements may be noisy or too "
                                       "few, hold an outlier, or lack a field that matters");
    }
  }
  return fits;
}

} // namespace vcost::calibration

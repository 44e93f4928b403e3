#include "calibration/fit/dataset.hpp"

#include "calibration/numbers.hpp"
#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <random>

namespace vcost::calibration {
namespace {

using formula::Formula;
using formula::Reading;

using Source = Quantity::Source;

/// A target's threads or cores, under the names that the kinds of machine have for them.
constexpr auto kWorkerKeys = std::to_array<std::string_view>({"workerContexts", "sms"});
constexpr std::string_view kVectorKey = "vectorWidth.float";

/// The narrowest kind that holds every value of a field.
FieldKind kindOfField(const Sample& sample, const std::string& name) {
  const auto isBoolean = [&](const Measurement* each) {
    return valueIn(*each, name).kind() == ValueView::Kind::Boolean;
  };
  const FieldKind first =
      std::ranges::any_of(sample, isBoolean) ? FieldKind::Boolean : FieldKind::Number;
  auto mismatch = sample.begin();
  for (const FieldKind kind :
       {first, FieldKind::Signed, FieldKind::Real, FieldKind::List, FieldKind::Rows}) {
    mismatch = std::max(mismatch, std::ranges::find_if(sample, [&](const auto* each) {
                          return !hasKind(valueIn(*each, name), kind);
                        }));
    if (mismatch == sample.end()) {
      return kind;
    }
  }
  const ValueView value = valueIn(**mismatch, name);
  throw Error(
      ErrorCode::BadField,
      fmt::format("{}: field {} {}", (*mismatch)->place(), inQuotes(name),
                  value.kind() == ValueView::Kind::Absent
                      ? "is missing, but other rows of this vertex have it"
                      : "has another shape than in earlier rows; write a list of one as [64]"),
      name);
}

/// The fields of a vertex that declares none.
FieldSpecs observedFields(const Sample& sample) {
  FieldSpecs specs;
  for (const Measurement* measurement : sample) {
    for (const Field& field : measurement->fields) {
      if (field.view().kind() != ValueView::Kind::Absent &&
          std::ranges::none_of(specs,
                               [&](const FieldSpec& spec) { return spec.name == field.name(); })) {
        specs.emplace_back(kindOfField(sample, field.name()), field.name(), "");
      }
    }
    if (specs.size() > detail::kMaxFields) {
      throw Error(ErrorCode::Limit,
                  fmt::format("a vertex may have at most {} fields", detail::kMaxFields));
    }
  }
  return specs;
}

/// Quantities, with a value for each measurement.
struct Readings {
  std::vector<Quantity> quantities;
  Columns values;

  void add(Formula formula, Source source, Column column) {
    const bool varies =
        std::adjacent_find(column.begin(), column.end(), std::not_equal_to()) != column.end();
    quantities.push_back({std::move(formula), source, varies});
    values.push_back(std::move(column));
  }
};

/// Returns whether every measurement has the field.
bool readField(Readings& readings, const Sample& sample, const FieldSpec& spec) {
  const bool isList = spec.kind == FieldKind::List || spec.kind == FieldKind::Rows ||
                      spec.kind == FieldKind::Extent;
  const std::size_t before = readings.values.size();
  for (const Reading reading : isList ? std::vector{Reading::Length, Reading::Sum, Reading::Max}
                                      : std::vector{Reading::Itself}) {
    Column column;
    for (const Measurement* measurement : sample) {
      const ValueView given = valueIn(*measurement, spec.name);
      const bool isGiven = given.kind() != ValueView::Kind::Absent;
      if (const auto value = formula::read(isGiven ? given : spec.defaultValue.view(), reading)) {
        column.push_back(*value);
      }
    }
    if (column.size() == sample.size()) {
      readings.add(Formula::field(spec.name, reading), Source::Field, std::move(column));
    }
  }
  return readings.values.size() != before;
}

void checkOneKind(const Sample& sample) {
  const std::string& kind = sample.front()->target.kind();
  for (const Measurement* measurement : sample) {
    if (measurement->target.kind() != kind) {
      throw Error(ErrorCode::WrongTarget,
                  fmt::format("{}: one formula cannot serve machines of the kinds {} and {}; fit "
                              "the rows of each apart",
                              measurement->place(), kind, measurement->target.kind()));
    }
  }
}

/// Empty unless every measurement's target has the number.
Column targetNumbers(const Sample& sample, std::string_view key) {
  Column column;
  for (const Measurement* measurement : sample) {
    const std::optional<double> number = measurement->target.number(key);
    if (!number) {
      return {};
    }
    column.push_back(*number);
  }
  return column;
}

/// The workers and the vector width, and those of the user's own keys that differ between rows.
void readTargets(Readings& readings, const Sample& sample) {
  for (const std::string_view key : {kWorkerKeys[0], kWorkerKeys[1], kVectorKey}) {
    if (Column column = targetNumbers(sample, key); !column.empty()) {
      readings.add(Formula::targetNumber(key), Source::Target, std::move(column));
    }
  }
  for (const Setting& setting : sample.front()->target.settings()) {
    Column column =
        setting.key.starts_with("extra.") ? targetNumbers(sample, setting.key) : Column();
    if (std::set(column.begin(), column.end()).size() > 1) {
      readings.add(Formula::targetNumber(setting.key), Source::Target, std::move(column));
    }
  }
}

std::uint64_t workersOf(const Target& target) {
  for (const std::string_view key : kWorkerKeys) {
    if (const std::optional<double> workers = target.number(key)) {
      return static_cast<std::uint64_t>(*workers);
    }
  }
  return 1;
}

/// Empty if one of them is a placeholder.
Column estimatesOf(const Sample& sample, const VertexType& present) {
  Column cycles;
  bool isPlaceholder = false;
  for (const Measurement* measurement : sample) {
    try {
      const Result result = present.estimate(measurement->fields, measurement->target);
      cycles.push_back(static_cast<double>(result.cycles));
      isPlaceholder |= result.fidelity == Fidelity::Placeholder;
    } catch (const Error& error) {
      throw error.within(measurement->place());
    }
  }
  return isPlaceholder ? Column() : cycles;
}

/// Merges the repeats of a query, which would otherwise leak between the folds of cross-validation.
std::vector<Dataset::Row> mergedRows(const Readings& readings, const Sample& sample) {
  const bool hasFields =
      !readings.quantities.empty() && readings.quantities.front().source == Source::Field;
  std::map<std::pair<Point, std::size_t>, Sample> byPoint;
  for (std::size_t row = 0; row != sample.size(); ++row) {
    Point point;
    point.reserve(readings.values.size());
    for (const Column& column : readings.values) {
      point.push_back(column[row]);
    }
    // Without fields there are only repeats, and they stay apart.
    byPoint[{std::move(point), hasFields ? 0 : row}].push_back(sample[row]);
  }
  std::vector<Dataset::Row> rows;
  rows.reserve(byPoint.size());
  for (const auto& [key, repeats] : byPoint) {
    Column cycles(repeats.size());
    std::ranges::transform(repeats, cycles.begin(), &Measurement::cycles);
    rows.push_back({key.first, medianOf(std::move(cycles)), repeats});
  }
  // Not std::shuffle, whose order differs between standard libraries.
  std::mt19937 random;
  for (std::size_t left = rows.size(); left > 1; --left) {
    std::swap(rows[left - 1], rows[random() % left]);
  }
  return rows;
}

} // namespace

ValueView valueIn(const Measurement& measurement, const std::string& field) {
  for (const Field& given : measurement.fields) {
    if (given.name() == field && given.view().kind() != ValueView::Kind::Absent) {
      return given.view();
    }
  }
  return {};
}

Column Dataset::levelsOf(std::size_t quantity) const {
  std::set<double> levels;
  for (const Row& row : rows) {
    levels.insert(row.point[quantity]);
  }
  return {levels.begin(), levels.end()};
}

Dataset tabulate(const Sample& sample, const std::optional<VertexType>& present,
                 const std::set<std::string>& unused) {
  Column builtin = present ? estimatesOf(sample, *present) : Column();
  Dataset data;
  Readings readings;
  try { // The errors of an estimator name its vertex already.
    const FieldSpecs* declared = present ? present->fields() : nullptr;
    for (const FieldSpec& spec : declared != nullptr ? *declared : observedFields(sample)) {
      if (unused.contains(spec.name) || readField(readings, sample, spec)) {
        data.fields.push_back(spec);
      }
    }
    checkOneKind(sample);
    readTargets(readings, sample);
  } catch (const Error& error) {
    throw error.within(sample.front()->vertex);
  }
  if (!builtin.empty()) {
    readings.add(Formula::builtin(), Source::Builtin, std::move(builtin));
  }
  data.rows = mergedRows(readings, sample);
  data.quantities = std::move(readings.quantities);
  data.workers = workersOf(sample.front()->target);
  return data;
}

} // namespace vcost::calibration

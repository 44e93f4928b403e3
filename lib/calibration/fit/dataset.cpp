#include "calibration/fit/dataset.hpp"

#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "formula/formula.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>

namespace vcost::calibration {
namespace {

using formula::Formula;
using formula::Reading;

ValueView valueIn(const Measurement& measurement, const FieldSpec& spec) {
  for (const Field& field : measurement.fields) {
    if (field.name() == spec.name && field.view().kind() != ValueView::Kind::Absent) {
      return field.view();
    }
  }
  return spec.defaultValue.view();
}

/// The narrowest kind that holds every value of a field.
FieldKind kindOfField(const Sample& sample, const std::string& name) {
  const FieldSpec spec = field::number(name, "");
  const auto isBoolean = [&](const Measurement* each) {
    return valueIn(*each, spec).kind() == ValueView::Kind::Boolean;
  };
  const FieldKind first =
      std::any_of(sample.begin(), sample.end(), isBoolean) ? FieldKind::Boolean : FieldKind::Number;
  auto misfit = sample.begin();
  for (const FieldKind kind :
       {first, FieldKind::Signed, FieldKind::Real, FieldKind::List, FieldKind::Rows}) {
    misfit = std::max(misfit, std::find_if(sample.begin(), sample.end(), [&](const auto* each) {
                        return !hasKind(valueIn(*each, spec), kind);
                      }));
    if (misfit == sample.end()) {
      return kind;
    }
  }
  const ValueView value = valueIn(**misfit, spec);
  throw Error(
      ErrorCode::BadField,
      fmt::format("line {}: field {} {}", (*misfit)->line, inQuotes(name),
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
          std::none_of(specs.begin(), specs.end(),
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

void addField(Dataset& data, const Sample& sample, const FieldSpec& spec) {
  const bool isList = spec.kind == FieldKind::List || spec.kind == FieldKind::Rows ||
                      spec.kind == FieldKind::Extent;
  const std::size_t before = data.quantities.size();
  for (const Reading reading : isList ? std::vector{Reading::Length, Reading::Sum, Reading::Max}
                                      : std::vector{Reading::Itself}) {
    Quantity quantity{Formula::field(spec.name, reading), {}};
    for (const Measurement* measurement : sample) {
      if (const std::optional<double> value = formula::read(valueIn(*measurement, spec), reading)) {
        quantity.values.push_back(*value);
      }
    }
    if (quantity.values.size() == sample.size()) {
      data.quantities.push_back(std::move(quantity));
    }
  }
  if (data.quantities.size() != before) {
    data.fields.push_back(spec);
  }
}

std::vector<Quantity> machineOf(const Sample& sample) {
  const Target& first = sample.front()->target;
  for (const Measurement* measurement : sample) {
    if (measurement->target.kind() != first.kind()) {
      throw Error(ErrorCode::WrongTarget,
                  fmt::format("{}: one formula cannot serve machines of the kinds {} and {}; fit "
                              "the rows of each apart",
                              measurement->place(), first.kind(), measurement->target.kind()));
    }
  }
  std::vector<Quantity> machine;
  for (const std::string_view key : {"workerContexts", "sms", "vectorWidth.float"}) {
    if (first.number(key)) {
      Quantity& quantity = machine.emplace_back(Quantity{Formula::targetNumber(key), {}});
      for (const Measurement* measurement : sample) {
        quantity.values.push_back(measurement->target.number(key).value_or(1));
      }
    }
  }
  return machine;
}

std::optional<Quantity> estimatesOf(const Sample& sample, const VertexType& present) {
  Quantity builtin{Formula::builtin(), {}};
  bool isPlaceholder = false;
  for (const Measurement* measurement : sample) {
    try {
      const Result result = present.estimate(measurement->fields, measurement->target);
      builtin.values.push_back(static_cast<double>(result.cycles));
      isPlaceholder |= result.fidelity == Fidelity::Placeholder;
    } catch (const Error& error) {
      throw error.within(fmt::format("line {}", measurement->line));
    }
  }
  return isPlaceholder ? std::nullopt : std::optional(std::move(builtin));
}

double median(Column values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Left apart, the repeats of a row would vouch for it in cross-validation.
void mergeRepeats(Dataset& data, const Sample& sample) {
  std::vector<Quantity*> inputs;
  for (std::vector<Quantity>* group : {&data.quantities, &data.machine}) {
    for (Quantity& quantity : *group) {
      inputs.push_back(&quantity);
    }
  }
  if (data.builtin) {
    inputs.push_back(&*data.builtin);
  }
  std::map<Column, Column> byInputs;
  for (std::size_t row = 0; row != sample.size(); ++row) {
    Column key;
    for (const Quantity* input : inputs) {
      key.push_back(input->values[row]);
    }
    if (data.fields.empty()) { // Its rows can only be repeats.
      key.push_back(static_cast<double>(row));
    }
    byInputs[key].push_back(sample[row]->cycles);
  }
  std::vector<std::pair<Column, Column>> rows(byInputs.begin(), byInputs.end());
  // Not std::shuffle, whose order differs between standard libraries.
  std::mt19937 random;
  for (std::size_t left = rows.size(); left > 1; --left) {
    std::swap(rows[left - 1], rows[random() % left]);
  }
  for (Quantity* input : inputs) {
    input->values.clear();
  }
  for (auto& [key, repeats] : rows) {
    for (std::size_t i = 0; i != inputs.size(); ++i) {
      inputs[i]->values.push_back(key[i]);
    }
    data.cycles.push_back(median(repeats));
    data.repeats.push_back(std::move(repeats));
  }
}

} // namespace

Dataset tabulate(const Sample& sample, const std::optional<VertexType>& present) {
  Dataset data;
  if (present) {
    data.builtin = estimatesOf(sample, *present);
  }
  try { // The errors of an estimator name its vertex already.
    const FieldSpecs* declared = present ? present->fields() : nullptr;
    for (const FieldSpec& spec : declared != nullptr ? *declared : observedFields(sample)) {
      addField(data, sample, spec);
    }
    data.machine = machineOf(sample);
  } catch (const Error& error) {
    throw error.within(sample.front()->vertex);
  }
  mergeRepeats(data, sample);
  return data;
}

} // namespace vcost::calibration

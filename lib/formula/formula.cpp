#include "formula/formula.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "formula/evaluation.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::formula {
namespace {

[[gnu::noinline]] double fold(double soFar, List list, Reading reading) {
  for (const Count element : list) {
    soFar = reading == Reading::Sum ? soFar + element.real() : std::max(soFar, element.real());
  }
  return soFar;
}

[[noreturn, gnu::cold]] void rejectAbsentKey(const std::string& key, Reading reading,
                                             const Target& target) {
  const std::string need = fmt::format("its formula needs the target key {}", inQuotes(key));
  if (const TargetKey* declared = findKey(detail::TargetData::of(target).kind->keys, key)) {
    const bool isList = reading != Reading::Itself;
    const Hint::Entry accepted{key, std::clamp(1.0, declared->least, declared->most)};
    throw Error(ErrorCode::BadTarget,
                Message{fmt::format("{}, which the target {} does not set; choose another with ",
                                    need, inQuotes(target.name())),
                        Hint{"target"},
                        isList ? ", or give it a list with " : ", or give it a value, as in ",
                        isList ? Hint{"settings"} : Hint{"settings", {accepted}}},
                key);
  }
  throw Error(ErrorCode::WrongTarget,
              fmt::format("{}, but the target {} is of the kind {}, which has no such key", need,
                          inQuotes(target.name()), inQuotes(target.kind())));
}

[[noreturn, gnu::cold]] void rejectShape(const Setting& setting, std::string_view wanted) {
  rejectKey(setting.key, fmt::format("is {}, but a formula reads it as {}",
                                     inQuotes(valueText(setting)), wanted));
}

double readList(const Setting& list, Reading reading) {
  if (list.kind != Setting::Kind::List) {
    rejectShape(list, "a list");
  }
  if (reading == Reading::Length) {
    return static_cast<double>(list.items.size());
  }
  std::optional<double> result;
  for (const Setting& item : list.items) {
    if (!isNumeric(item)) {
      rejectShape(list, "a list of numbers");
    }
    result = reading == Reading::Sum ? result.value_or(0) + item.number
                                     : std::max(result.value_or(item.number), item.number);
  }
  return result.value_or(0);
}

} // namespace

std::optional<double> read(const ValueView& value, Reading reading) {
  using Kind = ValueView::Kind;
  if (value.kind() != Kind::List && value.kind() != Kind::Rows) {
    // A 2-D edge may be given as its number of rows.
    const bool readable = reading == Reading::Itself || reading == Reading::Length;
    return readable && value.kind() != Kind::Absent ? std::optional(value.real()) : std::nullopt;
  }
  if (reading == Reading::Itself) {
    return std::nullopt;
  }
  if (reading == Reading::Length) {
    return static_cast<double>(value.size());
  }
  double result = fold(0, value.list(), reading);
  for (const List row : value.rows()) {
    result = fold(result, row, reading);
  }
  return result;
}

std::vector<std::string> Formula::targetKeys() const {
  std::vector<std::string> keys;
  for (const Step& step : steps_) {
    if (step.operation == Operation::TargetKey || step.operation == Operation::TargetKeyIfGiven) {
      keys.push_back(*step.name);
    }
  }
  return keys;
}

[[gnu::noinline]] double Formula::readTarget(const Step& step, const Target& target) {
  const Setting* setting = detail::TargetData::of(target).find(step.key);
  if (setting == nullptr) {
    rejectAbsentKey(*step.name, step.reading, target);
  }
  if (step.reading != Reading::Itself) {
    return readList(*setting, step.reading);
  }
  if (!isNumeric(*setting)) {
    rejectShape(*setting, "a number");
  }
  return setting->number;
}

[[gnu::noinline]] std::optional<double> Formula::readIfGiven(const Step& step, const Vertex& vertex,
                                                             const Target& target) {
  if (step.operation == Operation::TargetKeyIfGiven) {
    const bool isSet = detail::TargetData::of(target).find(step.key) != nullptr;
    return isSet ? std::optional(readTarget(step, target)) : std::nullopt;
  }
  const ValueView& value = vertex.value(step.key);
  if (step.operation == Operation::FieldIfGiven) {
    return read(value, Reading::Itself);
  }
  const List list = value.list();
  return step.position < list.size() ? std::optional(list[step.position].real()) : std::nullopt;
}

void Formula::rejectDivision() const {
  throw Error(ErrorCode::BadField,
              fmt::format("with these fields, the formula {} divides by zero", inQuotes(text_)));
}

std::optional<double> Formula::evaluate(const Vertex& vertex, const Target& target, double builtin,
                                        TunedNumbers* tuned) const {
  simd::Vertices<double> one(vertex);
  return evaluate(one, target, builtin, tuned);
}

} // namespace vcost::formula

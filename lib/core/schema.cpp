#include "core/schema.hpp"

#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost {
namespace {

[[noreturn]] void rejectDeclaration(const std::string& problem) {
  throw Error(ErrorCode::BadDeclaration, problem);
}

void checkFieldCount(std::size_t count) {
  if (count > detail::kMaxFields) {
    throw Error(ErrorCode::Limit,
                fmt::format("a vertex may have at most {} fields", detail::kMaxFields));
  }
}

} // namespace

Schema::Schema(FieldSpecs specs) : specs_(std::move(specs)) {
  checkFieldCount(specs_.size());
  for (std::size_t slot = 0; slot != specs_.size(); ++slot) {
    const FieldSpec& spec = specs_[slot];
    if (fieldNamed(spec.name) != 0) {
      rejectDeclaration(fmt::format("field '{}' is declared twice", spec.name));
    }
    const ValueView& fallback = spec.defaultValue.view();
    if (fallback.kind() != ValueView::Kind::Absent) {
      checkValue(spec, fallback);
    }
    rules_.push_back({.bucket = table_.set(detail::hashFieldName(spec.name), fallback)});
    gates_[bucketOf(slot)] = {quickCheckFor(spec), fieldAt(slot)};
  }
  for (std::size_t slot = 0; slot != specs_.size(); ++slot) {
    const FieldSpec& spec = specs_[slot];
    const FieldSet self = fieldAt(slot);
    Rule& rule = rules_[slot];
    rule.covers = self | declaredSet(spec.replaces);
    rule.accompanies = declaredSet(spec.accompanies);
    rule.mirrors = spec.mirrors.empty() ? 0 : declaredSet({spec.mirrors}) & ~self;
    mirrors_ |= rule.mirrors != 0 ? self : 0;
    required_ |= spec.required ? self : 0;
    dependent_ |= spec.replaces.empty() && spec.accompanies.empty() ? 0 : self;
  }
}

std::size_t Schema::slotOf(std::string_view name) const {
  const FieldSet field = fieldNamed(name);
  if (field == 0) {
    rejectUnknown(name);
  }
  return firstOf(field);
}

FieldSet Schema::placeInFull(const Field& field, std::size_t bucket, detail::Query& query) const {
  const Gate& gate = gates_[bucket];
  if (gate.field == 0) {
    rejectUnknown(field.name());
  }
  if (query.isGiven(bucket)) {
    rejectField(field.name(), "is given twice");
  }
  const FieldSpec& spec = specs_[firstOf(gate.field)];
  const ValueView& value = field.view();
  if (value.layouts().depth() != 0) {
    checkLayouts(spec, value.layouts());
  }
  if (value.kind() == ValueView::Kind::Absent) {
    query.give(bucket, {table_.standing(bucket), value.layouts()});
    return 0;
  }
  if (!gate.quick.passes(value)) {
    checkValue(spec, value);
  }
  query.give(bucket, value);
  return gate.field;
}

void Schema::checkMirrors(FieldSet given, const detail::Query& query) const {
  for (FieldSet rest = mirrorsAmong(given); rest != 0; rest = withoutFirst(rest)) {
    const Rule& rule = rules_[firstOf(rest)];
    checkMirror(specs_[firstOf(rest)], query.valueIn(rule.bucket),
                query.valueIn(bucketOf(firstOf(rule.mirrors))));
  }
}

void Schema::checkPresence(FieldSet given) const {
  FieldSet covered = 0;
  for (FieldSet rest = given; rest != 0; rest = withoutFirst(rest)) {
    const std::size_t slot = firstOf(rest);
    const Rule& rule = rules_[slot];
    if (const FieldSet twice = covered & rule.covers; twice != 0) {
      rejectField(specs_[slot].name,
                  fmt::format("and {} say the same thing; give only one of them",
                              namesOf(covering(twice) & given & ~fieldAt(slot), " and ")));
    }
    if (rule.accompanies != 0 && (rule.accompanies & given) == 0) {
      rejectField(specs_[slot].name,
                  fmt::format("has a meaning only with {}", namesOf(rule.accompanies, " or ")));
    }
    covered |= rule.covers;
  }
  if (const FieldSet missing = required_ & ~covered; missing != 0) {
    rejectMissing(firstOf(missing));
  }
}

void Schema::rejectUnknown(std::string_view name) const {
  std::vector<std::string> names;
  names.reserve(specs_.size());
  for (const FieldSpec& spec : specs_) {
    names.push_back(spec.name);
  }
  rejectField(name, fmt::format("is unknown; {}", suggest(name, "fields", names)));
}

void Schema::rejectMissing(std::size_t slot) const {
  const FieldSpec& spec = specs_[slot];
  std::string problem = fmt::format("is missing ({}: {})", spelling(spec.kind), spec.meaning);
  if (const FieldSet others = covering(fieldAt(slot)) & ~fieldAt(slot); others != 0) {
    problem += fmt::format("; {} would do instead", namesOf(others, " or "));
  }
  rejectField(spec.name, problem);
}

FieldSet Schema::fieldNamed(std::string_view name) const {
  return gates_[table_.bucketOf(detail::hashFieldName(name))].field;
}

FieldSet Schema::declaredSet(const std::vector<std::string>& names) const {
  FieldSet fields = 0;
  for (const std::string& name : names) {
    if (fieldNamed(name) == 0) {
      rejectDeclaration(fmt::format("a field refers to '{}', which is not declared", name));
    }
    fields |= fieldNamed(name);
  }
  return fields;
}

std::string Schema::namesOf(FieldSet fields, std::string_view separator) const {
  std::vector<std::string> names;
  for (; fields != 0; fields = withoutFirst(fields)) {
    names.push_back(inQuotes(specs_[firstOf(fields)].name));
  }
  return join(names, separator);
}

FieldSet Schema::covering(FieldSet fields) const {
  FieldSet found = 0;
  for (std::size_t slot = 0; slot != rules_.size(); ++slot) {
    found |= (rules_[slot].covers & fields) != 0 ? fieldAt(slot) : 0;
  }
  return found;
}

detail::FieldTable tableOfUndeclared(std::span<const Field> fields) {
  checkFieldCount(fields.size());
  detail::FieldTable table;
  for (const Field& field : fields) {
    if (table.contains(detail::hashOf(field))) {
      rejectField(field.name(), "is given twice");
    }
    table.set(detail::hashOf(field), field.view());
  }
  return table;
}

} // namespace vcost

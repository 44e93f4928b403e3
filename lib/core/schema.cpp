#include "core/schema.hpp"

#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost {
namespace {

using detail::FieldIndex;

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
    const std::uint64_t hash = detail::hashFieldName(specs_[slot].name);
    if (index_.find(hash) != FieldIndex::kMissing) {
      rejectDeclaration(fmt::format("field '{}' is declared twice", specs_[slot].name));
    }
    index_.set(hash, static_cast<std::uint8_t>(slot));
  }
  for (std::size_t slot = 0; slot != specs_.size(); ++slot) {
    const FieldSpec& spec = specs_[slot];
    const FieldSet self = fieldAt(slot);
    rules_.push_back(
        {quickCheckFor(spec), self | declaredSet(spec.replaces), declaredSet(spec.accompanies)});
    defaults_.push_back(spec.defaultValue.view());
    if (defaults_.back().kind() != ValueView::Kind::Absent) {
      checkValue(spec, defaults_.back());
    }
    if (!spec.mirrors.empty() && declaredSet({spec.mirrors}) != self) {
      mirrors_ |= self;
    }
    all_ |= self;
    required_ |= spec.required ? self : 0;
    dependent_ |= spec.replaces.empty() && spec.accompanies.empty() ? 0 : self;
  }
}

std::size_t Schema::slotOf(std::string_view name) const {
  const std::uint8_t slot = index_.find(detail::hashFieldName(name));
  if (slot == FieldIndex::kMissing) {
    std::vector<std::string> names;
    names.reserve(specs_.size());
    for (const FieldSpec& spec : specs_) {
      names.push_back(spec.name);
    }
    rejectField(name, fmt::format("is unknown; {}", suggest(name, "fields", names)));
  }
  return slot;
}

FieldSet Schema::place(const Fields& fields, ValueView* slots) const {
  std::uninitialized_copy(defaults_.begin(), defaults_.end(), slots);
  FieldSet named = 0;
  FieldSet given = 0;
  for (const Field& field : fields) {
    const std::uint8_t found = index_.find(field.hash());
    const std::size_t slot = found == FieldIndex::kMissing ? slotOf(field.name()) : found;
    if ((named & fieldAt(slot)) != 0) {
      rejectField(field.name(), "is given twice");
    }
    named |= fieldAt(slot);
    const ValueView& value = field.view();
    if (value.layouts().depth() != 0) {
      checkLayouts(specs_[slot], value.layouts());
    }
    if (value.kind() == ValueView::Kind::Absent) {
      slots[slot].setLayouts(value.layouts());
      continue;
    }
    if (!rules_[slot].quick.passes(value)) {
      checkValue(specs_[slot], value);
    }
    slots[slot] = value;
    given |= fieldAt(slot);
  }
  return given;
}

void Schema::fillInFull(const Fields& fields, ValueView* slots) const {
  checkTogether(place(fields, slots), slots);
}

void Schema::checkTogether(FieldSet given, const ValueView* slots) const {
  checkPresence(given);
  for (FieldSet rest = mirrorsAmong(given); rest != 0; rest = withoutFirst(rest)) {
    const FieldSpec& spec = specs_[firstOf(rest)];
    checkMirror(spec, slots[firstOf(rest)], slots[slotOf(spec.mirrors)]);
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

void Schema::rejectMissing(std::size_t slot) const {
  const FieldSpec& spec = specs_[slot];
  std::string problem = fmt::format("is missing ({}: {})", spelling(spec.kind), spec.meaning);
  if (const FieldSet others = covering(fieldAt(slot)) & ~fieldAt(slot); others != 0) {
    problem += fmt::format("; {} would do instead", namesOf(others, " or "));
  }
  rejectField(spec.name, problem);
}

FieldSet Schema::declaredSet(const std::vector<std::string>& names) const {
  FieldSet fields = 0;
  for (const std::string& name : names) {
    const std::uint8_t slot = index_.find(detail::hashFieldName(name));
    if (slot == FieldIndex::kMissing) {
      rejectDeclaration(fmt::format("a field refers to '{}', which is not declared", name));
    }
    fields |= fieldAt(slot);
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

FieldIndex indexUndeclared(const Fields& fields, ValueView* slots) {
  checkFieldCount(fields.size());
  FieldIndex index;
  for (std::size_t slot = 0; slot != fields.size(); ++slot) {
    if (index.find(fields[slot].hash()) != FieldIndex::kMissing) {
      rejectField(fields[slot].name(), "is given twice");
    }
    index.set(fields[slot].hash(), static_cast<std::uint8_t>(slot));
    slots[slot] = fields[slot].view();
  }
  return index;
}

} // namespace vcost

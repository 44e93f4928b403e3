#include "core/binding.hpp"

#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace vcost {

FullBinding::FullBinding(std::shared_ptr<const detail::Instance> bound, const Target& boundTarget,
                         std::vector<std::string> names, Fields fixed)
    : Binding{.frame = bound->frame, .estimator = bound->estimator, .target = boundTarget},
      instance_(std::move(bound)), varyingNames_(std::move(names)), fixedFields_(std::move(fixed)) {
  instance_->checkTarget(target);
  if (instance_->schema != nullptr) {
    placeDeclared(*instance_->schema);
  } else {
    placeUndeclared();
  }
}

void FullBinding::rejectArity(std::size_t values) const {
  throw Error(ErrorCode::BadField,
              fmt::format("it is bound to {} fields ({}), but was given {} values", arity,
                          join(varyingNames_, ", "), values))
      .within(instance_->name);
}

void FullBinding::check(const detail::Query& query) const try {
  for (std::size_t i = 0; i != varyingSpecs_.size(); ++i) {
    if (const ValueView& value = query.valueIn(parameters[i].bucket);
        !parameters[i].check.passes(value)) {
      checkValue(*varyingSpecs_[i], value);
    }
  }
  for (const Mirror& mirror : mirrors_) {
    const ValueView& copy = query.valueIn(mirror.bucket);
    const ValueView& original = query.valueIn(mirror.originalBucket);
    if (copy.kind() != ValueView::Kind::Unsigned || copy.size() != original.size()) {
      checkMirror(*mirror.spec, copy, original);
    }
  }
} catch (const Error& error) {
  throw error.within(instance_->name);
}

bool FullBinding::arePlainlyValid(std::span<const BoundEstimator::Column> columns,
                                  std::size_t first, std::size_t count) const {
  const auto valuesOf = [&](std::size_t parameter) {
    return columns[parameter].subspan(first, count);
  };
  for (std::size_t i = 0; i != columns.size(); ++i) {
    if (!parameters[i].check.passesAll(valuesOf(i))) {
      return false;
    }
  }
  return std::ranges::all_of(mirrors_, [&](const Mirror& mirror) {
    const std::optional<std::size_t> copy = parameterIn(mirror.bucket);
    const std::optional<std::size_t> original = parameterIn(mirror.originalBucket);
    return copy && original && std::ranges::equal(valuesOf(*copy), valuesOf(*original));
  });
}

void FullBinding::placeUndeclared() {
  for (const std::string& name : varyingNames_) {
    const auto holdsLayouts = [&](const Field& field) {
      return field.name() == name && field.view().kind() == ValueView::Kind::Absent;
    };
    if (std::none_of(fixedFields_.begin(), fixedFields_.end(), holdsLayouts)) {
      fixedFields_.emplace_back(name, Value());
    }
  }
  table = tableOfUndeclared(fixedFields_);
  placeVarying();
  for (Parameter& parameter : parameters) {
    parameter.check = {ValueView::Kind::Unsigned, 0, std::numeric_limits<std::uint64_t>::max()};
  }
}

void FullBinding::placeDeclared(const Schema& schema) {
  detail::Query fixed(frame, schema.table(), nullptr);
  FieldSet given = schema.place(fixedFields_, fixed);
  table = schema.table();
  for (const Field& field : fixedFields_) {
    table.set(detail::hashOf(field), fixed.value(detail::hashOf(field)));
  }
  for (const std::string& name : varyingNames_) {
    const std::size_t slot = schema.slotOf(name);
    if ((given & fieldAt(slot)) != 0) {
      rejectField(name, "is given twice");
    }
    given |= fieldAt(slot);
    parameters[varyingSpecs_.size()].check = schema.quickCheck(slot);
    varyingSpecs_.push_back(&schema.specs()[slot]);
  }
  schema.checkPresence(given);
  placeVarying();
  placeMirrors(schema, given);
}

void FullBinding::placeVarying() {
  arity = varyingNames_.size();
  for (std::size_t i = 0; i != arity; ++i) {
    const std::size_t bucket = table.bucketOf(detail::hashFieldName(varyingNames_[i]));
    if ((varying & detail::bucketAt(bucket)) != 0) {
      rejectField(varyingNames_[i], "is given twice");
    }
    varying |= detail::bucketAt(bucket);
    parameters[i].bucket = static_cast<std::uint32_t>(bucket);
    parameters[i].layouts = table.standing(bucket).layouts();
  }
  quickArity = arity;
}

void FullBinding::placeMirrors(const Schema& schema, FieldSet given) {
  for (FieldSet rest = schema.mirrorsAmong(given); rest != 0; rest = withoutFirst(rest)) {
    const FieldSpec& spec = schema.specs()[firstOf(rest)];
    const Mirror mirror{&spec, schema.bucketOf(firstOf(rest)),
                        schema.bucketOf(schema.slotOf(spec.mirrors))};
    if (parameterIn(mirror.bucket) || parameterIn(mirror.originalBucket)) {
      mirrors_.push_back(mirror);
      quickArity = kNoQuickArity;
    } else {
      checkMirror(spec, table.standing(mirror.bucket), table.standing(mirror.originalBucket));
    }
  }
}

std::optional<std::size_t> FullBinding::parameterIn(std::size_t bucket) const {
  for (std::size_t i = 0; i != arity; ++i) {
    if (parameters[i].bucket == bucket) {
      return i;
    }
  }
  return std::nullopt;
}

} // namespace vcost

#include "vcost/field_spec.hpp"

#include <array>
#include <utility>

namespace vcost {

std::string_view spelling(FieldKind kind) {
  constexpr std::array<std::string_view, 7> kNames{
      "number", "signed number", "real", "boolean", "list", "list of lists", "list or number"};
  return kNames.at(static_cast<std::size_t>(kind));
}

FieldSpec::FieldSpec(FieldKind fieldKind, std::string_view fieldName, std::string_view fieldMeaning)
    : kind(fieldKind), name(fieldName), meaning(fieldMeaning) {}

FieldSpec&& FieldSpec::atLeast(std::uint64_t least) && {
  minimum = least;
  return std::move(*this);
}

FieldSpec&& FieldSpec::atMost(std::uint64_t most) && {
  maximum = most;
  return std::move(*this);
}

FieldSpec&& FieldSpec::between(std::uint64_t least, std::uint64_t most) && {
  return std::move(*this).atLeast(least).atMost(most);
}

FieldSpec&& FieldSpec::nonEmpty() && {
  mayBeEmpty = false;
  return std::move(*this);
}

FieldSpec&& FieldSpec::optional() && {
  required = false;
  return std::move(*this);
}

FieldSpec&& FieldSpec::byDefault(Value value) && {
  defaultValue = std::move(value);
  return std::move(*this).optional();
}

FieldSpec&& FieldSpec::sameAs(std::string_view other) && {
  mirrors = other;
  return std::move(*this).optional();
}

FieldSpec&& FieldSpec::insteadOf(std::string_view other) && {
  replaces.emplace_back(other);
  return std::move(*this).optional();
}

FieldSpec&& FieldSpec::onlyWith(std::string_view other) && {
  accompanies.emplace_back(other);
  return std::move(*this).optional();
}

FieldSpec&& FieldSpec::pricedByLayout(LayoutUse use) && {
  layoutUse = use;
  return std::move(*this);
}

FieldSpec&& FieldSpec::forExample(Value value) && {
  example = std::move(value);
  return std::move(*this);
}

namespace field {

FieldSpec number(std::string_view name, std::string_view meaning) {
  return {FieldKind::Number, name, meaning};
}

FieldSpec signedNumber(std::string_view name, std::string_view meaning) {
  return {FieldKind::Signed, name, meaning};
}

FieldSpec real(std::string_view name, std::string_view meaning) {
  return {FieldKind::Real, name, meaning};
}

FieldSpec boolean(std::string_view name, std::string_view meaning) {
  return {FieldKind::Boolean, name, meaning};
}

FieldSpec list(std::string_view name, std::string_view meaning) {
  return {FieldKind::List, name, meaning};
}

FieldSpec rows(std::string_view name, std::string_view meaning) {
  return {FieldKind::Rows, name, meaning};
}

FieldSpec extent(std::string_view name, std::string_view meaning) {
  return {FieldKind::Extent, name, meaning};
}

} // namespace field
} // namespace vcost

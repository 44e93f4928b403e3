#include "vcost/value.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace vcost {
namespace {

std::vector<std::uint64_t> toNumbers(std::initializer_list<Count> list) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(list.size());
  for (const Count element : list) {
    numbers.push_back(element.value());
  }
  return numbers;
}

std::vector<std::vector<std::uint64_t>>
toNumbers(std::initializer_list<std::initializer_list<Count>> rows) {
  std::vector<std::vector<std::uint64_t>> numbers;
  numbers.reserve(rows.size());
  for (const auto row : rows) {
    numbers.push_back(toNumbers(row));
  }
  return numbers;
}

template <typename Sequence> std::string bracketed(const Sequence& sequence) {
  std::string text = "[";
  for (const auto element : sequence) {
    text.append(text.size() == 1 ? "" : ",").append(ValueView(element).text());
  }
  return text + ']';
}

} // namespace

ValueView::ValueView(double value) : ValueView(ofReal(value)) {
  if (value == std::trunc(value) && value >= -0x1p63 && value < 0x1p64) {
    *this = value < 0 ? ValueView(static_cast<std::int64_t>(value))
                      : ValueView(static_cast<std::uint64_t>(value));
  }
}

std::string ValueView::text() const {
  switch (kind_) {
  case Kind::Absent:
    break;
  case Kind::Unsigned:
    return std::to_string(bits_);
  case Kind::Negative:
    return std::to_string(static_cast<std::int64_t>(bits_));
  case Kind::Real:
    return fmt::format("{}", real());
  case Kind::Boolean:
    return bits_ == 0 ? "false" : "true";
  case Kind::List:
    return bracketed(list());
  case Kind::Rows:
    return bracketed(rows());
  }
  return "null";
}

Value::Value(const ValueView& view) : view_(view) {
  if (view.kind() == ValueView::Kind::List) {
    *this = std::vector(view.list().stored().begin(), view.list().stored().end());
  } else if (view.kind() == ValueView::Kind::Rows) {
    *this = std::vector(view.rows().stored().begin(), view.rows().stored().end());
  }
}

Value::Value(std::vector<std::uint64_t> list) {
  auto owned = std::make_shared<const std::vector<std::uint64_t>>(std::move(list));
  view_ = *owned;
  lists_ = std::move(owned);
}

Value::Value(std::vector<std::vector<std::uint64_t>> rows) {
  auto owned = std::make_shared<const std::vector<std::vector<std::uint64_t>>>(std::move(rows));
  view_ = *owned;
  lists_ = std::move(owned);
}

Value::Value(std::initializer_list<Count> list) : Value(toNumbers(list)) {}

Value::Value(std::initializer_list<std::initializer_list<Count>> rows) : Value(toNumbers(rows)) {}

bool operator==(const Value& a, const Value& b) {
  return a.view_.kind() == b.view_.kind() && a.view_.text() == b.view_.text();
}

Field::Field(std::string_view name, Value value, Layouts layouts)
    : hash_(detail::hashFieldName(name)), value_(std::move(value)), name_(name) {
  setLayouts(layouts);
}

} // namespace vcost

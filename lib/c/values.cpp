#include "c/values.hpp"

#include "core/text.hpp"

namespace vcost::c {

ValueView viewOf(const VcostValue& value, std::string_view name) {
  switch (value.kind) {
  case VCOST_ABSENT:
    return {};
  case VCOST_NUMBER:
    return value.as.number;
  case VCOST_SIGNED:
    return value.as.signedNumber;
  case VCOST_REAL:
    return value.as.real;
  case VCOST_BOOLEAN:
    return value.as.number != 0;
  case VCOST_LIST:
    return spanOf(value.as.list, value.count, name);
  default:
    reject(name, "has a kind of value that no field takes");
  }
}

Value valueOf(const VcostValue& value, std::string_view name) {
  if (value.kind != VCOST_ROWS) {
    return Value(viewOf(value, name));
  }
  std::vector<std::vector<std::uint64_t>> rows;
  for (const VcostRow& row : spanOf(value.as.rows, value.count, name)) {
    const std::span numbers = spanOf(row.numbers, row.count, name);
    rows.emplace_back(numbers.begin(), numbers.end());
  }
  return {std::move(rows)};
}

Fields fieldsOf(const VcostField* fields, std::size_t count) {
  const std::span given = spanOf(fields, count, "fields");
  Fields all;
  all.reserve(given.size());
  for (const auto& [name, value] : given) {
    const std::string_view checked = &need(name, "name");
    all.emplace_back(checked, valueOf(value, checked),
                     value.layouts != nullptr ? Layouts::parse(value.layouts) : Layouts());
  }
  return all;
}

Element elementOf(const char* type) {
  const std::optional<Element> element = parseElement(textOf(type, "type"));
  if (!element) {
    reject(printable(type), "is no type, such as bf16, f32 or s8");
  }
  return *element;
}

VcostValue Lender::lend(const ValueView& view) {
  VcostValue value{};
  switch (view.kind()) {
  case ValueView::Kind::Absent:
    break;
  case ValueView::Kind::Unsigned:
    value = vcostNumber(view.size());
    break;
  case ValueView::Kind::Negative:
    value = vcostSigned(static_cast<std::int64_t>(view.size()));
    break;
  case ValueView::Kind::Real:
    value = vcostReal(view.real());
    break;
  case ValueView::Kind::Boolean:
    value = vcostBoolean(view.size() != 0);
    break;
  case ValueView::Kind::List:
    value = vcostList(view.list().stored().data(), view.size());
    break;
  case ValueView::Kind::Rows:
    std::vector<VcostRow>& rows = rows_.emplace_front();
    for (const List row : view.rows()) {
      rows.push_back({row.stored().data(), row.size()});
    }
    value = vcostRows(rows.data(), rows.size());
    break;
  }
  if (const Layouts layouts = view.layouts(); layouts.depth() != 0) {
    std::string& text = layouts_.emplace_front();
    for (std::size_t level = 0; level != layouts.depth(); ++level) {
      text.append(level == 0 ? "" : ",").append(spelling(layouts[level]));
    }
    value.layouts = text.c_str();
  }
  return value;
}

} // namespace vcost::c

VcostValue vcostNumber(uint64_t number) { return {VCOST_NUMBER, {.number = number}, 0, nullptr}; }

VcostValue vcostSigned(int64_t number) {
  return {VCOST_SIGNED, {.signedNumber = number}, 0, nullptr};
}

VcostValue vcostReal(double number) { return {VCOST_REAL, {.real = number}, 0, nullptr}; }

VcostValue vcostBoolean(bool truth) {
  return {VCOST_BOOLEAN, {.number = truth ? 1U : 0U}, 0, nullptr};
}

VcostValue vcostList(const uint64_t* numbers, size_t count) {
  return {VCOST_LIST, {.list = numbers}, count, nullptr};
}

VcostValue vcostRows(const VcostRow* rows, size_t count) {
  return {VCOST_ROWS, {.rows = rows}, count, nullptr};
}

VcostValue vcostText(const char* text) { return {VCOST_TEXT, {.text = text}, 0, nullptr}; }

VcostValue vcostSignedList(const int64_t* numbers, size_t count) {
  return {VCOST_SIGNED_LIST, {.signedList = numbers}, count, nullptr};
}

VcostValue vcostRealList(const double* numbers, size_t count) {
  return {VCOST_REAL_LIST, {.realList = numbers}, count, nullptr};
}

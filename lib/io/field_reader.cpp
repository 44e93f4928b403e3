#include "io/field_reader.hpp"

#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "vcost/detail/query.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::io {
namespace {

constexpr std::size_t kLongestList = std::size_t{1} << 22;

/// The members of `object`, each of which names a field.
Json byField(Json object) {
  if (object.object().size() > detail::kMaxFields) {
    throw Error(ErrorCode::Limit,
                fmt::format("{} names {} fields, but a vertex may have at most {}",
                            inQuotes(object.key()), object.size(), detail::kMaxFields),
                object.key());
  }
  return object;
}

std::vector<std::uint64_t> readList(std::string_view field, Json list) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(list.size());
  for (const Json element : list) {
    const ValueView number = element.scalar();
    if (number.kind() != ValueView::Kind::Unsigned) {
      rejectField(field, fmt::format("holds {} where it needs a whole number from 0 to 2^64 - 1",
                                     inQuotes(element.excerpt())));
    }
    numbers.push_back(number.size());
  }
  return numbers;
}

std::string layoutText(Json layouts) {
  if (!layouts.is(JsonKind::Array)) {
    return std::string(layouts.string());
  }
  if (layouts.size() > Layouts::kMaxDepth) {
    rejectField(layouts.key(), fmt::format("has {} layouts, but a field may have at most {} levels",
                                           layouts.size(), Layouts::kMaxDepth));
  }
  std::vector<std::string> levels;
  for (const Json level : layouts) {
    levels.emplace_back(level.string());
  }
  return join(levels, ",");
}

} // namespace

Value readValue(std::string_view field, Json json) {
  if (json.is(JsonKind::String) || json.is(JsonKind::Object)) {
    rejectField(field, fmt::format("is {}, but it must be a number or a list",
                                   json.is(JsonKind::String) ? "in quotes" : "an object"));
  }
  if (!json.is(JsonKind::Array)) {
    return Value(json.scalar());
  }
  if (json.valuesInside() > kLongestList) {
    throw Error(ErrorCode::Limit,
                fmt::format("the field {} has {} elements, but a list may have at most {}",
                            inQuotes(field), json.valuesInside(), kLongestList),
                field);
  }
  if (json.size() == 0 || !(*json.begin()).is(JsonKind::Array)) {
    return readList(field, json);
  }
  std::vector<std::vector<std::uint64_t>> rows;
  rows.reserve(json.size());
  for (const Json row : json) {
    if (!row.is(JsonKind::Array)) {
      rejectField(field, "mixes lists with other values; make every element a list");
    }
    rows.push_back(readList(field, row));
  }
  return rows;
}

void readLayouts(Json layouts, Fields& into) {
  setLayouts(into, layouts.key(), layoutText(layouts));
}

void readFields(std::optional<Json> values, std::optional<Json> layouts, Fields& into) {
  into.clear();
  if (values) {
    into.reserve(byField(*values).size());
    for (const Json value : *values) {
      into.emplace_back(value.key(), readValue(value.key(), value));
    }
  }
  if (layouts) {
    for (const Json layout : byField(*layouts)) {
      if (!layout.is(JsonKind::Null)) {
        readLayouts(layout, into);
      }
    }
  }
}

Value parseValue(std::string_view field, std::string_view text) {
  text = trimmed(text);
  const bool isBareList = !text.starts_with('[') && text.find(',') != std::string_view::npos;
  const std::string document = isBareList ? fmt::format("[{}]", text) : lowercase(text);
  try {
    return readValue(field, JsonParser().parse(document));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::BadJson) {
      throw;
    }
  }
  rejectField(field, fmt::format("is {}, but a value looks like 1024, true, [64,7] or "
                                 "[[0,5,0],[8,5,8]]",
                                 inQuotes(text)));
}

void setLayouts(Fields& fields, std::string_view field, std::string_view text) {
  Layouts layouts;
  try {
    layouts = Layouts::parse(text);
  } catch (const Error& error) {
    rejectField(field, fmt::format("has a bad layout: {}", error.what()));
  }
  setLayouts(fields, field, layouts);
}

void setLayouts(Fields& fields, std::string_view field, Layouts layouts) {
  const auto found = std::find_if(fields.begin(), fields.end(),
                                  [&](const Field& given) { return given.name() == field; });
  if (found == fields.end()) {
    fields.emplace_back(field, Value(), layouts);
  } else if (found->view().layouts().depth() != 0) {
    rejectField(field, "is given a layout twice");
  } else {
    found->setLayouts(layouts);
  }
}

std::vector<std::string> levelsOf(Layouts layouts) {
  std::vector<std::string> levels;
  for (std::size_t level = 0; level != layouts.depth(); ++level) {
    levels.emplace_back(spelling(layouts[level]));
  }
  return levels;
}

std::pair<std::string_view, std::string_view> splitAssignment(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trimmed(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} must have the form name=value", inQuotes(text)));
  }
  return {name, trimmed(text.substr(equals + 1))};
}

} // namespace vcost::io

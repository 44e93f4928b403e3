#include "io/field_reader.hpp"

#include "core/field_checks.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::io {
namespace {

std::vector<std::uint64_t> readList(Json list) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(list.size());
  for (const Json element : list) {
    if (element.scalar().kind() != ValueView::Kind::Unsigned) {
      std::string text;
      JsonWriter(text).value(element);
      rejectField(
          list.key(),
          fmt::format("holds {} where it needs a whole number from 0 to 2^64 - 1", inQuotes(text)));
    }
    numbers.push_back(element.scalar().size());
  }
  return numbers;
}

std::string layoutText(Json layouts) {
  if (!layouts.is(JsonKind::Array)) {
    return std::string(layouts.string());
  }
  std::vector<std::string> levels;
  for (const Json level : layouts) {
    levels.emplace_back(level.string());
  }
  return join(levels, ",");
}

} // namespace

Value readValue(Json json) {
  if (json.is(JsonKind::String) || json.is(JsonKind::Object)) {
    rejectField(json.key(), fmt::format("is {}, but it must be a number or a list",
                                        json.is(JsonKind::String) ? "in quotes" : "an object"));
  }
  if (!json.is(JsonKind::Array)) {
    return Value(json.scalar());
  }
  if (json.size() == 0 || !(*json.begin()).is(JsonKind::Array)) {
    return readList(json);
  }
  std::vector<std::vector<std::uint64_t>> rows;
  rows.reserve(json.size());
  for (const Json row : json) {
    if (!row.is(JsonKind::Array)) {
      rejectField(json.key(), "mixes lists with other values; make every element a list");
    }
    rows.push_back(readList(row));
  }
  return rows;
}

void readFields(std::optional<Json> values, std::optional<Json> layouts, Fields& into) {
  into.clear();
  if (values) {
    for (const Json value : values->object()) {
      into.emplace_back(value.key(), readValue(value));
    }
  }
  if (layouts) {
    for (const Json layout : layouts->object()) {
      if (!layout.is(JsonKind::Null)) {
        setLayouts(into, layout.key(), layoutText(layout));
      }
    }
  }
}

Value parseValue(std::string_view field, std::string_view text) {
  text = trimmed(text);
  const bool isBareList = !text.starts_with('[') && text.find(',') != std::string_view::npos;
  std::string document;
  JsonWriter(document).beginObject().key(field);
  document += isBareList ? fmt::format("[{}]}}", text) : fmt::format("{}}}", lowercase(text));
  JsonParser parser;
  try {
    if (const Json parsed = parser.parse(document); parsed.size() == 1) {
      return readValue(*parsed.begin());
    }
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

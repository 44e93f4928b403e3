#include "io/json.hpp"

#include "core/text.hpp"
#include "io/json_writer.hpp"

#include <boost/container/small_vector.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <charconv>
#include <cmath>

namespace vcost::io {
namespace {

/// More than a message quotes.
constexpr std::size_t kLongestExcerpt = 256;

void writeExcerpt(JsonWriter& json, Json value, const std::string& written) {
  if (value.is(JsonKind::String)) {
    json.value(value.literal().substr(0, kLongestExcerpt));
    return;
  }
  if (value.size() == 0) {
    json.value(value);
    return;
  }
  const bool isObject = value.is(JsonKind::Object);
  isObject ? json.beginObject() : json.beginArray();
  for (const Json child : value) {
    if (written.size() > kLongestExcerpt) {
      return;
    }
    writeExcerpt(isObject ? json.key(child.key().substr(0, kLongestExcerpt)) : json, child,
                 written);
  }
  isObject ? json.endObject() : json.endArray();
}

} // namespace

ValueView Json::scalar() const {
  if (!is(JsonKind::Number)) {
    return is(JsonKind::Boolean) ? ValueView(node_->length != 0) : ValueView();
  }
  if (node_->length == 0) {
    return text_->numbers[node_->at];
  }
  const std::string_view text = literal();
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  return error == std::errc() && end == text.data() + text.size()
             ? count
             : parseNumber(text).value_or(ValueView());
}

std::string Json::excerpt() const {
  std::string text;
  JsonWriter json(text);
  writeExcerpt(json, *this, text);
  return text;
}

std::string_view Json::string() const {
  if (!is(JsonKind::String)) {
    reject("a string");
  }
  return literal();
}

std::uint64_t Json::count() const {
  const ValueView number = scalar();
  if (number.kind() != ValueView::Kind::Unsigned) {
    reject("a whole number, 0 or more");
  }
  return number.size();
}

double Json::real() const {
  const double number = scalar().real();
  if (!is(JsonKind::Number) || !std::isfinite(number)) {
    reject("a number");
  }
  return number;
}

bool Json::boolean() const {
  if (!is(JsonKind::Boolean)) {
    reject("true or false");
  }
  return scalar().size() != 0;
}

Json Json::array() const {
  if (!is(JsonKind::Array)) {
    reject("a list");
  }
  return *this;
}

Json Json::object() const {
  if (!is(JsonKind::Object)) {
    reject("an object");
  }
  return *this;
}

std::optional<Json> Json::find(std::string_view key) const {
  for (const Json member : object()) {
    if (member.key() == key && !member.is(JsonKind::Null)) {
      return member;
    }
  }
  return std::nullopt;
}

Json Json::at(std::string_view key) const {
  const std::optional<Json> member = find(key);
  if (!member) {
    throw Error(ErrorCode::BadInput, fmt::format("the key '{}' is missing", key), key);
  }
  return *member;
}

std::uint64_t Json::countOr(std::string_view key, std::uint64_t fallback) const {
  const std::optional<Json> member = find(key);
  return member ? member->count() : fallback;
}

void Json::allowOnly(std::initializer_list<std::string_view> keys) const {
  for (const Json member : object()) {
    if (std::find(keys.begin(), keys.end(), member.key()) == keys.end()) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("the key {} is unknown; {}", inQuotes(member.key()),
                              suggest(member.key(), "keys", {keys.begin(), keys.end()})),
                  member.key());
    }
  }
}

void Json::rejectRepeatedKeys() const {
  // Most objects' keys differ already in their length or their first letter.
  std::bitset<256> seen;
  for (const Json member : *this) {
    const std::string_view name = member.key();
    seen.set((name.size() * 37 + (name.empty() ? 0U : static_cast<unsigned char>(name[0]))) % 256);
  }
  if (seen.count() == size()) {
    return;
  }
  boost::container::small_vector<std::string_view, 32> keys;
  keys.reserve(size());
  for (const Json member : *this) {
    keys.push_back(member.key());
  }
  std::sort(keys.begin(), keys.end(), [](std::string_view a, std::string_view b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  if (const auto twice = std::adjacent_find(keys.begin(), keys.end()); twice != keys.end()) {
    throw Error(ErrorCode::BadJson,
                fmt::format("the key {} appears twice in one object; keep one", inQuotes(*twice)),
                *twice);
  }
}

void Json::reject(std::string_view expectation) const {
  const std::string quoted = inQuotes(excerpt());
  throw Error(ErrorCode::BadInput,
              fmt::format("{} is {}, but it must be {}",
                          key().empty() ? "the document" : inQuotes(key()),
                          quoted.substr(1, quoted.size() - 2), expectation),
              key());
}

std::uint64_t checkVersion(Json document, std::uint64_t newest) {
  const std::optional<Json> given = document.find("version");
  const std::uint64_t version = given ? given->count() : 1;
  if (given && (version == 0 || version > newest)) {
    given->reject(fmt::format("from 1 to {}; a later version needs a newer vcost", newest));
  }
  return version;
}

} // namespace vcost::io

#include "io/json.hpp"

#include "core/text.hpp"
#include "io/file.hpp"
#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost::io {

std::string_view Json::string() const {
  if (!is(JsonKind::String)) {
    reject("a string");
  }
  return node_->text;
}

std::uint64_t Json::count() const {
  if (scalar().kind() != ValueView::Kind::Unsigned) {
    reject("a whole number, 0 or more");
  }
  return scalar().size();
}

double Json::real() const {
  if (!is(JsonKind::Number) || !std::isfinite(scalar().real())) {
    reject("a number");
  }
  return scalar().real();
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

void Json::reject(std::string_view expectation) const {
  std::string text;
  JsonWriter(text).value(*this);
  const std::string quoted = inQuotes(text);
  throw Error(ErrorCode::BadInput,
              fmt::format("{} is {}, but it must be {}",
                          key().empty() ? "the document" : inQuotes(key()),
                          quoted.substr(1, quoted.size() - 2), expectation),
              key());
}

void readJsonFile(const std::string& path, const std::function<void(Json)>& read) {
  const std::string text = readText(path);
  try {
    read(JsonParser().parse(text));
  } catch (const Error& error) {
    throw error.within(path);
  }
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

#include "io/json_writer.hpp"

#include "io/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace vcost::io {
namespace {

bool isPlain(char letter) {
  return letter >= ' ' && letter != '"' && letter != '\\' && (letter & 0x80) == 0;
}

/// Whether any of eight bytes is a control, a quote, a backslash or beyond ASCII.
bool needsCare(std::uint64_t bytes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  // Subtracting sets the top bit of a byte that is too small.
  const std::uint64_t suspects = bytes | (bytes - kEach * ' ') | ((bytes ^ (kEach * '"')) - kEach) |
                                 ((bytes ^ (kEach * '\\')) - kEach);
  return (suspects & (kEach * 0x80)) != 0;
}

std::size_t plainPrefix(std::string_view text) {
  std::size_t length = 0;
  for (std::uint64_t bytes = 0; length + sizeof bytes <= text.size(); length += sizeof bytes) {
    std::memcpy(&bytes, text.data() + length, sizeof bytes);
    if (needsCare(bytes)) {
      break;
    }
  }
  while (length != text.size() && isPlain(text[length])) {
    ++length;
  }
  return length;
}

void appendEscaped(std::string& out, std::string_view text) {
  while (!text.empty()) {
    const std::size_t plain = plainPrefix(text);
    out.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) {
      return;
    }
    const std::size_t length = utf8SequenceLength(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (length > 1) {
      out.append(text.substr(0, length));
    } else if (text[0] == '"' || text[0] == '\\') {
      out.append({'\\', text[0]});
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

template <typename Number> std::string_view digitsOf(std::array<char, 32>& buffer, Number number) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

void appendIndented(std::string& out, Json json, std::size_t depth) {
  constexpr std::size_t kLongestLine = 76;
  std::string compact;
  JsonWriter(compact).value(json);
  if (json.size() == 0 || (depth != 0 && compact.size() + 2 * depth <= kLongestLine)) {
    out += compact;
    return;
  }
  out += compact.front();
  std::string_view separator = "\n";
  for (const Json child : json) {
    out.append(separator).append(2 * (depth + 1), ' ');
    if (json.is(JsonKind::Object)) {
      JsonWriter(out).key(child.key());
      out += ' ';
    }
    appendIndented(out, child, depth + 1);
    separator = ",\n";
  }
  out.append("\n").append(2 * depth, ' ') += compact.back();
}

} // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  *out_ += ':';
  needsComma_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  if (needsComma_) {
    *out_ += ',';
  }
  needsComma_ = true;
  *out_ += '"';
  appendEscaped(*out_, text);
  *out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  if (number == std::trunc(number) && std::abs(number) < 1e15) {
    return value(static_cast<std::int64_t>(number));
  }
  std::array<char, 32> buffer{};
  return raw(std::isfinite(number) ? digitsOf(buffer, number) : "null");
}

JsonWriter& JsonWriter::value(Count count) {
  std::array<char, 32> buffer{};
  return raw(digitsOf(buffer, count.value()));
}

JsonWriter& JsonWriter::value(const ValueView& field) {
  if (field.kind() == ValueView::Kind::Unsigned) {
    return value(Count(field.size()));
  }
  return raw(field.text());
}

JsonWriter& JsonWriter::value(Json parsed) {
  switch (parsed.kind()) {
  case JsonKind::Null:
  case JsonKind::Boolean:
    return value(parsed.scalar());
  case JsonKind::Number:
    return raw(parsed.literal());
  case JsonKind::String:
    return value(parsed.literal());
  case JsonKind::Array:
    beginArray();
    for (const Json element : parsed) {
      value(element);
    }
    return endArray();
  case JsonKind::Object:
    break;
  }
  beginObject();
  for (const Json child : parsed) {
    member(child.key(), child);
  }
  return endObject();
}

JsonWriter& JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  needsComma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  *out_ += bracket;
  needsComma_ = true;
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view text) {
  if (needsComma_) {
    *out_ += ',';
  }
  out_->append(text);
  needsComma_ = true;
  return *this;
}

std::string indented(std::string_view json) {
  std::string out;
  JsonParser parser;
  appendIndented(out, parser.parse(json), 0);
  return out + '\n';
}

} // namespace vcost::io

#include "io/json_writer.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

namespace vcost::io {
namespace {

bool isPlain(char letter) {
  return letter >= ' ' && letter != '"' && letter != '\\' && letter <= '~';
}

/// Whether any of eight bytes is a control, a quote, a backslash or beyond ASCII.
bool needsCare(std::uint64_t bytes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  // Subtracting sets the top bit of a byte that is too small, and adding that of DEL.
  const std::uint64_t suspects = bytes | (bytes + kEach) | (bytes - kEach * ' ') |
                                 ((bytes ^ (kEach * '"')) - kEach) |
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
    const Character next = firstCharacter(text);
    if (!next.isPrintable) {
      out += fmt::format("\\u{:04x}", next.isValid ? std::uint32_t{next.code} : 0xfffdU);
    } else {
      out.append(next.length == 1 ? "\\" : "").append(text.substr(0, next.length));
    }
    text.remove_prefix(next.length);
  }
}

template <typename Number> std::string_view digitsOf(std::array<char, 32>& buffer, Number number) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

} // namespace

/// Notes where white space may go in each open container, and adds it if that turns out too long.
struct JsonWriter::Indentation {
  struct Container {
    std::size_t start = 0;
    /// Where each element starts; in an object, each key and each value.
    std::vector<std::size_t> parts{};
  };

  /// The innermost container has just been closed at the end of `out`.
  void layOut(std::string& out) {
    constexpr std::size_t kLongestLine = 76;
    const Container closed = std::move(open.back());
    open.pop_back();
    const std::size_t margin = 2 * open.size();
    if (closed.parts.empty() ||
        (margin != 0 && out.size() - closed.start + margin <= kLongestLine)) {
      return;
    }
    const std::string compact = out.substr(closed.start);
    out.resize(closed.start);
    std::size_t done = 0;
    for (std::size_t i = 0; i != closed.parts.size(); ++i) {
      const std::size_t part = closed.parts[i] - closed.start;
      out.append(compact, done, part - done);
      const bool followsKey = compact.front() == '{' && i % 2 == 1;
      out += followsKey ? " " : '\n' + std::string(margin + 2, ' ');
      done = part;
    }
    out.append(compact, done, compact.size() - 1 - done).append("\n").append(margin, ' ');
    out += compact.back();
  }

  std::vector<Container> open;
};

void JsonWriter::separate() {
  if (needsComma_) {
    *out_ += ',';
  }
  needsComma_ = true;
  if (indentation_ != nullptr && !indentation_->open.empty()) [[unlikely]] {
    indentation_->open.back().parts.push_back(out_->size());
  }
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  *out_ += ':';
  needsComma_ = false;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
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

JsonWriter& JsonWriter::value(const Fields& fields) {
  beginObject();
  for (const Field& field : fields) {
    member(field.name(), field.view());
  }
  return endObject();
}

JsonWriter& JsonWriter::value(Json parsed) {
  switch (parsed.kind()) {
  case JsonKind::Null:
  case JsonKind::Boolean:
    return value(parsed.scalar());
  case JsonKind::Number:
    return parsed.literal().empty() ? value(parsed.scalar()) : raw(parsed.literal());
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
  if (indentation_ != nullptr) [[unlikely]] {
    indentation_->open.push_back({out_->size() - 1});
  }
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  *out_ += bracket;
  needsComma_ = true;
  if (indentation_ != nullptr) [[unlikely]] {
    indentation_->layOut(*out_);
  }
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view text) {
  separate();
  out_->append(text);
  return *this;
}

std::string jsonLine(const std::function<void(JsonWriter&)>& write) {
  std::string text;
  JsonWriter json(text);
  write(json);
  text += '\n';
  return text;
}

std::string indented(const std::function<void(JsonWriter&)>& write) {
  JsonWriter::Indentation indentation;
  return jsonLine([&](JsonWriter& json) {
    json.indentation_ = &indentation;
    write(json);
  });
}

} // namespace vcost::io

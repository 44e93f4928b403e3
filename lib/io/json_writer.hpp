#pragma once

#include "io/json.hpp"
#include "vcost/value.hpp"

#include <concepts>
#include <functional>
#include <string>
#include <string_view>

namespace vcost::io {

/// Appends compact JSON to a string. Doubles are written so that they read back exactly.
class JsonWriter {
public:
  explicit JsonWriter(std::string& out) : out_(&out) {}

  JsonWriter& beginObject() { return open('{'); }
  JsonWriter& endObject() { return close('}'); }
  JsonWriter& beginArray() { return open('['); }
  JsonWriter& endArray() { return close(']'); }
  JsonWriter& key(std::string_view name);

  /// Bytes that are not UTF-8 become U+FFFD, and what is not printable is escaped.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  /// A number that is not finite becomes null.
  JsonWriter& value(double number);
  JsonWriter& value(Count count);
  template <std::integral Integer> JsonWriter& value(Integer number) {
    return value(ValueView(number));
  }
  JsonWriter& value(const ValueView& field);
  /// An object of their values, without their layouts.
  JsonWriter& value(const Fields& fields);
  JsonWriter& value(Json parsed);

  template <typename Each> JsonWriter& member(std::string_view name, const Each& each) {
    return key(name).value(each);
  }
  template <typename Sequence> JsonWriter& array(std::string_view name, const Sequence& sequence) {
    key(name).beginArray();
    for (const auto& element : sequence) {
      value(element);
    }
    return endArray();
  }

private:
  struct Indentation;
  friend std::string indented(const std::function<void(JsonWriter&)>& write);

  void separate();
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& raw(std::string_view text);

  std::string* out_;
  Indentation* indentation_ = nullptr;
  bool needsComma_ = false;
};

/// What `write` writes, as one line.
[[nodiscard]] std::string jsonLine(const std::function<void(JsonWriter&)>& write);
/// The same, laid out for people. A container that fits on a line stays on one.
[[nodiscard]] std::string indented(const std::function<void(JsonWriter&)>& write);

} // namespace vcost::io

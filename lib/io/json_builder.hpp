#pragma once

#include "io/json.hpp"

#include <cstddef>
#include <string_view>
#include <vector>

namespace vcost::io {

/// Builds a document from values that are not text, such as a command's words or Python's objects,
/// so that they go through the same readers as a file. It takes the calls that JsonWriter does, and
/// refuses what JsonParser does: a repeated key, and too many values or levels.
class JsonBuilder {
public:
  JsonBuilder& beginObject() { return open(JsonKind::Object); }
  JsonBuilder& beginArray() { return open(JsonKind::Array); }
  JsonBuilder& endObject();
  JsonBuilder& endArray();
  /// The root may have a key too, for messages to name.
  JsonBuilder& key(std::string_view name);

  JsonBuilder& text(std::string_view contents);
  /// A number, a boolean or, if it is Absent, null.
  JsonBuilder& scalar(const ValueView& value);
  /// The same, or the list or lists that it holds.
  JsonBuilder& value(const ValueView& field);
  JsonBuilder& copy(Json value);

  /// Valid until this builder changes or moves.
  [[nodiscard]] Json root() const { return {nodes_.data(), &text_}; }

private:
  JsonBuilder& open(JsonKind kind);
  JsonBuilder& add(JsonKind kind, std::size_t at, std::size_t length);
  std::size_t keep(std::string_view contents);

  JsonText text_;
  std::vector<JsonNode> nodes_;
  std::vector<std::size_t> open_;
  std::size_t keyAt_ = 0;
  std::size_t keyLength_ = 0;
};

} // namespace vcost::io

#pragma once

// Boost.JSON parses, but the tree is our own: its tree keeps the last of a repeated key, rounds a
// count such as 1.8e19, and takes several times the memory and the allocations for each line.

#include "io/file.hpp"
#include "vcost/error.hpp"
#include "vcost/value.hpp"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::io {

enum class JsonKind : std::uint8_t { Null, Boolean, Number, String, Array, Object };

/// A parsed value, kept small since a document may have millions. Nodes lie in document order, so a
/// container's children follow it.
struct JsonNode {
  static constexpr std::size_t kMost = std::size_t{1} << 24;
  /// What a node can refer to: twice the largest text file.
  static constexpr std::size_t kLongestText = std::size_t{1} << 29;

  JsonKind kind : 3;
  std::uint32_t keyLength : 29;
  std::uint32_t keyAt;
  /// Of a string or a number, its text. Of a container, how many nodes are inside it, and how many
  /// of those are children. Of a boolean, nothing and its value. Of a number that never was text,
  /// its index in `JsonText::numbers`, and zero.
  std::uint32_t at;
  std::uint32_t length;

  [[nodiscard]] bool isContainer() const { return kind >= JsonKind::Array; }
  [[nodiscard]] std::uint32_t inside() const { return isContainer() ? at : 0; }
};

/// What the nodes of a document refer to: its source, followed by the strings that had escapes.
struct JsonText {
  std::string_view source;
  std::string unescaped;
  std::vector<ValueView> numbers;

  [[nodiscard]] std::string_view part(std::size_t at, std::size_t length) const {
    return {at < source.size() ? source.data() + at : unescaped.data() + (at - source.size()),
            length};
  }
};

/// A view of one value in a document. The typed readers throw BadInput and name the value's key.
class Json {
public:
  class Iterator {
  public:
    Iterator(const JsonNode* at, const JsonText* text) : at_(at), text_(text) {}
    Json operator*() const { return {at_, text_}; }
    Iterator& operator++() {
      at_ += 1 + at_->inside();
      return *this;
    }
    friend bool operator==(Iterator a, Iterator b) { return a.at_ == b.at_; }

  private:
    const JsonNode* at_;
    const JsonText* text_;
  };

  Json(const JsonNode* node, const JsonText* text) : node_(node), text_(text) {}

  [[nodiscard]] JsonKind kind() const { return node_->kind; }
  [[nodiscard]] bool is(JsonKind kind) const { return node_->kind == kind; }
  /// The key of an object's member. An array's elements have the key of the array.
  [[nodiscard]] std::string_view key() const { return text_->part(node_->keyAt, node_->keyLength); }
  /// A string's contents, or a number as it was written, if it was.
  [[nodiscard]] std::string_view literal() const {
    return (is(JsonKind::String) || is(JsonKind::Number)) && node_->length != 0
               ? text_->part(node_->at, node_->length)
               : std::string_view();
  }
  /// A boolean or a number. Whole numbers are exact, however written.
  [[nodiscard]] ValueView scalar() const;
  /// The start of the value as JSON, for a message.
  [[nodiscard]] std::string excerpt() const;

  [[nodiscard]] std::size_t size() const { return node_->isContainer() ? node_->length : 0; }
  /// The children, their children, and so on.
  [[nodiscard]] std::size_t valuesInside() const { return node_->inside(); }
  [[nodiscard]] Iterator begin() const { return {node_ + 1, text_}; }
  [[nodiscard]] Iterator end() const { return {node_ + 1 + node_->inside(), text_}; }

  [[nodiscard]] std::string_view string() const;
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] bool boolean() const;
  /// This value, which must be of that kind.
  [[nodiscard]] Json array() const;
  [[nodiscard]] Json object() const;

  /// A member of an object; a null one counts as absent.
  [[nodiscard]] std::optional<Json> find(std::string_view key) const;
  [[nodiscard]] Json at(std::string_view key) const;
  [[nodiscard]] std::uint64_t countOr(std::string_view key, std::uint64_t fallback) const;
  /// Rejects any other member of an object, so that a mistyped key never passes.
  void allowOnly(std::initializer_list<std::string_view> keys) const;
  /// Throws BadJson if two members of this object have one key.
  void rejectRepeatedKeys() const;

  /// Throws BadInput: "'key' is <value>, but it must be `expectation`".
  [[noreturn]] void reject(std::string_view expectation) const;

private:
  const JsonNode* node_;
  const JsonText* text_;
};

/// Parses one document after another, reusing its memory. Unlike most parsers it refuses a repeated
/// key, and keeps every 64-bit integer exact.
class JsonParser {
public:
  static constexpr std::size_t kMaxDepth = 64;

  JsonParser();
  JsonParser(JsonParser&& other) noexcept;
  JsonParser& operator=(JsonParser&& other) noexcept;
  ~JsonParser();

  /// The result is valid until the next call, and while `text` is. Throws BadJson, with the column
  /// and, if `text` has several, the line.
  [[nodiscard]] Json parse(std::string_view text);

private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What `read` makes of the document in a file. Any error gets the path.
template <typename Read> auto readJsonFile(const std::string& path, const Read& read) {
  const std::string text = readText(path);
  try {
    return read(JsonParser().parse(text));
  } catch (const Error& error) {
    throw error.within(path);
  }
}

/// Reads a number written as in JSON. Whole numbers are exact: 1e3 and 1000.0 are 1000.
[[nodiscard]] std::optional<ValueView> parseNumber(std::string_view text);

/// Throws BadInput unless the document's "version", which defaults to 1, is at most `newest`.
std::uint64_t checkVersion(Json document, std::uint64_t newest);

} // namespace vcost::io

#pragma once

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

/// A parsed value. Nodes lie in document order, so a container's children follow it.
struct JsonNode {
  JsonKind kind = JsonKind::Null;
  std::uint32_t children = 0;
  std::uint32_t span = 1; ///< Nodes in this subtree.
  std::string_view key;
  std::string_view text; ///< A string's contents, or a number as it was written.
  ValueView scalar;      ///< A boolean or a number. Whole numbers are exact, however written.
};

/// A view of one value in a document. The typed readers throw BadInput and name the value's key.
class Json {
public:
  class Iterator {
  public:
    explicit Iterator(const JsonNode* at) : at_(at) {}
    Json operator*() const { return Json(at_); }
    Iterator& operator++() {
      at_ += at_->span;
      return *this;
    }
    friend bool operator==(Iterator, Iterator) = default;

  private:
    const JsonNode* at_;
  };

  explicit Json(const JsonNode* node) : node_(node) {}

  [[nodiscard]] JsonKind kind() const { return node_->kind; }
  [[nodiscard]] bool is(JsonKind kind) const { return node_->kind == kind; }
  /// The key of an object's member. An array's elements have the key of the array.
  [[nodiscard]] std::string_view key() const { return node_->key; }
  [[nodiscard]] std::string_view literal() const { return node_->text; }
  [[nodiscard]] const ValueView& scalar() const { return node_->scalar; }

  [[nodiscard]] std::size_t size() const { return node_->children; }
  [[nodiscard]] Iterator begin() const { return Iterator(node_ + 1); }
  [[nodiscard]] Iterator end() const { return Iterator(node_ + node_->span); }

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

  /// Throws BadInput: "'key' is <value>, but it must be `expectation`".
  [[noreturn]] void reject(std::string_view expectation) const;

private:
  const JsonNode* node_;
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

/// Passes the document in a file to `read`. Any error gets the path.
void readJsonFile(const std::string& path, const std::function<void(Json)>& read);

/// Reads a number written as in JSON. Whole numbers are exact: 1e3 and 1000.0 are 1000.
[[nodiscard]] std::optional<ValueView> parseNumber(std::string_view text);

/// Throws BadInput unless the document's "version", which defaults to 1, is at most `newest`.
std::uint64_t checkVersion(Json document, std::uint64_t newest);

} // namespace vcost::io

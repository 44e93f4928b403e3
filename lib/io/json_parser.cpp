#include "core/text.hpp"
#include "io/json.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace vcost::io {
namespace {

namespace json = boost::json;

static_assert(sizeof(JsonNode) == 16);

/// Receives Boost.JSON's events and lays the values out as JsonNodes.
// NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
class NodeBuilder {
public:
  static constexpr std::size_t max_object_size = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  void start(std::string_view source) {
    text_.source = source;
    text_.unescaped.clear();
    gathered_ = 0;
    nodes_.clear();
    open_.clear();
    key_ = {};
  }

  [[nodiscard]] Json root() const { return {nodes_.data(), &text_}; }

  bool on_document_begin(json::error_code& /*error*/) { return true; }
  bool on_document_end(json::error_code& /*error*/) { return true; }
  bool on_object_begin(json::error_code& /*error*/) { return open(JsonKind::Object); }
  bool on_array_begin(json::error_code& /*error*/) { return open(JsonKind::Array); }
  bool on_array_end(std::size_t size, json::error_code& /*error*/) {
    close(size);
    return true;
  }
  bool on_object_end(std::size_t size, json::error_code& /*error*/) {
    Json(&close(size), &text_).rejectRepeatedKeys();
    return true;
  }
  bool on_key_part(json::string_view part, std::size_t /*size*/, json::error_code& /*error*/) {
    return gather(part);
  }
  bool on_string_part(json::string_view part, std::size_t /*size*/, json::error_code& /*error*/) {
    return gather(part);
  }
  bool on_number_part(json::string_view part, json::error_code& /*error*/) { return gather(part); }
  bool on_key(json::string_view last, std::size_t /*size*/, json::error_code& /*error*/) {
    key_ = keep(last);
    return true;
  }
  bool on_string(json::string_view last, std::size_t /*size*/, json::error_code& /*error*/) {
    return add(JsonKind::String, keep(last));
  }
  bool on_int64(std::int64_t /*value*/, json::string_view last, json::error_code& /*error*/) {
    return add(JsonKind::Number, keep(last));
  }
  bool on_uint64(std::uint64_t /*value*/, json::string_view last, json::error_code& /*error*/) {
    return add(JsonKind::Number, keep(last));
  }
  bool on_double(double /*inexact*/, json::string_view last, json::error_code& /*error*/) {
    return add(JsonKind::Number, keep(last));
  }
  bool on_bool(bool value, json::error_code& /*error*/) {
    return add(JsonKind::Boolean, {.length = value ? 1U : 0U});
  }
  bool on_null(json::error_code& /*error*/) { return add(JsonKind::Null, {}); }
  bool on_comment_part(json::string_view /*part*/, json::error_code& /*error*/) { return true; }
  bool on_comment(json::string_view /*last*/, json::error_code& /*error*/) { return true; }
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

private:
  /// A part of `text_`.
  struct Part {
    std::uint32_t at = 0;
    std::uint32_t length = 0;
  };

  bool gather(std::string_view piece) {
    text_.unescaped += piece;
    gathered_ += piece.size();
    return true;
  }

  /// Text without escapes is left where it is in the source.
  Part keep(std::string_view last) {
    const std::string_view source = text_.source;
    const std::less_equal<> notAfter;
    if (gathered_ == 0 && notAfter(source.data(), last.data()) &&
        notAfter(last.data(), source.data() + source.size())) {
      return {static_cast<std::uint32_t>(last.data() - source.data()),
              static_cast<std::uint32_t>(last.size())};
    }
    gather(last);
    const std::size_t length = std::exchange(gathered_, 0);
    return {static_cast<std::uint32_t>(source.size() + text_.unescaped.size() - length),
            static_cast<std::uint32_t>(length)};
  }

  bool add(JsonKind kind, Part text) {
    if (nodes_.size() == JsonNode::kMost) {
      rejectSize();
    }
    nodes_.push_back(JsonNode{kind, key_.length & std::uint32_t{JsonNode::kLongestText - 1},
                              key_.at, text.at, text.length});
    return true;
  }

  [[noreturn, gnu::cold]] static void rejectSize() {
    throw Error(ErrorCode::Limit,
                fmt::format("a JSON document may hold at most {} values", JsonNode::kMost));
  }

  bool open(JsonKind kind) {
    open_.push_back(nodes_.size());
    return add(kind, {});
  }

  const JsonNode& close(std::size_t children) {
    JsonNode& node = nodes_[open_.back()];
    node.at = static_cast<std::uint32_t>(nodes_.size() - open_.back() - 1);
    node.length = static_cast<std::uint32_t>(children);
    open_.pop_back();
    key_ = {node.keyAt, node.keyLength};
    return node;
  }

  JsonText text_;
  std::size_t gathered_ = 0; ///< The length so far of a string that comes in pieces.
  Part key_;
  std::vector<JsonNode> nodes_;
  std::vector<std::size_t> open_;
};

std::string positionIn(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t column = offset - (before.rfind('\n') + 1) + 1;
  if (trimmed(text).find('\n') == std::string_view::npos) {
    return fmt::format("column {}", column);
  }
  return fmt::format("line {}, column {}", std::count(before.begin(), before.end(), '\n') + 1,
                     column);
}

[[noreturn]] void rejectSyntax(std::string_view text, std::size_t offset, json::error_code error) {
  if (error == json::error::too_deep) {
    throw Error(ErrorCode::Limit,
                fmt::format("JSON may be nested at most {} deep", JsonParser::kMaxDepth));
  }
  if (trimmed(text).empty()) {
    throw Error(ErrorCode::BadJson, "there is no JSON: the text is empty");
  }
  if (error == json::error::incomplete || offset >= text.size()) {
    throw Error(ErrorCode::BadJson, "the JSON is cut short: a bracket or quote is never closed");
  }
  // What follows may be the very bytes that are not UTF-8, so only ASCII is shown.
  std::string shown(text.substr(offset, 16));
  std::replace_if(shown.begin(), shown.end(), [](char byte) { return (byte & 0x80) != 0; }, '?');
  const bool isAscii = (text[offset] & 0x80) == 0;
  throw Error(ErrorCode::BadJson,
              fmt::format("broken JSON at {}: {} is unexpected{}", positionIn(text, offset),
                          inQuotes(shown),
                          isAscii ? "" : " (use plain quotes, and save as UTF-8)"));
}

json::parse_options parseOptions() {
  json::parse_options options;
  options.max_depth = JsonParser::kMaxDepth;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  return options;
}

} // namespace

struct JsonParser::State {
  json::basic_parser<NodeBuilder> parser{parseOptions()};
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}

JsonParser::JsonParser(JsonParser&& other) noexcept = default;

JsonParser& JsonParser::operator=(JsonParser&& other) noexcept = default;

JsonParser::~JsonParser() = default;

Json JsonParser::parse(std::string_view text) {
  if (text.size() > JsonNode::kLongestText) {
    throw Error(ErrorCode::Limit, fmt::format("a JSON document may have at most {} MiB",
                                              JsonNode::kLongestText >> 20));
  }
  auto& parser = state_->parser;
  parser.reset();
  parser.handler().start(text);
  json::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (error || used != text.size()) {
    rejectSyntax(text, used, error);
  }
  return parser.handler().root();
}

} // namespace vcost::io

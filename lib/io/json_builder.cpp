#include "io/json_builder.hpp"

#include <fmt/core.h>

namespace vcost::io {

JsonBuilder& JsonBuilder::key(std::string_view name) {
  keyAt_ = keep(name);
  keyLength_ = name.size();
  return *this;
}

JsonBuilder& JsonBuilder::text(std::string_view contents) {
  return add(JsonKind::String, keep(contents), contents.size());
}

JsonBuilder& JsonBuilder::scalar(const ValueView& value) {
  if (value.kind() == ValueView::Kind::Absent) {
    return add(JsonKind::Null, 0, 0);
  }
  if (value.kind() == ValueView::Kind::Boolean) {
    return add(JsonKind::Boolean, 0, value.size());
  }
  text_.numbers.push_back(value);
  return add(JsonKind::Number, text_.numbers.size() - 1, 0);
}

JsonBuilder& JsonBuilder::value(const ValueView& field) {
  if (field.kind() != ValueView::Kind::List && field.kind() != ValueView::Kind::Rows) {
    return scalar(field);
  }
  beginArray();
  for (const Count element : field.list()) {
    scalar(element);
  }
  for (const List row : field.rows()) {
    value(row);
  }
  return endArray();
}

JsonBuilder& JsonBuilder::copy(Json value) {
  const bool isObject = value.is(JsonKind::Object);
  if (!isObject && !value.is(JsonKind::Array)) {
    return value.is(JsonKind::String) ? text(value.literal()) : scalar(value.scalar());
  }
  open(value.kind());
  for (const Json child : value) {
    (isObject ? key(child.key()) : *this).copy(child);
  }
  return endArray();
}

JsonBuilder& JsonBuilder::open(JsonKind kind) {
  if (open_.size() == JsonParser::kMaxDepth) {
    throw Error(ErrorCode::Limit,
                fmt::format("values may be nested at most {} deep", JsonParser::kMaxDepth));
  }
  add(kind, 0, 0);
  open_.push_back(nodes_.size() - 1);
  return *this;
}

JsonBuilder& JsonBuilder::endObject() {
  const std::size_t object = open_.back();
  endArray();
  Json(&nodes_[object], &text_).rejectRepeatedKeys();
  return *this;
}

JsonBuilder& JsonBuilder::endArray() {
  JsonNode& node = nodes_[open_.back()];
  node.at = static_cast<std::uint32_t>(nodes_.size() - open_.back() - 1);
  keyAt_ = node.keyAt;
  keyLength_ = node.keyLength;
  open_.pop_back();
  return *this;
}

JsonBuilder& JsonBuilder::add(JsonKind kind, std::size_t at, std::size_t length) {
  if (nodes_.size() == JsonNode::kMost) {
    throw Error(ErrorCode::Limit, fmt::format("at most {} values may be given", JsonNode::kMost));
  }
  if (!open_.empty()) {
    ++nodes_[open_.back()].length;
  }
  nodes_.push_back(JsonNode{
      kind, static_cast<std::uint32_t>(keyLength_) & std::uint32_t{JsonNode::kLongestText - 1},
      static_cast<std::uint32_t>(keyAt_), static_cast<std::uint32_t>(at),
      static_cast<std::uint32_t>(length)});
  return *this;
}

std::size_t JsonBuilder::keep(std::string_view contents) {
  if (text_.unescaped.size() + contents.size() >= JsonNode::kLongestText) {
    throw Error(ErrorCode::Limit,
                fmt::format("at most {} MiB of text may be given", JsonNode::kLongestText >> 20));
  }
  text_.unescaped += contents;
  return text_.unescaped.size() - contents.size();
}

} // namespace vcost::io

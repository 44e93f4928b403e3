#include "calibration/trace/json_stream.hpp"

#include "io/json.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace vcost::calibration::trace {
namespace {

namespace json = boost::json;

constexpr std::size_t kMostItemValues = std::size_t{1} << 20;
constexpr std::size_t kMostItemText = std::size_t{1} << 24;

/// Receives Boost.JSON's events, and builds the values that lie two levels deep.
// NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
class ItemBuilder {
public:
  static constexpr std::size_t max_object_size = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  ItemBuilder(const std::function<void(const Item&)>& visit, const std::size_t& line)
      : visit_(&visit), line_(&line) {
    stack_.reset(&memory_);
  }

  bool on_document_begin(json::error_code& /*error*/) { return true; }
  bool on_document_end(json::error_code& /*error*/) { return true; }
  bool on_object_begin(json::error_code& /*error*/) { return open(); }
  bool on_array_begin(json::error_code& /*error*/) { return open(); }
  bool on_array_end(std::size_t size, json::error_code& /*error*/) {
    --depth_;
    return add([&] { stack_.push_array(size); });
  }
  bool on_object_end(std::size_t size, json::error_code& /*error*/) {
    --depth_;
    return add([&] { stack_.push_object(size); });
  }
  bool on_key_part(json::string_view part, std::size_t /*size*/, json::error_code& /*error*/) {
    return gather(part);
  }
  bool on_string_part(json::string_view part, std::size_t /*size*/, json::error_code& /*error*/) {
    return gather(part);
  }
  bool on_key(json::string_view last, std::size_t /*size*/, json::error_code& /*error*/) {
    gather(last);
    if (depth_ > kItemDepth) {
      stack_.push_key(text_);
    } else {
      (depth_ == kItemDepth ? key_ : member_) = text_;
    }
    text_.clear();
    return true;
  }
  bool on_string(json::string_view last, std::size_t /*size*/, json::error_code& /*error*/) {
    gather(last);
    add([&] { stack_.push_string(text_); });
    text_.clear();
    return true;
  }
  bool on_number_part(json::string_view /*part*/, json::error_code& /*error*/) { return true; }
  bool on_int64(std::int64_t value, json::string_view /*last*/, json::error_code& /*error*/) {
    return add([&] { stack_.push_int64(value); });
  }
  bool on_uint64(std::uint64_t value, json::string_view /*last*/, json::error_code& /*error*/) {
    return add([&] { stack_.push_uint64(value); });
  }
  bool on_double(double value, json::string_view /*last*/, json::error_code& /*error*/) {
    return add([&] { stack_.push_double(value); });
  }
  bool on_bool(bool value, json::error_code& /*error*/) {
    return add([&] { stack_.push_bool(value); });
  }
  bool on_null(json::error_code& /*error*/) {
    return add([&] { stack_.push_null(); });
  }
  bool on_comment_part(json::string_view /*part*/, json::error_code& /*error*/) { return true; }
  bool on_comment(json::string_view /*last*/, json::error_code& /*error*/) { return true; }
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

private:
  static constexpr std::size_t kItemDepth = 2;

  [[noreturn]] void rejectSize() const {
    throw Error(ErrorCode::Limit,
                fmt::format("line {}: an event may hold at most {} values and {} MiB of text",
                            *line_, kMostItemValues, kMostItemText >> 20));
  }

  bool open() {
    if (depth_ == kItemDepth) {
      itemLine_ = *line_;
    }
    ++depth_;
    return true;
  }

  bool gather(std::string_view piece) {
    textBytes_ += piece.size();
    if (textBytes_ > kMostItemText) {
      rejectSize();
    }
    text_ += piece;
    return true;
  }

  template <typename Push> bool add(const Push& push) {
    if (depth_ >= kItemDepth) {
      ++values_;
      if (values_ > kMostItemValues) {
        rejectSize();
      }
      push();
    }
    if (depth_ == kItemDepth) {
      deliver();
    }
    if (depth_ <= kItemDepth) {
      values_ = textBytes_ = 0;
    }
    return true;
  }

  void deliver() {
    {
      const json::value value = stack_.release();
      (*visit_)({member_, key_, &value, itemLine_});
    }
    memory_.release();
    stack_.reset(&memory_);
  }

  const std::function<void(const Item&)>* visit_;
  const std::size_t* line_;
  std::vector<unsigned char> usualMemory_ = std::vector<unsigned char>(std::size_t{1} << 16);
  json::monotonic_resource memory_{usualMemory_.data(), usualMemory_.size()};
  json::value_stack stack_;
  std::string member_;
  std::string key_;
  std::string text_;
  std::size_t depth_ = 0;
  std::size_t itemLine_ = 1;
  std::size_t values_ = 0;
  std::size_t textBytes_ = 0;
};

[[noreturn]] void rejectJson(json::error_code error, std::size_t line) {
  if (error == json::error::too_deep) {
    throw Error(ErrorCode::Limit,
                fmt::format("JSON may be nested at most {} deep", io::JsonParser::kMaxDepth));
  }
  throw Error(ErrorCode::BadJson, fmt::format("the trace has broken JSON at line {}", line));
}

} // namespace

void forEachItem(UnpackedFile& file, const std::function<void(const Item&)>& visit) {
  json::parse_options options;
  options.max_depth = io::JsonParser::kMaxDepth;
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  options.allow_invalid_utf8 = true;
  std::size_t line = 1;
  json::basic_parser<ItemBuilder> parser(options, visit, line);
  json::error_code error;
  for (std::string_view piece = file.next(); !piece.empty(); piece = file.next()) {
    while (!piece.empty()) {
      // Stopping before each brace keeps `line` right for the object that it opens.
      const std::string_view part = piece.substr(0, piece.find('{', 1));
      const std::string_view used =
          part.substr(0, parser.done() ? part.find_first_not_of(" \t\r\n")
                                       : parser.write_some(true, part.data(), part.size(), error));
      line += static_cast<std::size_t>(std::ranges::count(used, '\n'));
      if (error || used.size() != part.size()) {
        rejectJson(error, line);
      }
      piece.remove_prefix(part.size());
    }
  }
  if (!parser.done()) {
    parser.write_some(false, "", 0, error);
  }
  if (error) {
    throw Error(ErrorCode::BadJson, "the trace is cut short; was it still being written?");
  }
}

} // namespace vcost::calibration::trace

#include "xla/profiles/document.hpp"

#include "io/text.hpp"
#include "xla/element_type.hpp"

#include <fmt/core.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

namespace vcost::xla {
namespace {

namespace protobuf = google::protobuf;

constexpr int kDeepestMessage = 64;

/// Keeps what protobuf would otherwise log.
class Complaints : public protobuf::io::ErrorCollector {
public:
  void AddError(int line, protobuf::io::ColumnNumber /*column*/,
                const std::string& message) override {
    if (firstError.empty()) {
      firstError = message;
      firstErrorLine = line + 1;
    }
  }

  void AddWarning(int /*line*/, protobuf::io::ColumnNumber /*column*/,
                  const std::string& message) override {
    constexpr std::string_view kBeforeName = "no field named \"";
    if (const std::size_t at = message.find(kBeforeName); at != std::string::npos) {
      const std::size_t start = at + kBeforeName.size();
      unknownFields.insert(message.substr(start, message.find('"', start) - start));
    }
  }

  std::string firstError;
  int firstErrorLine = 0;
  std::set<std::string> unknownFields;
};

/// The first field that only one kind of message has, at its depth, decides.
Document::Kind kindOfText(const std::string& text) {
  constexpr int kRowDepth = 3;
  protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  Complaints ignored;
  protobuf::io::Tokenizer tokens(&stream, &ignored);
  tokens.set_comment_style(protobuf::io::Tokenizer::SH_COMMENT_STYLE);
  if (!tokens.Next()) {
    rejectProfile(io::trimmed(text).empty() ? "line 1: the file is empty"
                                            : "line 1: the file is empty but for comments");
  }
  // A table that is cut before its first row is still a table.
  Document::Kind kind = Document::Kind::Other;
  int depth = 0;
  do {
    const std::string& word = tokens.current().text;
    if (word == "{" || word == "<") {
      kind =
          depth++ == 0 && tokens.previous().text == "entries" ? Document::Kind::Instructions : kind;
    } else if (word == "}" || word == ">") {
      --depth;
    } else if (depth == 0 && word == "gpu_device_info") {
      return Document::Kind::Device;
    } else if (depth == 1 && word == "instruction") {
      rejectProfile(fmt::format("line {}: the rows name no device; put them inside "
                                "entries {{ key: \"sm_90\" value {{ ... }} }}",
                                tokens.current().line + 1));
    } else if (depth == kRowDepth && (word == "instruction" || word == "clock_cycles")) {
      return Document::Kind::Instructions;
    } else if (depth == kRowDepth && (word == "b" || word == "m" || word == "n" || word == "k")) {
      return Document::Kind::Gemms;
    }
  } while (tokens.Next());
  return kind;
}

void parseMessageText(const std::string& text, protobuf::Message& message, Document& document) {
  Complaints complaints;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaints);
  parser.WriteLocationsTo(&document.lines);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kDeepestMessage);
  if (parser.ParseFromString(text, &message) && complaints.firstError.empty()) {
    document.unknownFields = std::move(complaints.unknownFields);
    return;
  }
  const std::string_view written(text.data(), text.find_last_not_of(" \t\r\n") + 1);
  const auto lastLine = std::count(written.begin(), written.end(), '\n') + 1;
  const std::string cause = io::printable(complaints.firstError.substr(0, 200));
  const bool leftOpen =
      std::count(text.begin(), text.end(), '{') > std::count(text.begin(), text.end(), '}');
  if (complaints.firstErrorLine >= lastLine && leftOpen) {
    rejectProfile(fmt::format("line {}: the file ends inside a message; it may be truncated ({})",
                              lastLine, io::trimmed(cause)));
  }
  rejectProfile(fmt::format("line {}: {}", complaints.firstErrorLine, cause));
}

template <typename Table> bool parsesWithRows(const std::string& bytes, Table& table) {
  return table.ParseFromString(bytes) &&
         std::any_of(table.entries().begin(), table.entries().end(),
                     [](const auto& device) { return device.value().entries_size() != 0; });
}

/// The three messages differ in their field numbers or wire types, so a wrong one comes out empty.
Document::Kind parseMessageBytes(const std::string& bytes, Document& document) {
  if (parsesWithRows(bytes, document.instructions)) {
    return Document::Kind::Instructions;
  }
  if (parsesWithRows(bytes, document.gemms)) {
    return Document::Kind::Gemms;
  }
  const bool isDevice =
      document.device.ParseFromString(bytes) && document.device.gpu_device_info().core_count() != 0;
  return isDevice ? Document::Kind::Device : Document::Kind::Other;
}

} // namespace

Document::Document(const Content& content) {
  kind = content.isBinary ? parseMessageBytes(content.data, *this) : kindOfText(content.data);
  if (content.isBinary) {
    return;
  }
  if (kind == Kind::Instructions) {
    parseMessageText(content.data, instructions, *this);
  } else if (kind == Kind::Gemms) {
    parseMessageText(content.data, gemms, *this);
  } else if (kind == Kind::Device) {
    parseMessageText(content.data, device, *this);
  }
}

const protobuf::Message& Document::table() const {
  if (kind == Kind::Gemms) {
    return gemms;
  }
  return instructions;
}

std::string typeNumbered(int number) {
  const std::string name = io::lowercase(wire::ElementType_Name(number));
  return parseElementType(name) ? name : "";
}

} // namespace vcost::xla

#pragma once

// Protobuf's headers are slow to compile, so only the files that need them include this one.

#include "vcost_xla.pb.h"
#include "xla/profiles/content.hpp"
#include "xla/profiles/record.hpp"

#include <google/protobuf/text_format.h>

#include <set>
#include <string>
#include <vector>

namespace vcost::xla {

/// A parsed file of XLA's. The message that `kind` names is filled.
struct Document {
  enum class Kind : std::uint8_t { Instructions, Gemms, Device, Other };

  Document() = default;
  /// Throws BadInput if the content is empty, or a damaged message.
  explicit Document(const Content& content);

  /// The message of a document that holds profiles.
  [[nodiscard]] const google::protobuf::Message& table() const;

  Kind kind = Kind::Other;
  wire::InstructionTable instructions;
  wire::GemmTable gemms;
  wire::DeviceDescription device;

  /// Of a text only.
  google::protobuf::TextFormat::ParseInfoTree lines;
  std::set<std::string> unknownFields;
};

/// Empty for a number that is not a type of array element.
[[nodiscard]] std::string typeNumbered(int number);

/// Every row of a table, checked. Throws BadInput.
[[nodiscard]] std::vector<Record> recordsOf(const Document& document);

/// The plainest instruction that does the work of `record`, with its figures.
[[nodiscard]] wire::InstructionTable::Row instructionRowOf(const Record& record);
/// Makes an empty document a GemmPerfTable of `records` if that can hold them, and otherwise a
/// DeviceHloInstructionProfiles.
void fillTable(Document& document, const std::vector<Record>& records);

} // namespace vcost::xla

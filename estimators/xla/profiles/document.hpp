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

  /// Throws BadInput if the content is empty, or a damaged message.
  explicit Document(const Content& content);

  Kind kind = Kind::Other;
  wire::InstructionTable instructions;
  wire::GemmTable gemms;
  wire::DeviceDescription device;

  /// Of a text only.
  google::protobuf::TextFormat::ParseInfoTree lines;
  std::set<std::string> unknownFields;
};

/// Every row of a table, checked. Throws BadInput.
[[nodiscard]] std::vector<Record> recordsOf(const Document& document);

} // namespace vcost::xla

#pragma once

// Protobuf's parser has no way to pass over a field: it would copy every weight into memory, up to
// 2 GiB of data that no cost depends on. So the file is first skimmed at the level of the wire
// format, and protobuf parses what is left.

#include <optional>
#include <string>
#include <string_view>

namespace vcost::model {

struct SkimmedModel {
  /// The first bytes of the file.
  std::string opening;
  /// A serialised ModelProto; nothing if the file is not whole protobuf.
  std::optional<std::string> bytes;
};

/// Reads an ONNX file without the data of its large tensors, so that weights take no memory. A
/// graph that is too large or too deep throws Limit at once. Errors name the file.
[[nodiscard]] SkimmedModel skimModel(const std::string& path);
/// The same for the contents of such a file.
[[nodiscard]] SkimmedModel skimBytes(std::string_view bytes);

} // namespace vcost::model

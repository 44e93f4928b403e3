#pragma once

#include <optional>
#include <string>

namespace vcost::model {

struct SkimmedModel {
  /// The first bytes of the file.
  std::string opening;
  /// A serialised ModelProto; nothing if the file is not whole protobuf.
  std::optional<std::string> bytes;
};

/// Reads an ONNX file without the data of its large tensors, so that weights take no memory. A
/// graph that is too large or too deep throws Limit before any of it is built. Errors name the
/// file.
[[nodiscard]] SkimmedModel skimModel(const std::string& path);

} // namespace vcost::model

#pragma once

#include "frontends/onnx/import/tensors.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace vcost::model {

/// The version of each domain's operators. ONNX's own domain is "".
using OpsetVersions = std::map<std::string_view, std::int64_t>;

/// What names mean inside one graph, body or call of a function.
struct NameScope {
  /// That of the graph around a branch or a loop. A function sees nothing of its caller.
  const NameScope* outer = nullptr;
  /// The function that this is a call of.
  const onnx::FunctionProto* function = nullptr;
  /// The scope of the If, loop or call that this replaces.
  const NameScope* caller = nullptr;
  /// Goes before the names of its nodes and tensors.
  std::string prefix{};
  OpsetVersions opsets{};
  /// The attributes of the call, and the function's defaults.
  StoredAttributes arguments{};
  /// Nothing for an input that the call leaves out.
  std::unordered_map<std::string_view, std::optional<TensorId>> values{};
  std::unordered_map<std::string_view, const onnx::ValueInfoProto*> declared{};

  void importOpsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports);
  void declare(const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& declarations);
  /// Throws BadInput if the name is taken. An empty name defines nothing.
  void define(std::string_view name, std::optional<TensorId> value);

  /// Nothing for an empty name. Throws BadInput if it is not defined.
  [[nodiscard]] std::optional<TensorId> valueOf(std::string_view name) const;
  [[nodiscard]] std::int64_t opsetOf(std::string_view domain) const;
  [[nodiscard]] StoredAttributes attributesOf(const onnx::NodeProto& node) const;
};

/// ONNX's own domain has two spellings; this gives the empty one.
[[nodiscard]] std::string_view plainDomain(std::string_view domain);

} // namespace vcost::model

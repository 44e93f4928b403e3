#include "frontends/onnx/import/scope.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

constexpr std::int64_t kOldestOpset = 6;

} // namespace

std::string_view plainDomain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

void NameScope::importOpsets(
    const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  for (const onnx::OperatorSetIdProto& opset : imports) {
    opsets[plainDomain(opset.domain())] = opset.version();
  }
}

void NameScope::declare(
    const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& declarations) {
  for (const onnx::ValueInfoProto& declaration : declarations) {
    declared.emplace(declaration.name(), &declaration);
  }
}

void NameScope::define(std::string_view name, std::optional<TensorId> value) {
  if (!name.empty() && !values.emplace(name, value).second) {
    throw Error(ErrorCode::BadInput, fmt::format("{} is defined twice", inQuotes(name)));
  }
}

std::optional<TensorId> NameScope::valueOf(std::string_view name) const {
  if (name.empty()) {
    return std::nullopt;
  }
  for (const NameScope* scope = this; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->values.find(name); found != scope->values.end()) {
      return found->second;
    }
  }
  throw Error(
      ErrorCode::BadInput,
      fmt::format("{} is not an input, a weight or the output of any node", inQuotes(name)));
}

std::int64_t NameScope::opsetOf(std::string_view domain) const {
  const auto found = opsets.find(domain);
  if (!domain.empty()) { // Runtimes accept their own domains without an import.
    return found == opsets.end() ? 1 : found->second;
  }
  if (found == opsets.end()) {
    throw Error(ErrorCode::BadInput, "the file imports no opset for ONNX's own operators");
  }
  if (found->second < kOldestOpset) {
    throw Error(ErrorCode::BadInput,
                fmt::format("opset {} is too old; export the network with opset {} or later",
                            found->second, kOldestOpset));
  }
  return found->second;
}

StoredAttributes NameScope::attributesOf(const onnx::NodeProto& node) const {
  StoredAttributes attributes;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const onnx::AttributeProto* value = &attribute;
    if (!attribute.ref_attr_name().empty()) {
      const auto argument = arguments.find(attribute.ref_attr_name());
      if (argument == arguments.end()) {
        continue; // The operator's own default applies.
      }
      value = argument->second;
    }
    if (!attributes.emplace(attribute.name(), value).second) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("the attribute {} is given twice", inQuotes(attribute.name())));
    }
  }
  return attributes;
}

} // namespace vcost::model

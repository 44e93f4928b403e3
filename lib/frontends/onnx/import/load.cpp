#include "core/text.hpp"
#include "frontends/onnx/import/importer.hpp"
#include "frontends/onnx/import/skim.hpp"
#include "vcost/error.hpp"
#include "vcost/registry.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace vcost::model {
namespace {

const onnx::ModelProto& parseModel(const std::string& path, google::protobuf::Arena& arena) {
  const auto [opening, bytes] = skimModel(path);
  const auto refuse = [&](std::string_view problem) {
    throw Error(ErrorCode::BadInput, fmt::format("{}: {}", printable(path), problem));
  };
  if (opening.empty()) {
    refuse("the file is empty");
  }
  if (opening.starts_with("version https://git-lfs")) {
    refuse("this is a Git LFS pointer, not an ONNX model; run 'git lfs pull'");
  }
  onnx::ModelProto& model = *onnx::ModelProto::default_instance().New(&arena);
  // Protobuf accepts a file that is cut between two fields, and the opsets follow the graph.
  if (!bytes || !model.ParseFromString(*bytes) || !model.has_graph() ||
      model.opset_import().empty()) {
    refuse("the file is not an ONNX model, or is truncated");
  }
  if (model.graph().output().empty()) {
    refuse("the graph has no outputs");
  }
  return model;
}

} // namespace

Network loadOnnx(const std::string& path, const Bindings& bindings) {
  return loadOnnx(path, bindings, Registry());
}

Network loadOnnx(const std::string& path, const Bindings& bindings, const Registry& registry) {
  google::protobuf::Arena arena; // A file has several small messages for each node.
  const onnx::ModelProto& model = parseModel(path, arena);
  try {
    Network network = Importer(model, bindings, operatorsIn(registry)).finish();
    // Exporters give every graph the same name, such as "main_graph".
    network.name = std::filesystem::path(path).stem().string();
    return network;
  } catch (const Error& error) {
    throw error.within(printable(path));
  }
}

} // namespace vcost::model

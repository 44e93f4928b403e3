#include "core/text.hpp"
#include "frontends/onnx/import/importer.hpp"
#include "frontends/onnx/import/skim.hpp"
#include "vcost/error.hpp"
#include "vcost/registry.hpp"
#include "work/attributes.hpp"

#include <filesystem>

namespace vcost::model {
namespace {

Network imported(const SkimmedModel& skimmed, const Bindings& bindings, const Registry& registry) {
  requireOfNode(!skimmed.opening.empty(), "the file is empty");
  requireOfNode(!skimmed.opening.starts_with("version https://git-lfs"),
                "this is a Git LFS pointer, not an ONNX model; run 'git lfs pull'");
  google::protobuf::Arena arena; // A file has several small messages for each node.
  onnx::ModelProto& model = *onnx::ModelProto::default_instance().New(&arena);
  // Protobuf accepts a file that is cut between two fields, and the opsets follow the graph.
  requireOfNode(skimmed.bytes && model.ParseFromString(*skimmed.bytes) && model.has_graph() &&
                    !model.opset_import().empty(),
                "the file is not an ONNX model, or is truncated");
  requireOfNode(!model.graph().output().empty(), "the graph has no outputs");
  return Importer(model, bindings, operatorsIn(registry)).finish();
}

} // namespace

Network loadOnnx(const std::string& path, const Bindings& bindings) {
  return loadOnnx(path, bindings, Registry());
}

Network loadOnnx(const std::string& path, const Bindings& bindings, const Registry& registry) {
  const SkimmedModel skimmed = skimModel(path);
  try {
    Network network = imported(skimmed, bindings, registry);
    // Exporters give every graph the same name, such as "main_graph".
    network.name = std::filesystem::path(path).stem().string();
    return network;
  } catch (const Error& error) {
    throw error.within(printable(path));
  }
}

Network parseOnnx(std::string_view bytes, const Bindings& bindings, const Registry& registry) {
  Network network = imported(skimBytes(bytes), bindings, registry);
  network.name = "network";
  return network;
}

} // namespace vcost::model

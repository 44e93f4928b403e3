#include "support/onnx.hpp"

namespace vcost::testing {

model::Network loadBytes(const std::string& bytes, const model::Bindings& bindings) {
  const TemporaryFolder folder;
  return model::loadOnnx(folder.file("net.onnx", bytes), bindings);
}

void checkRefusal(const std::string& bytes, std::string_view cause,
                  const model::Bindings& bindings) {
  const Error error = errorOf([&] { (void)loadBytes(bytes, bindings); });
  INFO(error.what());
  CHECK(mentions(error, cause));
}

const model::Tensor& firstResult(const model::Network& network) {
  return network.tensors.at(network.outputs.at(0));
}

networks::Model modelOf(std::vector<networks::Node> nodes, std::vector<networks::Dim> dims) {
  return {
      .graph = {.inputs = {{"x", std::move(dims)}}, .nodes = std::move(nodes), .outputs = {"y"}}};
}

} // namespace vcost::testing

#include "networks/networks.hpp"
#include "support/onnx.hpp"
#include "vcost/model.hpp"
#include "vcost/operator.hpp"

#include <stdexcept>

namespace vcost::testing {
namespace {

using model::Shape;
using model::Site;

constexpr const char* kGated = "com.acme.GatedLinear";

std::vector<model::Tensor> gatedResult(const Site& /*site*/) {
  return {{.name = {}, .shape = Shape{4, 1024}}};
}

Registry knowing(const model::Operator& op) {
  Registry registry = builtins();
  registry.addModule("acme", [&](Registry& into) { into.addOperator(op); });
  return registry;
}

model::Network loadWith(const Registry& registry,
                        const networks::Model& file = networks::gatedBlock()) {
  const TemporaryFolder folder;
  return model::loadOnnx(folder.file("net.onnx", file.bytes()), {.dims = {{"tokens", 4}}},
                         registry);
}

model::NetworkCost costWith(const Registry& registry) {
  return model::costOf(loadWith(registry), registry, Target::named("ipu2"));
}

TEST_CASE("An added operator gives shapes to what follows, and keeps the MACs of its vertex",
          "[frontends]") {
  const model::NetworkCost unknown = costWith(builtins());
  CHECK(unknown.layers.at(1).status == model::Layer::Status::Unmodelled);
  CHECK_THAT(unknown.layers.at(1).plan,
             Catch::Matchers::EndsWith("node 'up' (com.acme.GatedLinear) has no shape rule"));

  const auto lowering = [](const Site& /*site*/) -> model::Work {
    return {model::work::Vertex{
        .name = "NonLinearity1D<half,SWISH>", .fields = {{"data", 1024}}, .macs = 777}};
  };
  const model::NetworkCost cost =
      costWith(knowing({.name = kGated, .shapes = gatedResult, .lowering = lowering}));
  CHECK(cost.layers.at(0).phases.compute >= 1467);
  CHECK(cost.layers.at(1).outputShape == Shape{4, 512});
  CHECK(cost.macs() == 777 + (4 * 1024 * 512));
}

TEST_CASE("An added operator takes the place of the file's function for it", "[frontends]") {
  networks::Model file = networks::gatedBlock();
  file.functions = {{.name = kGated,
                     .inputs = {{"x", {}}, {"w", {}}},
                     .nodes = {{"MatMul", {"x", "w"}, {"both"}},
                               {"Split", {"both"}, {"y", "gate"}, {{"axis", 1}}}},
                     .outputs = {"y"}}};
  CHECK(loadWith(builtins(), file).nodes.at(0).op == "MatMul");
  CHECK(loadWith(knowing({.name = kGated, .shapes = gatedResult}), file).nodes.at(0).op == kGated);
}

TEST_CASE("What an added operator throws names its module and the node", "[frontends]") {
  const Error ofRule = errorOf([] {
    (void)costWith(
        knowing({.name = kGated, .shapes = [](const Site&) -> std::vector<model::Tensor> {
                   throw std::out_of_range("no axis");
                 }}));
  });
  CHECK(ofRule.code() == ErrorCode::EstimatorFailed);
  CHECK(mentions(ofRule, "node 'up' (GatedLinear): the shape rule of the module 'acme': no axis"));

  const auto readsTooFar = [](const Site& site) -> model::Work {
    return {model::work::Move{site.input(2).bytes()}};
  };
  const Error ofLowering = errorOf([&] {
    (void)costWith(knowing({.name = kGated, .shapes = gatedResult, .lowering = readsTooFar}));
  });
  CHECK(mentions(ofLowering, "node 'up'"));
  CHECK(mentions(ofLowering, "the lowering of the module 'acme': input 2 is missing"));
}

TEST_CASE("A module whose operator is taken leaves the registry as it was", "[frontends]") {
  Registry registry = knowing({.name = "com.acme.Taken", .shapes = gatedResult});
  const Error error = errorOf([&] {
    registry.addModule("rival", [](Registry& into) {
      into.addOperator({.name = kGated, .shapes = gatedResult});
      into.addOperator({.name = "com.acme.Taken", .shapes = gatedResult});
    });
  });
  CHECK(mentions(error, "'acme'"));
  CHECK(mentions(error, "'rival'"));
  CHECK_FALSE(firstResult(loadWith(registry)).shape);
  CHECK(errorOf([&] { registry.addOperator({.name = kGated}); }).code() ==
        ErrorCode::BadDeclaration);
}

TEST_CASE("A network that a program has built is refused if an id is wrong", "[frontends]") {
  const auto refusal = [](model::Node node, std::vector<model::TensorId> inputs,
                          std::vector<model::TensorId> outputs) {
    node.name = "relu";
    node.op = "Relu";
    const model::Network network{
        .name = "built",
        .tensors = {{.name = "x", .shape = Shape{8}}, {.name = "y", .shape = Shape{8}}},
        .nodes = {node},
        .inputs = std::move(inputs),
        .outputs = std::move(outputs)};
    return errorOf([&] { (void)model::costOf(network, builtins(), ipu2()); });
  };
  const auto from = [](model::TensorId input, model::TensorId output) {
    return model::Node{.name = {}, .op = {}, .inputs = {input}, .outputs = {output}};
  };
  CHECK(mentions(refusal(from(7, 1), {0}, {1}), "node 'relu': there is no tensor 7"));
  CHECK(mentions(refusal(from(0, 2), {0}, {1}), "node 'relu': there is no tensor 2"));
  CHECK(mentions(refusal(from(0, 1), {5}, {1}), "inputs: there is no tensor 5"));
  CHECK(mentions(refusal(from(0, 1), {0}, {9}), "outputs: there is no tensor 9"));
  CHECK(mentions(refusal(from(1, 1), {0}, {1}), "has been read already"));
}

} // namespace
} // namespace vcost::testing

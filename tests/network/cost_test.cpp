#include "support/testing.hpp"
#include "vcost/model.hpp"
#include "work/steps.hpp"

namespace vcost::model {
namespace {

using LayerStatus = Layer::Status;
using Extents = std::vector<std::int64_t>;

/// A network whose shapes are stated, and not inferred.
struct Sketch {
  Network network{.name = "sketch"};

  TensorId tensor(Shape shape, bool constant = false) {
    network.tensors.push_back({.name = "t", .shape = std::move(shape), .constant = constant});
    return network.tensors.size() - 1;
  }

  TensorId node(const std::string& op, std::vector<std::optional<TensorId>> inputs, Shape shape,
                decltype(Node::attributes) attributes = {}) {
    const TensorId result = tensor(std::move(shape));
    network.nodes.push_back({op, op, 17, std::move(inputs), {result}, std::move(attributes)});
    network.outputs = {result};
    return result;
  }

  [[nodiscard]] NetworkCost cost(const CostOptions& options = {},
                                 const Target& target = testing::ipu2()) const {
    return costOf(network, testing::builtins(), target, options);
  }
};

TEST_CASE("A matmul costs what its plan does, and equal ones are planned once", "[network]") {
  Sketch sketch;
  const TensorId weights = sketch.tensor({64, 64}, true);
  const TensorId first = sketch.node("MatMul", {sketch.tensor({4, 8, 64}), weights}, {4, 8, 64});
  sketch.node("MatMul", {first, weights}, {4, 8, 64});
  std::vector<std::size_t> totals;
  const NetworkCost cost =
      sketch.cost({.threads = 1,
                   .progress = [&](std::size_t, std::size_t all) { totals.push_back(all); },
                   .element = Element::F16});

  const planner::Planner planner(testing::builtins(), testing::ipu2());
  // They share their code, so each launches two copies: of 16 bytes a tile, and of 8.
  constexpr std::uint64_t kCopies = (33 + 2) + (33 + 1);
  CHECK(cost.cycles() ==
        2 * (planner.plan({planner::Matmul{.m = 32, .k = 64, .n = 64}}).cycles() + kCopies));
  CHECK(totals == std::vector<std::size_t>{1});
  CHECK(cost.memory.weights == 64 * 64 * 2);
}

TEST_CASE("A network's steps of work are limited", "[network]") {
  Sketch sketch;
  const TensorId vast = sketch.tensor({1ULL << 55U});
  for (int i = 0; i != 700; ++i) { // Each sorts in 56 times 55 passes.
    sketch.node("TopK", {vast}, {1ULL << 55U});
  }
  CHECK(testing::errorOf([&] { static_cast<void>(sketch.cost()); }).code() == ErrorCode::Limit);
}

TEST_CASE("Multiply-accumulates follow the geometry", "[network]") {
  Sketch sketch;
  const auto macs = [&](const char* op, const Shape& left, const Shape& right, const Shape& result,
                        const decltype(Node::attributes)& attributes = {}) {
    sketch = {};
    sketch.node(op, {sketch.tensor(left), sketch.tensor(right)}, result, attributes);
    CHECK_FALSE(sketch.cost().isLowerBound());
    CHECK(sketch.cost({}, Target::named("h100")).macs() == sketch.cost().macs());
    return sketch.cost().macs();
  };
  CHECK(macs("MatMul", {7}, {7}, {}) == 7);
  CHECK(macs("MatMul", {7}, {3, 7, 5}, {3, 5}) == 3 * 7 * 5);
  CHECK(macs("MatMul", {2, 1, 4, 7}, {3, 7, 5}, {2, 3, 4, 5}) == 2 * 3 * 4 * 7 * 5);
  CHECK(macs("MatMul", {4, 0}, {0, 5}, {4, 5}) == 0);
  CHECK(macs("MatMul", {0, 4}, {4, 5}, {0, 5}) == 0);
  CHECK(macs("Gemm", {7, 4}, {7, 5}, {4, 5}, {{"transA", 1}}) == 4 * 7 * 5);
  CHECK(macs("Conv", {2, 8, 6, 5}, {4, 4, 3, 1}, {2, 4, 4, 5}, {{"group", 2}}) ==
        2 * 4 * 20 * 4 * 3);
  CHECK(macs("ConvTranspose", {1, 8, 5, 5}, {8, 3, 4, 4}, {1, 3, 10, 10},
             {{"strides", Extents{2, 2}}}) == 25 * 16 * 8 * 3);
}

TEST_CASE("An Einsum of two operands costs what its matrix product does", "[network]") {
  const auto cycles = [](const char* op, const char* equation, const Shape& left,
                         const Shape& right) {
    Sketch sketch;
    sketch.node(op, {sketch.tensor(left), sketch.tensor(right)}, {2, 3, 40, 50},
                {{"equation", equation}});
    return sketch.cost().cycles();
  };
  const std::uint64_t product = cycles("MatMul", "", {2, 3, 40, 64}, {2, 3, 64, 50});
  CHECK(cycles("Einsum", "bhqd, bhkd -> bhqk", {2, 3, 40, 64}, {2, 3, 50, 64}) == product);
  CHECK(cycles("Einsum", "...ij,...jk", {2, 3, 40, 64}, {2, 3, 64, 50}) == product);
}

TEST_CASE("Batch normalisation folds only into a convolution that nothing else reads",
          "[network]") {
  Sketch sketch;
  const Shape shape{1, 8, 4, 4};
  const TensorId conv =
      sketch.node("Conv", {sketch.tensor(shape), sketch.tensor({8, 8, 1, 1}, true)}, shape);
  const std::uint64_t withoutBias = sketch.cost().cycles();
  const TensorId each = sketch.tensor({8}, true);
  const TensorId norm = sketch.node("BatchNormalization", {conv, each, each, each, each}, shape);
  CHECK(sketch.cost().layers[1].status == LayerStatus::Free);
  CHECK(sketch.cost().cycles() > withoutBias);

  sketch.node("Add", {norm, conv}, shape);
  CHECK(sketch.cost().layers[0].cycles() == withoutBias);
  CHECK(sketch.cost().layers[1].status == LayerStatus::Costed);
}

/// Whether the last node suits the lowering, and takes work that needs no planning.
bool givesWork(const Lowering& lowering, const Network& network) {
  try {
    const Work work = lowering({.network = &network, .node = &network.nodes.back()});
    return !work.empty() && macsOf(work) == 0;
  } catch (const Error&) {
    return false;
  }
}

TEST_CASE("Every standard lowering runs for every type and machine", "[network]") {
  using enum Element;
  const Element type = GENERATE(F16, F64, S64, S8, Bool);
  const Target target = Target::named(GENERATE("ipu2", "h100"));
  const Shape shape = GENERATE(Shape{1, 1, 1, 1}, Shape{2, 32, 40, 600});
  Sketch sketch;
  const TensorId x = sketch.tensor(shape);
  sketch.network.tensors[x].element = type;
  for (const auto& [op, lowering] : standardLowerings()) {
    const bool isLogical = op == "And" || op == "Or" || op == "Xor" || op == "Not";
    const bool isIllTyped =
        (isLogical && type != Bool) || (op.starts_with("Bit") && isFloating(type));
    if (!isIllTyped) {
      const bool reduces = op.starts_with("Reduce") || op.starts_with("Arg");
      Tensor& result =
          sketch.network.tensors[sketch.node(op, {x, x, x}, reduces ? Shape{shape[0]} : shape)];
      result.element = type;
      if (!givesWork(lowering, sketch.network)) {
        sketch.network.nodes.pop_back();
      }
    }
  }
  CHECK(sketch.network.nodes.size() > 150);
  for (const Layer& layer : sketch.cost({}, target).layers) {
    CAPTURE(layer.op, layer.plan);
    CHECK(layer.status == (layer.cycles() == 0 ? LayerStatus::Free : LayerStatus::Costed));
  }
}

TEST_CASE("Memory counts a view once, and a tensor until its last reader", "[network]") {
  Sketch sketch;
  sketch.tensor({1000}, true);
  const TensorId x = sketch.tensor({10, 10});
  const TensorId view = sketch.node("Reshape", {x}, {100});
  const TensorId last = sketch.node("Tanh", {sketch.node("Relu", {view}, {100})}, {100});
  CHECK(sketch.cost().memory.activations == 2 * 400);
  sketch.node("Add", {last, view}, {100});
  CHECK(sketch.cost().memory.activations == 3 * 400);
  CHECK(sketch.cost().memory.weights == 0);
}

TEST_CASE("A layer that cannot run is unmodelled and keeps its work", "[network]") {
  Sketch sketch;
  sketch.node("MatMul", {sketch.tensor({65536, 65536}), sketch.tensor({65536, 65536})},
              {65536, 65536});
  const NetworkCost cost = sketch.cost({}, testing::ipu2().with({{"tiles", 4}}));
  CHECK(cost.isLowerBound());
  CHECK(cost.macs() == std::uint64_t{1} << 48);
  CHECK(cost.memory.oversizedLayer == "MatMul");
  CHECK(cost.warnings.size() == 2); // That it is not costed, and that the network does not fit.
}

TEST_CASE("An IPU costs a product of bytes as one of halves, and says so", "[network]") {
  Sketch sketch;
  sketch.node("MatMul", {sketch.tensor({32, 64}), sketch.tensor({64, 16})}, {32, 16});
  const std::uint64_t inHalf = sketch.cost({.element = Element::F16}).cycles();
  for (Tensor& tensor : sketch.network.tensors) {
    tensor.element = Element::S8;
  }
  CHECK(sketch.cost().cycles() == inHalf);
  CHECK(sketch.cost().warnings.size() == 1);
}

TEST_CASE("A user adds and replaces lowerings", "[network]") {
  Sketch sketch;
  sketch.node("Relu", {sketch.node("acme.Twist", {sketch.tensor({64})}, {64})}, {64});
  CHECK(sketch.cost().layers[0].status == LayerStatus::Unmodelled);

  const work::Vertex twist{"popops::UnaryOp1D<TANH,half>", {{"in", 64}}};
  const NetworkCost cost =
      sketch.cost({.lowerings = {{"acme.Twist", [&](const Site&) { return Work{twist}; }},
                                 {"Relu", [](const Site&) { return Work{work::View{"fused"}}; }}}});
  CHECK(cost.layers[0].phases.compute ==
        testing::builtins().estimate(twist.name, twist.fields, testing::ipu2()).cycles);
  CHECK(cost.layers[1].plan == "fused");
  CHECK_FALSE(cost.isLowerBound());

  const NetworkCost asRelu =
      sketch.cost({.lowerings = {{"acme.Twist", standardLowerings().at("Relu")}}});
  CHECK(asRelu.layers[0].cycles() == asRelu.layers[1].cycles());
}

} // namespace
} // namespace vcost::model

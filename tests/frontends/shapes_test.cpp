#include "frontends/onnx/operators.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "support/testing.hpp"

#include <algorithm>
#include <limits>
#include <random>

namespace vcost::model {
namespace {

using shapes::Dims;
using NodeAttributes = decltype(Node::attributes);

constexpr std::int64_t kOpenEnd = std::numeric_limits<std::int64_t>::max();

Tensor shaped(const Shape& shape) { return {.name = "x", .shape = shape}; }

Tensor listed(const Dims& values) {
  return {
      .name = "list", .element = Element::S64, .shape = Shape{values.size()}, .integers = values};
}

struct InferredNode {
  Node node;
  std::vector<Tensor> outputs;
  Network network;
};

InferredNode inferOne(std::string_view op, std::vector<Tensor> tensors,
                      const NodeAttributes& attributes = {}, std::size_t outputs = 1) {
  Node node{.name = "node", .op = std::string(op), .opset = 18, .attributes = attributes};
  const std::size_t inputs = tensors.size();
  tensors.resize(inputs + outputs);
  for (TensorId id = 0; id < tensors.size(); ++id) {
    (id < inputs ? node.inputs : node.outputs).emplace_back(id);
  }
  Network network{.name = {}, .tensors = std::move(tensors)};
  inferShapes(node, network);
  return {node,
          {network.tensors.begin() + static_cast<std::ptrdiff_t>(inputs), network.tensors.end()},
          network};
}

Shape shapeAfter(std::string_view op, const std::vector<Shape>& inputs,
                 const NodeAttributes& attributes = {}) {
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Shape& shape : inputs) {
    tensors.push_back(shaped(shape));
  }
  const std::optional<Shape> shape = inferOne(op, tensors, attributes).outputs[0].shape;
  REQUIRE(shape);
  return shape.value_or(Shape());
}

Dims valuesAfter(std::string_view op, const std::vector<Tensor>& inputs,
                 const NodeAttributes& attributes = {}) {
  const std::optional<Dims> values = inferOne(op, inputs, attributes).outputs[0].integers;
  REQUIRE(values);
  return values.value_or(Dims());
}

TEST_CASE("a convolution follows its groups, dilations and automatic padding", "[frontends]") {
  CHECK(shapeAfter("Conv", {{1, 4, 10, 12}, {6, 2, 3, 1}},
                   {{"group", 2}, {"dilations", Dims{2, 2}}}) == Shape{1, 6, 6, 12});
  for (const auto& [mode, pads] :
       {std::pair{"SAME_UPPER", Dims{0, 1, 1, 1}}, std::pair{"SAME_LOWER", Dims{1, 1, 0, 1}}}) {
    const auto conv = inferOne("Conv", {shaped({1, 3, 8, 7}), shaped({4, 3, 3, 3})},
                               {{"auto_pad", mode}, {"strides", Dims{2, 2}}});
    CHECK(conv.outputs[0].shape == Shape{1, 4, 4, 4});
    CHECK(conv.node.integers("pads") == pads);
    CHECK(conv.node.integers("kernel_shape") == Dims{3, 3});
  }
}

TEST_CASE("pooling rounds up, but starts no window in the padding", "[frontends]") {
  CHECK(shapeAfter("MaxPool", {{1, 1, 4}},
                   {{"kernel_shape", Dims{3}}, {"strides", Dims{2}}, {"ceil_mode", 1}}) ==
        Shape{1, 1, 2});
  CHECK(shapeAfter("MaxPool", {{1, 1, 2}},
                   {{"kernel_shape", Dims{1}}, {"strides", Dims{2}}, {"ceil_mode", 1}}) ==
        Shape{1, 1, 1});
  CHECK(shapeAfter("AveragePool", {{1, 1, 4}},
                   {{"kernel_shape", Dims{2}}, {"dilations", Dims{2}}}) == Shape{1, 1, 2});
}

TEST_CASE("a transposed convolution reaches the shape that is asked of it", "[frontends]") {
  for (const NodeAttributes::value_type& way :
       NodeAttributes{{"output_shape", Dims{10, 8}}, {"output_padding", Dims{1, 1}}}) {
    CHECK(shapeAfter("ConvTranspose", {{1, 1, 3, 3}, {1, 2, 3, 3}},
                     {{"strides", Dims{3, 2}}, way}) == Shape{1, 2, 10, 8});
  }
  CHECK(shapeAfter("ConvTranspose", {{1, 4, 3}, {4, 2, 3}},
                   {{"strides", Dims{2}}, {"group", 2}, {"auto_pad", "SAME_UPPER"}}) ==
        Shape{1, 4, 6});
}

TEST_CASE("corner cases have the shapes that runtimes give them", "[frontends]") {
  const auto real = [](float value) {
    return Tensor{.name = "x", .shape = Shape(), .reals = std::vector<double>{value}};
  };
  CHECK(inferOne("Range", {real(0.1F), real(3.0F), real(0.1F)}).outputs[0].shape == Shape{30});
  // With no window and no length, one frame holds all 64 samples: 64 / 2 + 1 frequencies.
  CHECK(inferOne("STFT", {shaped({1, 64, 1}), listed({4})}).outputs[0].shape == Shape{1, 1, 33, 2});
  // The kernel of 2 ends one short of the last stride of 3.
  CHECK(shapeAfter("ConvTranspose", {{1, 1, 4}, {1, 1, 2}},
                   {{"strides", Dims{3}}, {"auto_pad", "SAME_UPPER"}}) == Shape{1, 1, 11});
  CHECK(shapeAfter("MaxPool", {{1, 1, 2}}, {{"kernel_shape", Dims{3}}, {"strides", Dims{2}}}) ==
        Shape{1, 1, 1});
  CHECK(shapeAfter("MaxPool", {{1, 1, 2}}, {{"kernel_shape", Dims{3}}}) == Shape{1, 1, 0});
}

TEST_CASE("narrow types keep their width through quantisation", "[frontends]") {
  // These are numbers of TensorProto.DataType: int8, an fp8, int4, fp4 and int2.
  const auto [type, bits] =
      GENERATE(table<int, unsigned>({{3, 8}, {17, 8}, {22, 4}, {23, 4}, {26, 2}}));
  const Tensor narrow =
      inferOne("QuantizeLinear", {shaped({8}), shaped({})}, {{"output_dtype", type}}).outputs[0];
  CHECK(bitsOf(narrow.element) == bits);
  CHECK(inferOne("DequantizeLinear", {narrow, shaped({})}).outputs[0].element == Element::F32);
  CHECK(inferOne("DequantizeLinear", {narrow, shaped({})}, {{"output_dtype", 16}})
            .outputs[0]
            .element == Element::Bf16);
}

TEST_CASE("products transpose, broadcast and take vectors", "[frontends]") {
  CHECK(shapeAfter("Gemm", {{6, 3}, {4, 6}}, {{"transA", 1}, {"transB", 1}}) == Shape{3, 4});
  CHECK(shapeAfter("MatMul", {{2, 1, 3, 4}, {5, 4, 6}}) == Shape{2, 5, 3, 6});
  CHECK(shapeAfter("MatMul", {{4}, {5, 4, 6}}) == Shape{5, 6});
  CHECK(shapeAfter("MatMul", {{4}, {4}}).empty());
  CHECK(shapeAfter("Einsum", {{2, 3, 4}, {2, 5, 4}}, {{"equation", "...id, ...jd -> ...ij"}}) ==
        Shape{2, 3, 5});
  CHECK(shapeAfter("Einsum", {{3, 4}}, {{"equation", "ji"}}) == Shape{4, 3});
}

TEST_CASE("shape arithmetic is folded", "[frontends]") {
  CHECK(valuesAfter("Shape", {shaped({2, 3, 4})}, {{"start", -2}}) == Dims{3, 4});
  CHECK(valuesAfter("Gather", {listed({5, 6, 7}), listed({-1, 0})}) == Dims{7, 5});
  CHECK(valuesAfter("Slice", {listed({5, 6, 7}), listed({-1}), listed({-kOpenEnd}), listed({0}),
                              listed({-2})}) == Dims{7, 5});
  CHECK(valuesAfter("Concat", {listed({1}), listed({}), listed({2})}, {{"axis", 0}}) == Dims{1, 2});
  CHECK(valuesAfter("Mod", {listed({-4, 7}), listed({3})}) == Dims{2, 1});
  CHECK(valuesAfter("Equal", {listed({kOpenEnd, kOpenEnd - 1}), listed({kOpenEnd})}) == Dims{1, 0});
  CHECK(valuesAfter("Where", {listed({1, 0}), listed({8}), listed({2, 3})}) == Dims{8, 3});
  CHECK(valuesAfter("Range", {listed({10}), listed({4}), listed({-3})}) == Dims{10, 7});
  CHECK(valuesAfter("ReduceProd", {listed({2, 3, 4})}) == Dims{24});
  CHECK(inferOne("Reshape", {shaped({2, 3, 4}), listed({0, -1})}).outputs[0].shape == Shape{2, 12});
}

TEST_CASE("a shape that depends on data stays unknown, and the type does not", "[frontends]") {
  CHECK_FALSE(inferOne("Reshape", {shaped({6}), shaped({2})}).outputs[0].shape.has_value());
  const Tensor mask = inferOne("Less", {Tensor{}, shaped({2})}).outputs[0];
  CHECK_FALSE(mask.shape.has_value());
  CHECK(mask.element == Element::Bool);
}

TEST_CASE("shapes that do not agree are shown", "[frontends]") {
  for (const char* op : {"Add", "MatMul", "Conv", "Concat"}) {
    const Error error =
        testing::errorOf([&] { shapeAfter(op, {{1, 3, 8}, {4, 2, 3}}, {{"axis", 0}}); });
    CHECK(testing::mentions(error, "do not agree: [1, 3, 8] and [4, 2, 3]"));
  }
}

/// A lowering may refuse what a rule has let pass, but only with an Error.
void lowerIfShaped(const InferredNode& inferred) {
  static const Lowerings kLowerings = standardLowerings();
  const auto lowering = kLowerings.find(inferred.node.op);
  const auto hasShape = [](const Tensor& tensor) { return tensor.shape.has_value(); };
  if (lowering != kLowerings.end() && std::ranges::all_of(inferred.network.tensors, hasShape)) {
    try {
      static_cast<void>(lowering->second({.network = &inferred.network, .node = &inferred.node}));
    } catch (const Error& error) {
      REQUIRE((error.code() == ErrorCode::BadInput || error.code() == ErrorCode::Overflow));
    }
  }
}

TEST_CASE("a random node is inferred and lowered, or refused", "[frontends]") {
  std::mt19937 random(Catch::rngSeed());
  const Dims numbers{
      0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 4, -1, -1, -2, 1LL << 40, kOpenEnd, -kOpenEnd - 1};
  const auto some = [&](std::size_t count) {
    Dims values(count);
    std::generate(values.begin(), values.end(), [&] { return numbers[random() % numbers.size()]; });
    return values;
  };
  const auto anyAttributes = [&] {
    NodeAttributes attributes;
    for (const char* name : {"axis", "group", "to", "blocksize", "ceil_mode", "batch_dims", "k",
                             "num_heads", "kv_num_heads", "start", "end", "keepdims", "value"}) {
      attributes[name] = some(1)[0];
    }
    for (const char* name : {"kernel_shape", "strides", "pads", "dilations", "axes", "perm",
                             "split", "starts", "ends", "output_shape", "output_padding"}) {
      attributes[name] = some(random() % 3);
    }
    attributes["auto_pad"] = "SAME_LOWER";
    attributes["equation"] = "i...j,j";
    std::erase_if(attributes, [&](const auto& /*attribute*/) { return random() % 3 != 0; });
    return attributes;
  };
  for (const std::string_view op : operators::knownOperators()) {
    CAPTURE(op);
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<Tensor> inputs(random() % 9);
      for (Tensor& input : inputs) {
        const Dims values = some(random() % 4);
        input = random() % 2 == 0 ? listed(values) : shaped({values.begin(), values.end()});
      }
      try {
        const InferredNode inferred = inferOne(op, inputs, anyAttributes(), random() % 4);
        for (const Tensor& output : inferred.outputs) {
          REQUIRE((!output.integers || output.elements() == output.integers->size()));
        }
        lowerIfShaped(inferred);
      } catch (const Error& error) {
        REQUIRE(error.code() == ErrorCode::BadInput);
      }
    }
  }
}

} // namespace
} // namespace vcost::model

// One node at a time, with shapes from the operators' specifications and work counted by hand.

#include "frontends/onnx/operators.hpp"
#include "support/onnx.hpp"
#include "work/steps.hpp"

namespace vcost::testing {
namespace {

using model::Shape;
namespace work = model::work;

struct Operand {
  Operand() = default;
  Operand(std::initializer_list<std::int64_t> extents)
      : dims(std::vector<networks::Dim>(extents.begin(), extents.end())) {}

  /// Nothing for an input that is left out.
  std::optional<std::vector<networks::Dim>> dims{};
  networks::Element element = networks::Element::Float;
};

Operand ofBytes(Operand operand) {
  operand.element = networks::Element::Uint8;
  return operand;
}

struct Lowered {
  Shape shape;
  model::Work work;

  [[nodiscard]] Count macs() const { return model::macsOf(work); }

  template <typename Kind> [[nodiscard]] Kind first() const {
    const Kind* found = model::firstOf<Kind>(work);
    REQUIRE(found != nullptr);
    return found != nullptr ? *found : Kind();
  }
};

Lowered lastNodeOf(const networks::Model& file) {
  const model::Network network = loadBytes(file.bytes());
  REQUIRE(firstResult(network).shape);
  static const model::Lowerings kLowerings = model::standardLowerings();
  const model::Node& node = network.nodes.back();
  return {firstResult(network).shape.value_or(Shape()), kLowerings.at(node.op)({&network, &node})};
}

Lowered lowered(const std::string& op, const std::vector<Operand>& operands,
                const networks::Attributes& attributes = {}) {
  networks::Model file{.opset = 23};
  networks::Names names;
  for (const Operand& operand : operands) {
    names.push_back(operand.dims ? file.graph.input(std::to_string(names.size()), *operand.dims,
                                                    operand.element)
                                 : "");
  }
  file.graph.outputs = {file.graph.apply(op, names, attributes)};
  return lastNodeOf(file);
}

TEST_CASE(
    "Every operator that has a shape rule has a lowering, if it can have work of a known size",
    "[frontends]") {
  const model::Lowerings lowerings = model::standardLowerings();
  std::vector<std::string_view> without = model::operators::knownOperators();
  std::erase_if(without, [&](std::string_view op) { return lowerings.contains(op); });
  const std::vector<std::string_view> constantOrSizedByData{"BlackmanWindow",  "Compress",
                                                            "HammingWindow",   "HannWindow",
                                                            "MelWeightMatrix", "NonMaxSuppression",
                                                            "NonZero",         "OptionalHasElement",
                                                            "Shape",           "Size",
                                                            "Unique"};
  CHECK(without == constantOrSizedByData);
}

TEST_CASE("Each spelling of attention adds to its two caches, and attends", "[frontends]") {
  // Of 2 sequences, 6 new tokens see themselves and 4 cached ones, in 4 heads of 16.
  const Operand queries{2, 6, 64};
  const Operand fresh{2, 6, 32};
  const Operand cache{2, 2, 4, 16};
  const Operand wideCache{2, 4, 4, 16};
  const Operand none;
  const std::vector<std::pair<Lowered, Count>> spellings{
      {lowered("Attention", {queries, fresh, fresh, none, cache, cache},
               {{"q_num_heads", 4}, {"kv_num_heads", 2}, {"is_causal", 1}}),
       2},
      {lowered("com.microsoft.GroupQueryAttention", {queries, fresh, fresh, cache, cache},
               {{"num_heads", 4}, {"kv_num_heads", 2}}),
       2},
      {lowered("com.microsoft.GroupQueryAttention", {{2, 6, 128}, none, none, cache, cache},
               {{"num_heads", 4}, {"kv_num_heads", 2}}),
       2},
      {lowered("com.microsoft.MultiHeadAttention",
               {queries, queries, queries, none, none, none, wideCache, wideCache},
               {{"num_heads", 4}, {"unidirectional", 1}}),
       4}};
  for (const auto& [node, kvHeads] : spellings) {
    CHECK(node.shape == Shape{2, 6, 64});
    CHECK(node.work.size() == 3);
    CHECK(node.macs() == 2 * (2 * 4 * 6 * 10 * 16));
    CHECK(node.first<work::Attention>().kvHeads == kvHeads);
    CHECK(node.first<work::Attention>().causal);
  }
  CHECK(lowered("Attention", {{2, 4, 6, 16}, {2, 2, 10, 16}, {2, 2, 10, 8}}).macs() ==
        2 * 4 * 6 * 10 * (16 + 8));
  CHECK(
      lowered("com.microsoft.Attention", {queries, {64, 192}, {192}}, {{"num_heads", 4}}).macs() ==
      (12 * 64 * 192) + (2 * (2 * 4 * 6 * 6 * 16)));
}

TEST_CASE("Quantised products multiply bytes", "[frontends]") {
  const Operand scale{1};
  const Operand zero = ofBytes({1});
  const Operand rows = ofBytes({6, 32});
  const Operand matrix = ofBytes({32, 8});
  const Operand image = ofBytes({1, 3, 8, 8});
  const Operand filters = ofBytes({4, 3, 3, 3});
  for (const Lowered& node :
       {lowered("MatMulInteger", {rows, matrix, zero}),
        lowered("QLinearMatMul", {rows, scale, zero, matrix, scale, zero, scale, zero}),
        lowered("com.microsoft.QGemm", {rows, scale, zero, ofBytes({8, 32}), scale, zero},
                {{"transB", 1}}),
        lowered("com.microsoft.MatMulIntegerToFloat", {rows, matrix, scale, scale}),
        lowered("com.microsoft.DynamicQuantizeMatMul", {{6, 32}, matrix, scale})}) {
    CHECK(node.shape == Shape{6, 8});
    CHECK(node.macs() == 6 * 32 * 8);
    CHECK(node.first<work::Product>().type == Element::S8);
  }
  for (const Lowered& node :
       {lowered("ConvInteger", {image, filters}),
        lowered("QLinearConv", {image, scale, zero, filters, scale, zero, scale, zero})}) {
    CHECK(node.shape == Shape{1, 4, 6, 6});
    CHECK(node.macs() == 4 * 6 * 6 * 27);
    CHECK(node.first<work::Product>().type == Element::S8);
  }
}

TEST_CASE("A cast is free only between equal types", "[frontends]") {
  const Operand halves = [] {
    Operand operand{8};
    operand.element = networks::Element::Half;
    return operand;
  }();
  CHECK(std::holds_alternative<work::View>(lowered("Cast", {halves}, {{"to", 10}}).work.at(0)));
  const int bfloatOrFloat8 = GENERATE(16, 17);
  CHECK(lowered("Cast", {halves}, {{"to", bfloatOrFloat8}}).first<work::Cast>().elements == 8);
}

TEST_CASE("Packed weights are widened as they are read", "[frontends]") {
  const Lowered node = lowered("com.microsoft.MatMulNBits", {{1, 6, 64}, ofBytes({16, 2, 8}), {32}},
                               {{"K", 64}, {"N", 16}, {"bits", 2}, {"block_size", 32}});
  CHECK(node.shape == Shape{1, 6, 16});
  CHECK(node.macs() == 6 * 64 * 16);
  CHECK(node.first<work::Product>().type == Element::F32);
  CHECK(node.first<work::Product>().weightBits == 2);
}

TEST_CASE("A recurrent layer repeats one time step", "[frontends]") {
  const auto [op, gates] = GENERATE(table<std::string, int>({{"RNN", 1}, {"GRU", 3}, {"LSTM", 4}}));
  const int resetsLate = GENERATE(0, 1);
  const std::int64_t width = std::int64_t{8} * gates;
  const Lowered node =
      lowered(op, {{20, 3, 12}, {2, width, 12}, {2, width, 8}},
              {{"direction", "bidirectional"}, {"linear_before_reset", resetsLate}});
  CHECK(node.shape == Shape{20, 2, 3, 8});
  CHECK(node.first<work::Repeat>().count == 2 * 20);
  CHECK(node.macs() == width * 2 * 20 * 3 * (12 + 8));
}

TEST_CASE("A token goes only through the experts that it chooses", "[frontends]") {
  const auto mixture = [](std::int64_t tokens) {
    return lowered("com.microsoft.MoE",
                   {{tokens, 16}, {tokens, 8}, {8, 16, 32}, Operand(), {8, 32, 16}}, {{"k", 2}});
  };
  const auto busyExperts = [](const Lowered& node) {
    return model::equivalentMatmul(node.first<work::Product>()).groups;
  };
  CHECK(mixture(100).macs() == 100 * 2 * (2 * 16 * 32));
  CHECK(busyExperts(mixture(1)) == 2);
  CHECK(busyExperts(mixture(100)) == 8);
}

TEST_CASE("Einsum multiplies from left to right", "[frontends]") {
  const auto macsOf = [](const std::string& equation, const std::vector<Operand>& operands) {
    return lowered("Einsum", operands, {{"equation", equation}}).macs();
  };
  CHECK(macsOf("bhqd,bhkd->bhqk", {{3, 2, 6, 16}, {3, 2, 10, 16}}) == 3 * 2 * 6 * 10 * 16);
  CHECK(macsOf("ij,jk,kl->il", {{4, 5}, {5, 6}, {6, 3}}) == (4 * 5 * 6) + (4 * 6 * 3));
  CHECK(macsOf("ijx,jk->ik", {{4, 5, 7}, {5, 6}}) == 4 * 5 * 6); // The x is summed first.
  CHECK(macsOf("ij->ji", {{4, 5}}) == 0);
}

TEST_CASE("A fused operator does the work of its parts", "[frontends]") {
  const Lowered conv =
      lowered("com.microsoft.FusedConv", {{1, 3, 8, 8}, {4, 3, 3, 3}, {4}, {1, 4, 6, 6}},
              {{"activation", "Relu"}});
  CHECK(conv.macs() == 4 * 6 * 6 * 27);
  REQUIRE(conv.work.size() == 4);
  CHECK(std::get<work::Map>(conv.work.back()).op == work::Op::Relu);

  CHECK(lowered("com.microsoft.FusedMatMul", {{2, 16, 6}, {2, 10, 16}},
                {{"transA", 1}, {"transB", 1}})
            .shape == Shape{2, 6, 10});
  const Lowered norm =
      lowered("com.microsoft.SkipSimplifiedLayerNormalization", {{2, 6, 32}, {2, 6, 32}, {32}});
  CHECK(norm.first<work::Map>().op == work::Op::Add);
  CHECK(norm.first<work::Rows>().kind == work::Rows::Kind::RmsNorm);
  CHECK(norm.first<work::Rows>().rows == 12);
  CHECK(lowered("com.microsoft.FastGelu", {{6, 32}}).first<work::Map>().op == work::Op::GeluTanh);
}

TEST_CASE("A convolution in blocks counts the channels that its weights are padded to",
          "[frontends]") {
  const Lowered conv = lowered("com.microsoft.nchwc.Conv", {{1, 24, 5, 5}, {16, 32, 1, 1}});
  CHECK(conv.macs() == 25 * 16 * 32);
  CHECK(model::equivalentMatmul(conv.first<work::Product>()).k == 32);
  CHECK(lowered("com.microsoft.nchwc.ReorderOutput", {{1, 16, 5, 5}},
                {{"channels", 10}, {"channels_last", 1}})
            .shape == Shape{1, 5, 5, 10});
}

TEST_CASE("What an operator's attributes switch off takes no pass", "[frontends]") {
  CHECK(lowered("Clip", {{8}, {1}, {1}}).work.size() == 2);
  CHECK(lowered("Clip", {{8}, {1}}).work.size() == 1);
  CHECK(model::isOnly<work::View>(lowered("Clip", {{8}}).work));
  CHECK(model::isOnly<work::Product>(lowered("Gemm", {{2, 3}, {3, 4}, {4}}, {{"beta", 0.0}}).work));
  const networks::Attributes noAxes{{"noop_with_empty_axes", 1}};
  CHECK(model::isOnly<work::View>(lowered("ReduceSum", {{2, 3}}, noAxes).work));
  CHECK(lowered("ReduceSumSquare", {{2, 3}}, noAxes).first<work::Map>().op == work::Op::Square);
}

TEST_CASE("A quantised operator needs no zero points", "[frontends]") {
  const Operand x = ofBytes({2, 8});
  CHECK(lowered("com.microsoft.QLinearAdd", {x, {1}, Operand(), x, {1}, Operand(), {1}}).shape ==
        Shape{2, 8});
}

TEST_CASE("Antialiasing stretches the filter of a Resize", "[frontends]") {
  // A linear filter spans 2 elements, and so 2 * 8 when 80 become 10.
  const networks::Attributes shrinks{
      {"mode", "linear"}, {"antialias", 1}, {"scales", std::vector{1.0, 0.125}}};
  const auto sums = lowered("Resize", {{3, 80}}, shrinks).first<work::Reduce>();
  CHECK(sums.results == 3 * 10);
  CHECK(sums.length == 16);
}

TEST_CASE("Without a cache, causal attention starts at the first key", "[frontends]") {
  // The mask is aligned at the upper left, so 7 queries see 1 to 7 keys: 4 on average.
  const Operand keys{1, 2, 40, 16};
  const Lowered node = lowered("Attention", {{1, 2, 7, 16}, keys, keys}, {{"is_causal", 1}});
  CHECK(node.first<work::Attention>().window == 4);
  CHECK(node.macs() == 2 * (2 * 7 * 40 * 16));
}

TEST_CASE("An old batch normalisation that gives statistics computes them", "[frontends]") {
  networks::Model file = modelOf({}, {8, 3, 5});
  file.opset = 9;
  const std::string each = file.graph.weight({3});
  file.graph.nodes = {
      {"BatchNormalization", {"x", each, each, each, each}, {"y", "a", "b", "c", "d"}}};
  CHECK(lastNodeOf(file).first<work::Rows>().columns == 8 * 5); // All but the channels.
}

TEST_CASE("Sampling and losses read where the data says", "[frontends]") {
  const Lowered sampled = lowered("GridSample", {{1, 4, 9, 9}, {1, 5, 7, 2}});
  CHECK(sampled.shape == Shape{1, 4, 5, 7});
  CHECK(sampled.first<work::Gather>().slices == 5 * 7 * 4); // Each point lies between four.

  const Lowered loss = lowered("SoftmaxCrossEntropyLoss", {{8, 10, 3}, {8, 3}});
  CHECK(loss.shape.empty());
  CHECK(loss.first<work::Reduce>().length == 10);
  CHECK(loss.first<work::Gather>().slices == 8 * 3);
}

} // namespace
} // namespace vcost::testing

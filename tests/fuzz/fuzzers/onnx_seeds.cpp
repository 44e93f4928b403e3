#include "core/text.hpp"
#include "fuzz/fuzzers/onnx.hpp"
#include "networks/builder.hpp"

namespace vcost::fuzz {
namespace {

using networks::Element;
using networks::Integers;

/// An input of the network, or a constant.
struct Operand {
  Integers dims{};
  Element element = Element::Float;
  Integers integers{};
  std::vector<float> reals{};
};

Operand data(Integers dims) { return {.dims = std::move(dims)}; }
Operand indices(Integers dims) { return {std::move(dims), Element::Int64}; }
Operand ints(const Integers& values) { return {{std::ssize(values)}, Element::Int64, values}; }
Operand floats(const std::vector<float>& values) {
  return {.dims = {std::ssize(values)}, .reals = values};
}

struct Sample {
  std::string_view operators; ///< Separated by spaces; each gives a seed.
  std::vector<Operand> operands;
  networks::Attributes attributes{};
  networks::Names outputs{"y"};
};

std::vector<Sample> constantSamples() {
  const Operand matrix{{2, 3}, Element::Int64, {1, 2, 3, 4, 5, 6}};
  return {
      {"Add Div Equal Max Mod Pow", {matrix, ints({2, -3, 1})}},
      {"Div Less Mod Mul", {floats({1.5, -2}), floats({4})}},
      {"Abs Not Shape Size Squeeze Transpose Flatten ReduceProd ReduceMax", {matrix}},
      {"Floor ReduceSum Sqrt", {floats({2.5, 9})}},
      {"Cast", {floats({2.5, 9})}, {{"to", 7}}},
      {"Clip Range OneHot", {ints({1}), ints({7}), ints({2})}},
      {"Range", {floats({1}), floats({3}), floats({0.5})}},
      {"Where", {ints({1, 0, 1}), matrix, ints({9})}},
      {"ConstantOfShape", {ints({2, 3})}, {{"value", 2}, {"to", 7}}},
      {"Slice", {matrix, ints({-1}), ints({0}), ints({1}), ints({-1})}},
      {"Gather Tile Unsqueeze", {matrix, ints({1, 0})}},
      {"Reshape", {matrix, ints({0, -1, 1})}},
      {"Expand", {matrix, ints({2, 1, 3})}},
      {"Concat", {matrix, matrix}, {{"axis", 1}}},
      {"Split", {matrix, ints({1, 2})}, {{"axis", -1}}, {"y", "z"}},
      {"Constant", {}, {{"value_ints", Integers{4, 2}}}},
      {"RandomNormal", {}, {{"shape", Integers{4, 2}}, {"dtype", 10}}},
  };
}

std::vector<Sample> imageSamples() {
  const Operand image = data({1, 4, 6, 6});
  const Operand channel = floats({1, 2, 3, 4});
  const networks::Attributes window{{"kernel_shape", Integers{3, 3}},
                                    {"strides", Integers{2, 1}},
                                    {"dilations", Integers{1, 2}},
                                    {"pads", Integers{1, 0, 1, 0}},
                                    {"ceil_mode", 1}};
  return {
      {"Conv ConvTranspose ConvInteger", {image, data({4, 4, 3, 3}), channel}, window},
      {"Conv", {data({1, 4, 5}), data({2, 2, 2})}, {{"group", 2}, {"auto_pad", "SAME_UPPER"}}},
      {"ConvTranspose", {data({1, 2, 3}), data({2, 1, 2})}, {{"output_shape", Integers{5}}}},
      {"AveragePool LpPool MaxPool", {image}, window},
      {"ArgMax Dropout DynamicQuantizeLinear Elu GlobalAveragePool GroupNormalization Hardmax "
       "Identity LpNormalization LRN NonZero ReduceL1 Softmax Transpose",
       {image},
       {{"axis", 1}, {"size", 3}, {"num_groups", 2}}},
      {"BatchNormalization", {image, channel, channel, channel, channel}},
      {"InstanceNormalization", {image, channel, channel}},
      {"DepthToSpace SpaceToDepth", {image}, {{"blocksize", 2}}},
      {"Pad", {image, ints({0, 0, 1, -1, 0, 0, 2, 2})}},
      {"Resize", {image, floats({0}), floats({1, 1, 2, 0.5})}, {{"mode", "cubic"}}},
      {"Resize",
       {image, floats({0}), floats({1}), ints({3, 9})},
       {{"axes", Integers{2, 3}}, {"keep_aspect_ratio_policy", "not_larger"}}},
      {"GridSample", {image, data({1, 3, 3, 2})}},
  };
}

std::vector<Sample> sequenceSamples() {
  const Operand tokens = data({2, 3, 4});
  const Operand cache = data({2, 2, 5, 2});
  const networks::Attributes heads{{"num_heads", 2}, {"q_num_heads", 2}, {"kv_num_heads", 2}};
  const networks::Names three{"y", "k", "v"};
  return {
      {"Add CastLike DequantizeLinear LayerNormalization MatMul Mean Pow PRelu QuantizeLinear",
       {tokens, data({4})}},
      {"Where com.microsoft.SkipLayerNormalization", {tokens, tokens, data({4})}},
      {"Gemm", {data({4, 3}), data({4, 5}), data({5})}, {{"transA", 1}, {"alpha", 2.0}}},
      {"Einsum", {tokens, tokens}, {{"equation", "...id,...jd->...ij"}}},
      {"Einsum", {tokens}, {{"equation", "kji"}}},
      {"CumSum ReduceMean TopK", {tokens, ints({2})}},
      {"Gather GatherElements GatherND", {tokens, indices({2, 1, 2})}},
      {"ScatterElements ScatterND", {tokens, indices({1, 1, 2}), data({1, 1, 4})}},
      {"LSTM", {tokens, data({1, 8, 4}), data({1, 8, 2})}, {{"layout", 1}}, three},
      {"Attention com.microsoft.GroupQueryAttention com.microsoft.MultiHeadAttention",
       {tokens, tokens, tokens, cache, cache, cache, cache, cache},
       heads,
       three},
      {"com.microsoft.Attention", {tokens, data({4, 12})}, heads, three},
      {"com.microsoft.EmbedLayerNormalization", {indices({2, 3}), tokens, data({9, 4})}, {}, three},
      {"com.microsoft.MatMulNBits", {tokens, data({8})}, {{"K", 4}, {"N", 2}}},
      {"com.microsoft.MoE",
       {tokens, data({6, 3}), data({3, 4, 8}), data({3, 8}), data({3, 8, 4})},
       {{"k", 2}}},
      {"SoftmaxCrossEntropyLoss", {tokens, indices({2, 4})}},
  };
}

networks::Model modelOf(std::string_view op, const Sample& sample) {
  networks::Graph graph{.outputs = {"y"}};
  networks::Names inputs;
  for (const auto& [dims, element, integers, reals] : sample.operands) {
    const std::string& name = inputs.emplace_back("x" + std::to_string(inputs.size()));
    if (integers.empty() && reals.empty()) {
      graph.input(name, {dims.begin(), dims.end()}, element);
    } else {
      graph.initializers.push_back({name, dims, element, integers, reals});
    }
  }
  graph.nodes.push_back({std::string(op), inputs, sample.outputs, sample.attributes});
  return {graph};
}

/// A function that is called in one branch of an If.
networks::Model branchingModel(bool knowsCondition, const std::string& op) {
  networks::Graph function{.name = "local.F", .inputs = {{"a", {}}}};
  function.outputs = {function.apply("Mul", {function.apply(op, {"a"}), function.real(2)})};
  networks::Graph graph{.inputs = {{"x", {2, 2}}}, .outputs = {"y"}};
  const std::string condition =
      knowsCondition ? graph.integer(1, Element::Bool) : graph.input("c", {}, Element::Bool);
  graph.nodes.push_back(
      {.op = "If",
       .inputs = {condition},
       .outputs = {"y"},
       .subgraphs = {{.name = "then_branch", .nodes = {{op, {"x"}, {"t"}}}, .outputs = {"t"}},
                     {.name = "else_branch",
                      .nodes = {{op == "Identity" ? op : function.name, {"x"}, {"e"}}},
                      .outputs = {"e"}}}});
  graph.apply(function.name, {"y"});
  return {.graph = graph, .functions = {function}};
}

/// A loop whose body keeps its state in a list too.
networks::Model loopingModel(const std::string& op, const networks::Attributes& attributes) {
  networks::Graph graph{.inputs = {{"x", {2, 2}}}, .outputs = {"y"}};
  const std::string start = graph.integer(1, Element::Bool);
  const networks::Graph body{.name = "body",
                             .inputs = {{"turn", {}}, {"before", {}}, {"state", {}}, {"list", {}}},
                             .nodes = {{"Less", {"turn", graph.integer(2)}, {"after"}},
                                       {op, {"state", "x"}, {"next"}, attributes},
                                       {"SequenceInsert", {"list", "next"}, {"longer"}}},
                             .outputs = {"after", "next", "longer", "x"}};
  const networks::Names inputs{graph.integer(5), start, "x", graph.apply("SplitToSequence", {"x"})};
  graph.nodes.push_back(
      {.op = "Loop", .inputs = inputs, .outputs = {"last", "all", "stack"}, .subgraphs = {body}});
  graph.nodes.push_back({"ConcatFromSequence", {"all"}, {"y"}, {{"axis", 0}}});
  return {graph};
}

networks::Model scanningModel() {
  const networks::Graph body{.name = "body",
                             .inputs = {{"sum", {}}, {"row", {}}},
                             .nodes = {{"Add", {"sum", "row"}, {"next"}}},
                             .outputs = {"next", "next"}};
  return {{.inputs = {{"first", {2}}, {"x", {3, 2}}},
           .nodes = {{.op = "Scan",
                      .inputs = {"first", "x"},
                      .outputs = {"last", "y"},
                      .attributes = {{"num_scan_inputs", 1}},
                      .subgraphs = {body}}},
           .outputs = {"y"}}};
}

} // namespace

Texts onnxSeeds() {
  Texts seeds{branchingModel(true, "Relu").bytes(),
              branchingModel(false, "Relu").bytes(),
              branchingModel(false, "Identity").bytes(),
              branchingModel(true, "a.Unknown").bytes(),
              loopingModel("MatMul", {}).bytes(),
              loopingModel("Concat", {{"axis", 0}}).bytes(),
              scanningModel().bytes()};
  for (const auto& samples : {constantSamples(), imageSamples(), sequenceSamples()}) {
    for (const Sample& sample : samples) {
      for (const std::string_view op : split(sample.operators, ' ')) {
        seeds.push_back(modelOf(op, sample).bytes());
      }
    }
  }
  return seeds;
}

} // namespace vcost::fuzz

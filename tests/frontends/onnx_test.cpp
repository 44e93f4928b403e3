#include "support/onnx.hpp"

#include <vcost_onnx.pb.h>

namespace vcost::testing {
namespace {

using model::Bindings;
using model::Network;
using model::Shape;
using networks::Integers;

networks::Graph functionOf(std::string name, std::vector<networks::Node> nodes) {
  networks::Graph function = modelOf(std::move(nodes)).graph;
  function.name = std::move(name);
  return function;
}

/// For what the builder cannot say.
onnx::ModelProto protoOf(const networks::Model& model) {
  onnx::ModelProto proto;
  REQUIRE(proto.ParseFromString(model.bytes()));
  return proto;
}

TEST_CASE("Symbolic dimensions are bound by name or by input", "[frontends]") {
  const std::string file = modelOf({{"Relu", {"x"}, {"y"}}}, {"batch", "tokens", 8}).bytes();
  CHECK(firstResult(loadBytes(file, {.dims = {{"batch", 2}, {"tokens", 5}}})).shape ==
        Shape{2, 5, 8});
  CHECK(
      firstResult(loadBytes(file, {.dims = {{"batch", 2}}, .inputs = {{"x", {3, 4, 8}}}})).shape ==
      Shape{3, 4, 8});

  checkRefusal(file, R"(.dims = {{"batch", 1}, {"tokens", 1}})");
  checkRefusal(file, "did you mean batch", {.dims = {{"bacth", 2}}});
  checkRefusal(file, "no input 'z'", {.inputs = {{"z", {1}}}});
  checkRefusal(file, "the rank 2", {.inputs = {{"x", {1, 8}}}});
  checkRefusal(file, "9 on axis 2", {.inputs = {{"x", {1, 1, 9}}}});
  checkRefusal(file, "2^63", {.dims = {{"batch", 1ULL << 30U}, {"tokens", 1ULL << 30U}}});
  checkRefusal(modelOf({{"Relu", {"x"}, {"y"}}}, {-1, 8}).bytes(), R"(.inputs = {{"x", {1, 8}}})");
}

TEST_CASE("A dimension may be arithmetic on others", "[frontends]") {
  const auto extentOf = [](const std::string& name) {
    const std::string file = modelOf({{"Relu", {"x"}, {"y"}}}, {"past", "new", name}).bytes();
    return firstResult(loadBytes(file, {.dims = {{"past", 9}, {"new", 4}}}))
        .shape.value_or(Shape{0})
        .back();
  };
  CHECK(extentOf("past + new") == 13);
  CHECK(extentOf("2*past - new") == 14);
  CHECK(extentOf("((past - 1)//new) + 1") == 3);
  CHECK(extentOf("Min(past, new**2) % 5") == 4);
  CHECK(extentOf("ceiling(past/new)") == 3);

  const std::string mask = modelOf({{"Relu", {"x"}, {"y"}}}, {"past + new"}).bytes();
  checkRefusal(mask, R"({"past + new", 1})");
  CHECK(firstResult(loadBytes(mask, {.dims = {{"past + new", 7}}})).shape == Shape{7});
  CHECK(firstResult(loadBytes(mask, {.dims = {{"past", 5}, {"new", 1}}})).shape == Shape{6});
  checkRefusal(modelOf({{"Relu", {"x"}, {"y"}}}, {"batch-size"}).bytes(), R"({"batch-size", 1})");
}

TEST_CASE("An input that is given a value decides shapes", "[frontends]") {
  networks::Model model = modelOf({{"Reshape", {"x", "shape"}, {"y"}}});
  model.graph.input("shape", {2}, networks::Element::Int64);
  CHECK_THAT(firstResult(loadBytes(model.bytes())).whyUnknown,
             Catch::Matchers::EndsWith(R"(.values = {{"shape", {1}}})"));
  CHECK(firstResult(loadBytes(model.bytes(), {.values = {{"shape", {-1, 2}}}})).shape ==
        Shape{3, 2});

  checkRefusal(model.bytes(), "it has 2 elements, not 3", {.values = {{"shape", {1, 2, 3}}}});
  checkRefusal(model.bytes(), "whole numbers", {.values = {{"shape", {1.5, 4}}}});
  checkRefusal(model.bytes(), "did you mean shape", {.values = {{"shpe", {1}}}});
}

TEST_CASE("A weight is no input, and needs no data", "[frontends]") {
  networks::Model model = modelOf({{"MatMul", {"x", "w"}, {"y"}}});
  model.graph.initializers.push_back({"w", {3, 7}});
  model.graph.input("w", {3, 7});
  const Network network = loadBytes(model.bytes());
  CHECK(network.inputs.size() == 1);
  CHECK(firstResult(network).shape == Shape{2, 7});
  CHECK_FALSE(firstResult(network).constant);

  model.graph.initializers[0].dims = {3, -7};
  checkRefusal(model.bytes(), "the weight 'w': it has a negative dimension");
}

TEST_CASE("Small constants are decoded from raw bytes", "[frontends]") {
  onnx::ModelProto proto = protoOf(modelOf({}));
  onnx::TensorProto& stored = *proto.mutable_graph()->add_initializer();
  stored.set_name("y");
  stored.add_dims(2);
  stored.set_raw_data(std::string("\x00\x3e\x00\xc0", 4));
  const auto readAs = [&](onnx::TensorProto::DataType type) {
    stored.set_data_type(type);
    return firstResult(loadBytes(proto.SerializeAsString()));
  };
  CHECK(readAs(onnx::TensorProto::INT16).integers == Integers{15872, -16384});
  CHECK(readAs(onnx::TensorProto::UINT16).integers == Integers{15872, 49152});
  CHECK(readAs(onnx::TensorProto::FLOAT16).reals == std::vector{1.5, -2.0});
  CHECK(readAs(onnx::TensorProto::BFLOAT16).reals == std::vector{0.125, -2.0});
  CHECK(readAs(onnx::TensorProto::BFLOAT16).element == Element::Bf16);
  CHECK(readAs(onnx::TensorProto::FLOAT16).element == Element::F16);

  stored.set_data_type(onnx::TensorProto::INT64);
  checkRefusal(proto.SerializeAsString(), "holds 4 bytes, but its shape needs 16");
}

TEST_CASE("What follows from constants and shapes is constant, unless it is random",
          "[frontends]") {
  const auto resultOf = [](const std::string& op) {
    return firstResult(loadBytes(modelOf({{"Shape", {"x"}, {"s"}},
                                          {"Constant", {}, {"c"}, {{"value_ints", Integers{1, 2}}}},
                                          {"Add", {"s", "c"}, {"sum"}},
                                          {"ConstantOfShape", {"sum"}, {"filled"}},
                                          {op, {"filled"}, {"y"}}})
                                     .bytes()));
  };
  CHECK(resultOf("Relu").shape == Shape{3, 5});
  CHECK(resultOf("Relu").constant);
  CHECK_FALSE(resultOf("RandomNormalLike").constant);
}

TEST_CASE("A constant that is cast like an input stays constant", "[frontends]") {
  networks::Model model = modelOf({});
  model.graph.outputs = {model.graph.apply("CastLike", {model.graph.integer(2), "x"})};
  const Network network = loadBytes(model.bytes());
  CHECK(firstResult(network).constant);
  CHECK(firstResult(network).reals == std::vector{2.0});
}

TEST_CASE("A long chain is put in order without deep recursion", "[frontends]") {
  constexpr int kLength = 50'000;
  std::vector<networks::Node> nodes{{"Relu", {"0"}, {"y"}}};
  for (int i = 0; i < kLength; ++i) {
    nodes.push_back(
        {"Relu", {i + 1 == kLength ? "x" : std::to_string(i + 1)}, {std::to_string(i)}});
  }
  const Network network = loadBytes(modelOf(nodes).bytes());
  CHECK(network.nodes.front().name == "Relu_50000");
  CHECK(network.nodes.back().name == "Relu_0");
}

TEST_CASE("Functions are inlined with their attributes and defaults", "[frontends]") {
  networks::Model model = modelOf({{"local.Outer", {"x"}, {"y"}, {}, "call"}}, {2, 3, 5});
  model.functions = {functionOf("local.Outer", {{"local.Inner", {"x"}, {"y"}, {}, "inner"}}),
                     functionOf("local.Inner", {{"Flatten", {"x"}, {"y"}, {}, "flat"}})};
  onnx::ModelProto proto = protoOf(model);
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    onnx::AttributeProto& reference = *function.mutable_node(0)->add_attribute();
    reference.set_name("axis");
    reference.set_ref_attr_name("axis");
  }
  const auto shape = [&] { return firstResult(loadBytes(proto.SerializeAsString())).shape; };
  const auto setAxis = [](onnx::AttributeProto* attribute, std::int64_t axis) {
    attribute->set_name("axis");
    attribute->set_i(axis);
  };
  CHECK(loadBytes(proto.SerializeAsString()).nodes.at(0).name == "call/inner/flat");
  CHECK(shape() == Shape{2, 15});
  setAxis(proto.mutable_functions(1)->add_attribute_proto(), 2);
  CHECK(shape() == Shape{6, 5});
  setAxis(proto.mutable_graph()->mutable_node(0)->add_attribute(), 0);
  CHECK(shape() == Shape{1, 30});

  model.functions[1].nodes[0].op = "local.Outer";
  checkRefusal(model.bytes(), "calls itself");
}

TEST_CASE("Functions cannot expand without bound", "[frontends]") {
  const auto tower = [](int height) {
    networks::Model model = modelOf({{"local.F0", {"x"}, {"y"}}});
    for (int level = 0; level < height; ++level) {
      const std::string next = level + 1 == height ? "Relu" : "local.F" + std::to_string(level + 1);
      model.functions.push_back(functionOf("local.F" + std::to_string(level),
                                           {{next, {"x"}, {"t"}}, {next, {"t"}, {"y"}}}));
    }
    return model.bytes();
  };
  CHECK(loadBytes(tower(4)).nodes.size() == 16);
  checkRefusal(tower(20), "more than 500000 nodes");
  checkRefusal(tower(33), "more than 32 deep");
}

TEST_CASE("Folded constants cannot grow without bound", "[frontends]") {
  networks::Model model = modelOf({});
  networks::Graph& graph = model.graph;
  const std::string positions =
      graph.apply("Range", {graph.integer(0), graph.integer(1 << 17), graph.integer(1)});
  graph.outputs = {graph.apply("Sum", networks::Names(2, positions))};
  CHECK(firstResult(loadBytes(model.bytes())).integers.value_or(Integers{0}).back() ==
        2 * ((1 << 17) - 1));

  graph.outputs = {graph.apply("Sum", networks::Names(65, positions))};
  CHECK_FALSE(firstResult(loadBytes(model.bytes())).integers);

  graph.apply("Sum", networks::Names(1 << 12, positions));
  checkRefusal(model.bytes(), "takes more than 512 MiB");
}

TEST_CASE("A function's attributes count at each call", "[frontends]") {
  networks::Model model = modelOf({{"Relu", {"x"}, {"y"}}});
  model.functions = {functionOf("local.F", {{"Relu", {"x"}, {"y"}}})};
  for (int call = 0; call != 600; ++call) {
    model.graph.apply("local.F", {"x"});
  }
  CHECK(loadBytes(model.bytes()).nodes.size() == 601);
  model.functions[0].nodes[0].attributes["padding"] = std::string(1 << 20, ' ');
  checkRefusal(model.bytes(), "takes more than 512 MiB");
}

TEST_CASE("An unknown operator has the shape that the file declares", "[frontends]") {
  onnx::ModelProto proto = protoOf(modelOf(
      {{"com.acme.Mystery", {"x"}, {"hidden"}}, {"Transpose", {"hidden"}, {"y"}}}, {"batch", 3}));
  const Bindings bindings{.inputs = {{"x", {4, 3}}}};
  CHECK_FALSE(firstResult(loadBytes(proto.SerializeAsString(), bindings)).shape);

  onnx::ValueInfoProto& declared = *proto.mutable_graph()->add_value_info();
  declared = proto.graph().input(0);
  declared.set_name("hidden");
  CHECK(firstResult(loadBytes(proto.SerializeAsString(), bindings)).shape == Shape{3, 4});
}

TEST_CASE("A faulty graph is refused by the name of the node", "[frontends]") {
  checkRefusal(modelOf({{"Relu", {"t"}, {"y"}, {}, "a"}, {"Relu", {"y"}, {"t"}, {}, "b"}}).bytes(),
               "node 'b' (Relu): the graph has a cycle");
  checkRefusal(modelOf({{"Relu", {"z"}, {"y"}}}).bytes(), "node 'Relu_0' (Relu): 'z' is not");
  checkRefusal(modelOf({{"Relu", {"x"}, {"y"}}, {"Abs", {"x"}, {"y"}}}).bytes(),
               "node 'Abs_1' (Abs): 'y' is defined twice");
  checkRefusal(modelOf({{"MatMul", {"x", "x"}, {"y"}}}).bytes(), "node 'MatMul_0' (MatMul)");
  checkRefusal(modelOf({{"Constant", {}, {"y"}}}).bytes(), "node 'Constant_0'");
  checkRefusal(modelOf({{"If", {"x"}, {"y"}}}).bytes(), "then_branch");
  checkRefusal(modelOf({{"", {"x"}, {"y"}}}).bytes(), "must have an operator");
  checkRefusal(modelOf({}).bytes(), "'y' is not");

  networks::Model old = modelOf({{"Relu", {"x"}, {"y"}}});
  old.opset = 5;
  checkRefusal(old.bytes(), "opset 6 or later");
}

TEST_CASE("A file that is not a whole model is refused", "[frontends]") {
  checkRefusal("", "empty");
  checkRefusal("{\"graph\": {}}", "not an ONNX model");
  const std::string whole = modelOf({{"Relu", {"x"}, {"y"}}}).bytes();
  for (std::size_t length = 1; length < whole.size(); ++length) {
    checkRefusal(whole.substr(0, length), "truncated");
  }
}

} // namespace
} // namespace vcost::testing

#include "builder.hpp"

#include <vcost_onnx.pb.h>

#include <set>

namespace vcost::networks {
namespace {

/// The first with local functions.
constexpr std::int64_t kIrVersion = 8;

struct AttributeWriter {
  onnx::AttributeProto& proto;

  void operator()(std::int64_t value) const {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(value);
  }
  void operator()(double value) const {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(static_cast<float>(value));
  }
  void operator()(const std::string& value) const {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(value);
  }
  void operator()(const Integers& values) const {
    proto.set_type(onnx::AttributeProto::INTS);
    proto.mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<double>& values) const {
    proto.set_type(onnx::AttributeProto::FLOATS);
    for (const double value : values) {
      proto.add_floats(static_cast<float>(value));
    }
  }
};

std::string domainOf(const std::string& op) {
  const std::size_t dot = op.rfind('.');
  return dot == std::string::npos ? "" : op.substr(0, dot);
}

std::string withoutDomain(const std::string& op) { return op.substr(op.rfind('.') + 1); }

void write(const Graph& graph, onnx::GraphProto& proto);

void write(const Input& input, onnx::ValueInfoProto& proto) {
  proto.set_name(input.name);
  onnx::TypeProto::Tensor& type = *proto.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(input.element));
  onnx::TensorShapeProto& shape = *type.mutable_shape();
  for (const Dim& dim : input.dims) {
    if (const auto* length = std::get_if<std::int64_t>(&dim)) {
      shape.add_dim()->set_dim_value(*length);
    } else {
      shape.add_dim()->set_dim_param(std::get<std::string>(dim));
    }
  }
}

void write(const Initializer& tensor, onnx::TensorProto& proto) {
  proto.set_name(tensor.name);
  proto.set_data_type(static_cast<int>(tensor.element));
  proto.mutable_dims()->Add(tensor.dims.begin(), tensor.dims.end());
  proto.mutable_float_data()->Add(tensor.reals.begin(), tensor.reals.end());
  for (const std::int64_t value : tensor.integers) {
    if (tensor.element == Element::Int64) {
      proto.add_int64_data(value);
    } else {
      proto.add_int32_data(static_cast<std::int32_t>(value));
    }
  }
}

onnx::AttributeProto& addAttribute(onnx::NodeProto& node, const std::string& name) {
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  return attribute;
}

void write(const Node& node, onnx::NodeProto& proto) {
  proto.set_name(node.name);
  proto.set_domain(domainOf(node.op));
  proto.set_op_type(withoutDomain(node.op));
  proto.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
  proto.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.attributes) {
    std::visit(AttributeWriter{addAttribute(proto, name)}, value);
  }
  for (const Graph& subgraph : node.subgraphs) {
    onnx::AttributeProto& attribute = addAttribute(proto, subgraph.name);
    attribute.set_type(onnx::AttributeProto::GRAPH);
    write(subgraph, *attribute.mutable_g());
  }
}

void write(const Graph& graph, onnx::GraphProto& proto) {
  proto.set_name(graph.name);
  for (const Input& input : graph.inputs) {
    write(input, *proto.add_input());
  }
  for (const Initializer& initializer : graph.initializers) {
    write(initializer, *proto.add_initializer());
  }
  for (const Node& node : graph.nodes) {
    write(node, *proto.add_node());
  }
  for (const std::string& output : graph.outputs) {
    proto.add_output()->set_name(output);
  }
}

void write(const Graph& function, onnx::FunctionProto& proto) {
  proto.set_domain(domainOf(function.name));
  proto.set_name(withoutDomain(function.name));
  for (const Input& input : function.inputs) {
    proto.add_input(input.name);
  }
  for (const Initializer& initializer : function.initializers) {
    onnx::NodeProto& constant = *proto.add_node();
    constant.set_op_type("Constant");
    constant.add_output(initializer.name);
    onnx::AttributeProto& value = addAttribute(constant, "value");
    value.set_type(onnx::AttributeProto::TENSOR);
    write(initializer, *value.mutable_t());
  }
  for (const Node& node : function.nodes) {
    write(node, *proto.add_node());
  }
  proto.mutable_output()->Add(function.outputs.begin(), function.outputs.end());
}

void collectDomains(const std::vector<Graph>& graphs, std::set<std::string>& domains) {
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) {
      domains.insert(domainOf(node.op));
      collectDomains(node.subgraphs, domains);
    }
  }
}

} // namespace

std::string Model::bytes() const {
  onnx::ModelProto proto;
  proto.set_ir_version(kIrVersion);
  proto.set_producer_name("vcost");
  std::set<std::string> domains{""};
  collectDomains({graph}, domains);
  collectDomains(functions, domains);
  for (const std::string& domain : domains) {
    onnx::OperatorSetIdProto& import = *proto.add_opset_import();
    import.set_domain(domain);
    import.set_version(domain.empty() ? opset : 1);
  }
  write(graph, *proto.mutable_graph());
  for (const Graph& function : functions) {
    onnx::FunctionProto& written = *proto.add_functions();
    write(function, written);
    *written.mutable_opset_import() = proto.opset_import();
  }
  return proto.SerializeAsString();
}

} // namespace vcost::networks

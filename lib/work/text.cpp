// A graph as lines of text.

#include "core/text.hpp"
#include "vcost/work/graph.hpp"
#include "work/attributes.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace vcost::model {
namespace {

struct AttributeText {
  std::string operator()(const std::string& text) const { return printable(text); }
  template <typename Number> std::string operator()(const std::vector<Number>& list) const {
    return fmt::format("[{}]", fmt::join(list, ","));
  }
  template <typename Number> std::string operator()(Number number) const {
    return fmt::format("{}", number);
  }
};

/// "bf16[8,512/tensor]" for a tensor of which each device along that axis has 512 columns.
std::string typeText(const Tensor& tensor) {
  std::string text(spelling(tensor.element));
  if (!tensor.shape) {
    return text + "[?]";
  }
  std::vector<std::string> extents;
  for (const std::uint64_t extent : *tensor.shape) {
    const auto axis = tensor.splitBy.find(extents.size());
    extents.push_back(std::to_string(extent) +
                      (axis == tensor.splitBy.end() ? "" : '/' + printable(axis->second)));
  }
  return fmt::format("{}[{}]", text, join(extents, ","));
}

/// Tensors are numbered as they appear, so that equal graphs have equal texts.
class Printer {
public:
  Printer(const Network& network, bool withNames)
      : network_(&network), withNames_(withNames), labels_(network.tensors.size()) {}

  std::string print() && {
    for (const auto& [axis, devices] : network_->mesh) {
      text_ += fmt::format("mesh {}={}\n", printable(axis), devices);
    }
    std::ranges::for_each(network_->inputs, [&](TensorId id) { operand(id, ""); });
    printAll(network_->nodes, "");
    const std::string outputs = operands({network_->outputs.begin(), network_->outputs.end()}, "");
    return fmt::format("{}output{}\n", text_, outputs);
  }

private:
  const std::string& define(TensorId id) { return labels_.at(id) = fmt::format("%{}", defined_++); }

  /// One that has not appeared gets a line first, unless it is a known scalar.
  std::string operand(TensorId id, const std::string& indent) {
    const Tensor& tensor = network_->tensors.at(id);
    if (!labels_[id].empty()) {
      return labels_[id];
    }
    if (tensor.constant && tensor.shape == Shape() && tensor.reals && !tensor.reals->empty()) {
      return fmt::format("{:g}", tensor.reals->front());
    }
    text_ +=
        fmt::format("{}{} = {} : {}\n", indent, define(id), originOf(tensor), typeText(tensor));
    return labels_[id];
  }

  static std::string_view originOf(const Tensor& tensor) {
    if (tensor.constant) {
      return tensor.reals || tensor.integers ? "constant" : "weight";
    }
    return tensor.state ? "state" : "input";
  }

  std::string operands(const TensorIds& ids, const std::string& indent) {
    std::string text;
    for (const std::optional<TensorId> id : ids) {
      text += ' ' + (id ? operand(*id, indent) : "_");
    }
    return text;
  }

  void printAll(const std::vector<Node>& nodes, const std::string& indent) {
    for (const Node& node : nodes) {
      text_ += lineOf(node, indent);
      if (!node.body.empty()) {
        printAll(node.body, indent + "  ");
        text_ += indent + "}\n";
      }
    }
  }

  std::string lineOf(const Node& node, const std::string& indent) {
    std::string line = printable(node.op) + operands(node.inputs, indent);
    for (const auto& [name, value] : node.attributes) {
      if (name != "shape" && name != "to") { // The result says these.
        line += fmt::format(" {}={}", printable(name), std::visit(AttributeText(), value));
      }
    }
    // A loop's own weights appear where its body uses them.
    const std::size_t shown = node.is("loop") ? node.inputs.size() : node.outputs.size();
    std::vector<std::string> results;
    std::vector<std::string> types;
    for (const std::optional<TensorId> id : std::span(node.outputs).first(shown)) {
      results.push_back(id ? define(*id) : "_");
      types.push_back(id ? typeText(network_->tensors.at(*id)) : "_");
    }
    if (!results.empty()) {
      line = fmt::format("{} = {} : {}", join(results, ", "), line, join(types, ", "));
    }
    return fmt::format("{}{}{}{}\n", indent, line, node.body.empty() ? "" : " {",
                       withNames_ && !node.name.empty() ? "  # " + printable(node.name) : "");
  }

  const Network* network_;
  bool withNames_;
  std::vector<std::string> labels_;
  std::size_t defined_ = 0;
  std::string text_;
};

} // namespace

std::string graphText(const Network& network, bool withNames) {
  return Printer(network, withNames).print();
}

} // namespace vcost::model

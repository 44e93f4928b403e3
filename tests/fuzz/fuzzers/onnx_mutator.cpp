// Few changes of single bytes get past protobuf, so these change the parsed model.

#include "frontends/onnx/operators.hpp"
#include "fuzz/fuzzers/onnx.hpp"

#include <vcost_onnx.pb.h>

#include <array>
#include <limits>

namespace vcost::fuzz {
namespace {

using google::protobuf::RepeatedField;
using google::protobuf::RepeatedPtrField;

std::int64_t anyInteger(Dice& dice) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  constexpr auto kEdges =
      std::to_array<std::int64_t>({0, -1, -2, -5, 33, 1024, 1025, 1 << 17, 1LL << 31, 1LL << 32,
                                   1LL << 58, 1LL << 62, kMost, -kMost, -kMost - 1});
  return dice.oneIn(2) ? dice.pick(kEdges) : static_cast<std::int64_t>(dice.below(7));
}

float anyReal(Dice& dice) {
  using Limits = std::numeric_limits<float>;
  return dice.pick(std::array{0.0F, -1.0F, 0.5F, 2.0F, 3.0F, 1e-30F, 1e18F, Limits::max(),
                              Limits::infinity(), Limits::quiet_NaN()});
}

/// Takes the last element off a list, or adds one, or changes one.
template <typename List, typename Set> void edit(List& list, Dice& dice, const Set& set) {
  if (list.empty() || dice.oneIn(6)) {
    set(*list.Add());
  } else if (dice.oneIn(5)) {
    list.RemoveLast();
  } else {
    set(*list.Mutable(static_cast<int>(dice.below(static_cast<std::size_t>(list.size())))));
  }
}

/// Lists the changes that can be made to a model, and makes one.
class ModelChanges {
public:
  ModelChanges(onnx::ModelProto& model, Dice& dice) : dice_(&dice) {
    visit(*model.mutable_graph());
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      operators_.push_back(function.domain() + "." + function.name());
      visitNames(*function.mutable_input());
      visitNames(*function.mutable_output());
      visit(*function.mutable_node());
    }
  }

  void makeOne() const { dice_->pick(changes_)(); }

private:
  void visit(RepeatedField<std::int64_t>& list) {
    changes_.insert(changes_.end(), 3, [this, &list] {
      edit(list, *dice_, [&](std::int64_t& value) { value = anyInteger(*dice_); });
    });
  }

  void visitNames(RepeatedPtrField<std::string>& list) {
    names_.insert(names_.end(), list.begin(), list.end());
    changes_.emplace_back([this, &list] {
      edit(list, *dice_, [&](std::string& name) { name = dice_->pick(names_); });
    });
  }

  void visit(onnx::TensorProto& tensor) {
    changes_.emplace_back(
        [this, &tensor] { tensor.set_data_type(static_cast<int>(dice_->below(28))); });
    changes_.insert(changes_.end(), 4, [this, &tensor] {
      if (tensor.float_data().empty()) {
        edit(*tensor.mutable_int64_data(), *dice_,
             [&](auto& value) { value = anyInteger(*dice_); });
      } else {
        edit(*tensor.mutable_float_data(), *dice_, [&](float& value) { value = anyReal(*dice_); });
      }
      if (tensor.dims_size() == 1) {
        tensor.set_dims(0, tensor.int64_data_size() + tensor.float_data_size());
      }
    });
    changes_.emplace_back([this, &tensor] {
      edit(*tensor.mutable_dims(), *dice_, [&](auto& extent) { extent = anyInteger(*dice_); });
      tensor.clear_int64_data();
      tensor.clear_float_data();
    });
  }

  void visit(onnx::ValueInfoProto& declared, std::size_t weight) {
    changes_.insert(changes_.end(), weight, [this, &declared] {
      onnx::TypeProto::Tensor& type = *declared.mutable_type()->mutable_tensor_type();
      if (dice_->oneIn(5)) {
        type.set_elem_type(static_cast<int>(dice_->below(28)));
      } else {
        edit(*type.mutable_shape()->mutable_dim(), *dice_,
             [&](auto& dimension) { dimension.set_dim_value(anyInteger(*dice_)); });
      }
    });
  }

  void visit(onnx::AttributeProto& attribute) {
    if (attribute.has_g()) {
      visit(*attribute.mutable_g());
    } else if (attribute.type() == onnx::AttributeProto::INTS) {
      visit(*attribute.mutable_ints());
    } else if (attribute.type() == onnx::AttributeProto::INT) {
      changes_.insert(changes_.end(), 2,
                      [this, &attribute] { attribute.set_i(anyInteger(*dice_)); });
    } else if (!attribute.s().empty()) {
      changes_.insert(changes_.end(), 4, [this, &attribute] {
        attribute.mutable_s()->replace(dice_->below(attribute.s().size()), dice_->below(2),
                                       dice_->below(2), dice_->pick(std::string_view("ijk.,->")));
      });
    }
  }

  void setOperator(onnx::NodeProto& node) const {
    static const std::vector<std::string_view> known = model::operators::knownOperators();
    const std::string op(dice_->oneIn(16) ? std::string_view(dice_->pick(operators_))
                                          : dice_->pick(known));
    const std::size_t dot = op.rfind('.');
    node.set_domain(dot == std::string::npos ? "" : op.substr(0, dot));
    node.set_op_type(op.substr(dot + 1));
  }

  void addAttribute(onnx::NodeProto& node) const {
    constexpr std::array kNumbers{"allowzero", "axis",   "batch_dims",   "end",         "fmod",
                                  "group",     "k",      "keepdims",     "num_outputs", "start",
                                  "to",        "transB", "training_mode"};
    constexpr std::array kLists{"axes", "ends",  "output_padding", "pads",
                                "perm", "split", "starts"};
    onnx::AttributeProto& attribute = *node.add_attribute();
    const bool isList = dice_->oneIn(3);
    attribute.set_name(isList ? dice_->pick(kLists) : dice_->pick(kNumbers));
    attribute.set_type(isList ? onnx::AttributeProto::INTS : onnx::AttributeProto::INT);
    attribute.set_i(anyInteger(*dice_));
    attribute.add_ints(attribute.i());
  }

  void visit(RepeatedPtrField<onnx::NodeProto>& nodes) {
    for (onnx::NodeProto& node : nodes) {
      visitNames(*node.mutable_input());
      visitNames(*node.mutable_output());
      changes_.insert(changes_.end(), 2, [this, &node] { setOperator(node); });
      changes_.emplace_back([this, &node] { addAttribute(node); });
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        visit(attribute);
      }
    }
    changes_.emplace_back([this, &nodes] {
      onnx::NodeProto& node = *nodes.Add();
      setOperator(node);
      node.add_output("n" + std::to_string(names_.size()));
      for (std::size_t inputs = 1 + dice_->below(3); inputs != 0; --inputs) {
        node.add_input(dice_->pick(names_));
      }
    });
  }

  void visit(onnx::GraphProto& graph) {
    for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
      visit(input, 4);
    }
    for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
      visit(output, 1);
    }
    for (onnx::TensorProto& weight : *graph.mutable_initializer()) {
      visit(weight);
    }
    visit(*graph.mutable_node());
  }

  Dice* dice_;
  std::vector<std::function<void()>> changes_;
  Texts names_{"", "fresh"};
  Texts operators_{"a.Unknown", "Constant", "If", "Loop"};
};

/// Adds the first node of `other` to `graph`, where it reads an output in place of one input.
void graft(onnx::GraphProto& graph, onnx::GraphProto other, Dice& dice) {
  const std::string suffix = std::to_string(graph.node_size());
  for (onnx::ValueInfoProto& input : *other.mutable_input()) {
    input.mutable_name()->append(suffix);
    *graph.add_input() = input;
  }
  for (onnx::TensorProto& weight : *other.mutable_initializer()) {
    weight.mutable_name()->append(suffix);
    *graph.add_initializer() = weight;
  }
  onnx::NodeProto& node = *graph.add_node() = other.node(0);
  for (auto* names : {node.mutable_input(), node.mutable_output()}) {
    for (std::string& name : *names) {
      name += suffix;
    }
  }
  if (!graph.output().empty()) {
    edit(*node.mutable_input(), dice, [&](std::string& name) { name = graph.output(0).name(); });
    graph.mutable_output(0)->set_name(node.output(0));
  }
}

} // namespace

Mutator onnxMutator(const Texts& seeds) {
  return [seeds](std::string_view input, Dice& dice) {
    onnx::ModelProto model;
    if (!model.ParseFromString(std::string(input))) {
      return dice.pick(seeds);
    }
    if (onnx::ModelProto other; dice.oneIn(10) && other.ParseFromString(dice.pick(seeds))) {
      graft(*model.mutable_graph(), other.graph(), dice);
    } else {
      ModelChanges(model, dice).makeOne();
    }
    return model.SerializeAsString();
  };
}

} // namespace vcost::fuzz

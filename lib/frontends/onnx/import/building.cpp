// How the importer adds to the network, and rolls back a failed attempt at inlining.

#include "frontends/onnx/import/importer.hpp"
#include "frontends/onnx/operators.hpp"
#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "work/decompose.hpp"
#include "work/kinds/kinds.hpp"

#include <algorithm>

namespace vcost::model {

Importer::Mark Importer::mark() const {
  return {network_.nodes.size(), network_.tensors.size(), network_.warnings.size()};
}

std::span<Node> Importer::nodesSince(const Mark& mark) {
  return std::span(network_.nodes).subspan(mark.nodes);
}

void Importer::undo(const Mark& mark) {
  network_.nodes.resize(mark.nodes);
  network_.tensors.resize(mark.tensors);
  network_.warnings.resize(mark.warnings);
  sequences_.erase(sequences_.lower_bound(mark.tensors), sequences_.end());
  std::erase_if(weights_, [&](const auto& weight) { return weight.second >= mark.tensors; });
}

void Importer::warn(const std::string& warning) {
  constexpr std::size_t kMostWarnings = 100;
  std::vector<std::string>& warnings = network_.warnings;
  if (warnings.size() <= kMostWarnings && std::ranges::count(warnings, warning) == 0) {
    warnings.push_back(
        warnings.size() < kMostWarnings ? warning : "further warnings about the file are left out");
  }
}

Work Importer::workOf(const Node& node) const {
  const auto own = added_->find(node.op);
  const Operator rules = kinds::completed(own == added_->end() ? Operator() : own->second,
                                          operators::rulesOf(node.op));
  return workOfNode({&network_, &node}, rules);
}

void Importer::enclose(const Mark& mark, std::size_t count, Node loop, TensorIds next) {
  const std::span body = nodesSince(mark).first(count);
  std::ranges::move(body, std::back_inserter(loop.body));
  loop.body.push_back({.name = {}, .op = "yield", .inputs = std::move(next)});
  const auto first = network_.nodes.begin() + static_cast<std::ptrdiff_t>(mark.nodes);
  network_.nodes.insert(network_.nodes.erase(first, first + std::ssize(body)), std::move(loop));
}

bool Importer::isKnownBeforeRunning(const Node& node) const {
  if (node.op.starts_with("Random") || node.op == "Bernoulli" || node.op == "Multinomial") {
    return false;
  }
  if (node.op == "CastLike" && !node.inputs.empty() && node.inputs.front()) {
    return tensor(node.input()).constant; // The second input gives only its type.
  }
  const bool needsOnlyShape =
      node.op == "Shape" || node.op == "Size" || node.op == "OptionalHasElement";
  return (needsOnlyShape || !node.inputs.empty()) &&
         std::ranges::all_of(node.inputs, [&](const std::optional<TensorId>& input) {
           return !input || tensor(*input).constant || (needsOnlyShape && tensor(*input).shape);
         });
}

void Importer::append(Node node) {
  budget_.addOperator(node, network_.tensors);
  network_.nodes.push_back(std::move(node));
}

TensorId Importer::addTensor(Tensor tensor) {
  network_.tensors.push_back(std::move(tensor));
  return network_.tensors.size() - 1;
}

TensorId Importer::addWithResult(Node node, Tensor result) {
  if (result.shape) {
    checkShapeLimits(*result.shape);
  }
  result.name = node.name;
  const TensorId id = addTensor(std::move(result));
  node.outputs = {id};
  append(std::move(node));
  return id;
}

std::vector<TensorId> Importer::addInferred(Node node, std::size_t results) {
  const Tensor blank{.name = node.name, .constant = isKnownBeforeRunning(node)};
  std::vector<TensorId> ids(results);
  std::ranges::generate(ids, [&] { return addTensor(blank); });
  node.outputs.assign(ids.begin(), ids.end());
  inferShapes(node, network_);
  append(std::move(node));
  return ids;
}

TensorId Importer::addAlias(Node node, TensorId source) {
  if (const std::vector<TensorId>* elements = sequence(source)) {
    return addSequence(std::move(node), *elements);
  }
  node.inputs = {source};
  return addWithResult(std::move(node), tensor(source));
}

TensorId Importer::addVarying(TensorId source, const std::string& name) {
  Tensor varying = tensor(source);
  if (!varying.constant && !shapes::hasElements(varying)) {
    return source;
  }
  varying.constant = false;
  varying.integers.reset();
  varying.reals.reset();
  return addWithResult({.name = name, .op = "Identity", .inputs = {source}}, std::move(varying));
}

TensorId Importer::addSequence(Node node, std::vector<TensorId> elements) {
  budget_.addSequence(elements.size());
  node.inputs.clear();
  const TensorId id = addWithResult(std::move(node), {.name = {}, .shape = Shape{0}});
  sequences_.emplace(id, std::move(elements));
  return id;
}

const std::vector<TensorId>* Importer::sequence(TensorId id) const {
  const auto found = sequences_.find(id);
  return found == sequences_.end() ? nullptr : &found->second;
}

} // namespace vcost::model

// A list of tensors is followed as the file is read, so that what takes from it reads the tensors.

#include "frontends/onnx/import/inlining.hpp"
#include "frontends/onnx/shapes/infer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

using Elements = std::vector<TensorId>;

constexpr std::int64_t kLongestSplit = 1 << 14;

Elements elementsAt(const Inlining& at) {
  const Elements* elements = at.importer.sequence(at.input(0));
  if (elements == nullptr) {
    throw shapes::Undetermined{whyNoElements(at.inputs().input(0))};
  }
  return *elements;
}

/// The position that an input gives, of which there are `choices`; by default the last.
std::ptrdiff_t positionIn(const Inlining& at, std::size_t input, const Elements& elements,
                          std::int64_t choices) {
  const std::int64_t given = at.inputs().has(input) ? at.inputs().scalar(input) : choices - 1;
  const std::int64_t position = given < 0 ? given + std::ssize(elements) : given;
  if (position < 0 || position >= choices) {
    rejectNode(fmt::format("the position {} is outside a list of {}", given, elements.size()));
  }
  return position;
}

TensorId makeList(const Inlining& at) {
  Elements elements;
  for (std::size_t input = 0; input != at.node.inputs.size(); ++input) {
    elements.push_back(at.input(input));
  }
  return at.importer.addSequence(at.node, elements);
}

TensorId insertInList(const Inlining& at) {
  Elements elements = elementsAt(at);
  elements.insert(elements.begin() + positionIn(at, 2, elements, std::ssize(elements) + 1),
                  at.input(1));
  return at.importer.addSequence(at.node, elements);
}

TensorId eraseFromList(const Inlining& at) {
  Elements elements = elementsAt(at);
  elements.erase(elements.begin() + positionIn(at, 1, elements, std::ssize(elements)));
  return at.importer.addSequence(at.node, elements);
}

/// If the position is not known, one tensor stands for others of its shape.
TensorId takeFromList(const Inlining& at) {
  const Elements elements = elementsAt(at);
  const bool areAlike = !elements.empty() && std::ranges::all_of(elements, [&](TensorId id) {
    return at.importer.tensor(id).shape == at.importer.tensor(elements.front()).shape;
  });
  if (areAlike && !at.inputs().input(1).integers) {
    return at.importer.addAlias(at.node,
                                at.importer.addVarying(elements.front(), at.node.name + "/any"));
  }
  return at.importer.addAlias(
      at.node, *(elements.begin() + positionIn(at, 1, elements, std::ssize(elements))));
}

TensorId lengthOfList(const Inlining& at) {
  return at.importer.addWithResult(at.node,
                                   scalarOf({}, shapes::Int64, std::ssize(elementsAt(at))));
}

TensorId joinList(const Inlining& at) {
  const Elements elements = elementsAt(at);
  Node node = at.node;
  node.inputs.assign(elements.begin(), elements.end());
  return at.importer.addInferred(node).front();
}

shapes::Dims partSizes(const Inlining& at) {
  const shapes::Inputs op = at.inputs();
  if (op.has(1) && !op.shape(1).empty()) {
    return op.integers(1);
  }
  const shapes::Dims shape = op.shape(0);
  const std::int64_t each = op.has(1) ? op.scalar(1) : 1;
  requireOfNode(each > 0, "the size of a part must be at least 1");
  shapes::Dims sizes;
  for (std::int64_t left = shape[dimensionOf(at.node.integer("axis", 0), shape.size())]; left > 0;
       left -= each) {
    if (std::ssize(sizes) == kLongestSplit) {
      throw shapes::Undetermined{
          fmt::format("{} makes more than {} parts", at.label(), kLongestSplit)};
    }
    sizes.push_back(std::min(each, left));
  }
  return sizes;
}

TensorId splitToList(const Inlining& at) {
  const shapes::Dims sizes = partSizes(at);
  Node node = at.node;
  node.attributes["split"] = sizes;
  if (at.inputs().has(1)) {
    node.attributes.erase("keepdims");
    node.inputs.resize(1);
  }
  return at.importer.addSequence(
      {.name = node.name + "/list", .op = "SequenceConstruct", .opset = node.opset},
      sizes.empty() ? Elements() : at.importer.addInferred(node, sizes.size()));
}

} // namespace

std::optional<TensorId> inlineSequence(const Inlining& at) {
  static const std::map<std::string_view, TensorId (*)(const Inlining&)> kOperators{
      {"ConcatFromSequence", joinList}, {"SequenceAt", takeFromList},
      {"SequenceConstruct", makeList},  {"SequenceEmpty", makeList},
      {"SequenceErase", eraseFromList}, {"SequenceInsert", insertInList},
      {"SequenceLength", lengthOfList}, {"SplitToSequence", splitToList},
  };
  const std::string& op = at.node.op;
  if (const auto found = kOperators.find(op); found != kOperators.end()) {
    return found->second(at);
  }
  const bool passesOn = op == "Identity" || op == "Optional" || op == "OptionalGetElement";
  if (passesOn && at.inputs().has(0) && at.importer.sequence(at.input(0)) != nullptr) {
    return at.importer.addAlias(at.node, at.input(0));
  }
  return std::nullopt;
}

} // namespace vcost::model

#include "frontends/onnx/import/turns.hpp"

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::model {
namespace {

using shapes::Dims;
using shapes::Undetermined;

void requireFewTurns(Count turns) {
  if (turns > kMostTurns) {
    throw Error(
        ErrorCode::Limit,
        fmt::format("it takes more than {} turns, with those of the loops in it", kMostTurns));
  }
}

/// Of any one node.
Count mostTurnsIn(std::span<const Node> nodes) {
  Count most = 1;
  for (const Node& node : nodes) {
    most = node.op == "loop" ? max(most, node.integer("count", 1) * mostTurnsIn(node.body)) : most;
  }
  return most;
}

/// The first tensor since `mark` whose shape is not known, or null.
const Tensor* firstShapeless(const Importer& importer, const Importer::Mark& mark) {
  const auto fresh = std::span(importer.network().tensors).subspan(mark.tensors);
  const auto found =
      std::ranges::find_if(fresh, [](const Tensor& tensor) { return !tensor.shape; });
  return found == fresh.end() ? nullptr : &*found;
}

Node stackingNode(const Inlining& at, std::size_t index, TensorIds parts, std::int64_t axis) {
  return {.name = fmt::format("{}/stack_{}", at.node.name, index),
          .op = "ConcatFromSequence",
          .opset = at.node.opset,
          .inputs = std::move(parts),
          .attributes = {{"axis", axis}, {"new_axis", 1}}};
}

TensorId stackRepeated(const Inlining& at, std::size_t index, TensorId part, std::int64_t turns) {
  const Dims axes = at.node.integers("scan_output_axes");
  const std::int64_t axis = index < axes.size() ? axes[index] : 0;
  Tensor stack = at.importer.tensor(part);
  stack.integers.reset();
  stack.reals.reset();
  if (stack.shape) {
    const std::size_t before = shapes::axisIn(axis, stack.shape->size() + 1);
    stack.shape->insert(stack.shape->begin() + static_cast<std::ptrdiff_t>(before),
                        static_cast<std::uint64_t>(turns));
  }
  return at.importer.addWithResult(stackingNode(at, index, {part}, axis), stack);
}

bool isSteady(const Importer& importer, TensorId before, TensorId after) {
  const auto* list = importer.sequence(before);
  const auto* next = importer.sequence(after);
  if (list != nullptr || next != nullptr) {
    return list != nullptr && next != nullptr && *list == *next;
  }
  return importer.tensor(after).shape &&
         importer.tensor(after).shape == importer.tensor(before).shape;
}

/// Each turn by itself.
Turn unroll(const Inlining& at, const AddTurn& addTurn, const TensorIds& initial,
            std::int64_t turns) {
  Importer& importer = at.importer;
  const Importer::Mark start = importer.mark();
  Turn last{.carried = initial};
  std::vector<TensorIds> parts;
  for (std::int64_t number = 0; number != turns; ++number) {
    if (turns > kMostTurnsUnrolled || importer.nodesSince(start).size() > kMostNodesUnrolled) {
      throw Undetermined{
          fmt::format("the turns of {} differ, and come to more than {} turns or {} nodes",
                      at.label(), kMostTurnsUnrolled, kMostNodesUnrolled)};
    }
    const Importer::Mark turnStart = importer.mark();
    last = addNumberedTurn(at, addTurn, number, last.carried);
    if (const Tensor* shapeless = firstShapeless(importer, turnStart)) {
      throw Undetermined{shapeless->whyUnknown};
    }
    parts.resize(last.collected.size());
    for (std::size_t index = 0; index != parts.size(); ++index) {
      parts[index].push_back(last.collected[index]);
    }
  }
  for (std::size_t index = 0; index != parts.size(); ++index) {
    last.collected[index] = importer.addInferred(stackingNode(at, index, parts[index], 0)).front();
  }
  return last;
}

/// Such a loop is worth unrolling for its values, which shapes may follow from.
bool readsOnlyKnownValues(const Inlining& at) {
  const auto isKnown = [&](std::optional<TensorId> id) {
    return !id || shapes::hasElements(at.importer.tensor(*id));
  };
  return std::ranges::all_of(at.node.inputs, isKnown) &&
         std::ranges::all_of(at.stored.captures, [&](std::string_view name) {
           return isKnown(at.scope.valueOf(name));
         });
}

} // namespace

TensorIds slice(const TensorIds& ids, std::size_t first, std::size_t last) {
  shapes::require(first <= last && last <= ids.size(),
                  "its inputs and its body's outputs do not match");
  const auto part = std::span(ids).subspan(first, last - first);
  return {part.begin(), part.end()};
}

Turn turnFrom(const TensorIds& results, std::size_t skipped, std::size_t carried) {
  return {.carried = slice(results, skipped, skipped + carried),
          .collected = slice(results, skipped + carried, results.size())};
}

Tensor scalarOf(const std::string& name, std::int64_t onnxType, std::optional<std::int64_t> value) {
  Tensor scalar{.name = name, .shape = Shape(), .constant = value.has_value()};
  setElementType(scalar, onnxType);
  if (value) {
    scalar.integers = Dims{*value};
  }
  return scalar;
}

TensorIds resultsOf(Turn turn) {
  turn.carried.insert(turn.carried.end(), turn.collected.begin(), turn.collected.end());
  return std::move(turn.carried);
}

std::optional<Turn> repeat(const Inlining& at, const AddTurn& addTurn, const TensorIds& initial,
                           std::int64_t turns) {
  requireFewTurns(turns);
  Importer& importer = at.importer;
  Node loop{.name = {}, .op = "loop", .attributes = {{"count", turns}}};
  TensorIds carried;
  for (const std::optional<TensorId> id : initial) {
    shapes::require(id.has_value(), "a value to carry is missing");
    // A list must stay as it is, so the loop has no need to carry it.
    if (carried.push_back(id); importer.sequence(id.value_or(0)) == nullptr) {
      const Tensor& first = importer.tensor(id.value_or(0));
      carried.back() = importer.addTensor({.name = first.name,
                                           .element = first.element,
                                           .shape = first.shape,
                                           .isUnsigned = first.isUnsigned,
                                           .whyUnknown = first.shape ? "" : first.whyUnknown});
      loop.inputs.push_back(id);
      loop.outputs.push_back(carried.back());
    }
  }
  const Importer::Mark start = importer.mark();
  Turn turn =
      addTurn(importer.addTensor(scalarOf(at.node.name + "/turn", shapes::Int64, std::nullopt)),
              carried, at.node.name);
  TensorIds next;
  for (std::size_t index = 0; index != carried.size(); ++index) {
    if (turns != 0 &&
        !isSteady(importer, carried[index].value_or(0), turn.carried[index].value_or(0))) {
      return std::nullopt;
    }
    if (carried[index] != initial[index]) {
      next.push_back(turn.carried[index]);
    }
  }
  requireFewTurns(turns * mostTurnsIn(importer.nodesSince(start)));
  importer.enclose(start, importer.nodesSince(start).size(), std::move(loop), std::move(next));
  for (std::size_t index = 0; index != turn.collected.size(); ++index) {
    turn.collected[index] = stackRepeated(at, index, turn.collected[index].value_or(0), turns);
  }
  turn.carried = turns == 0 ? initial : turn.carried;
  return turn;
}

Turn addNumberedTurn(const Inlining& at, const AddTurn& addTurn, std::int64_t number,
                     const TensorIds& carried) {
  const std::string name = fmt::format("{}/{}", at.node.name, number);
  return addTurn(at.importer.addTensor(scalarOf(name, shapes::Int64, number)), carried, name);
}

Turn repeatOrUnroll(const Inlining& at, const AddTurn& addTurn, const TensorIds& initial,
                    std::int64_t turns) {
  const Importer::Mark start = at.importer.mark();
  const std::optional<Turn> repeated = repeat(at, addTurn, initial, turns);
  if (repeated && (turns == 0 ||
                   (!readsOnlyKnownValues(at) && firstShapeless(at.importer, start) == nullptr))) {
    return *repeated;
  }
  at.importer.undo(start);
  try {
    return unroll(at, addTurn, initial, turns);
  } catch (const Undetermined&) {
    at.importer.undo(start);
    const std::optional<Turn> partly = repeat(at, addTurn, initial, turns);
    if (!partly) {
      throw;
    }
    return *partly;
  }
}

} // namespace vcost::model

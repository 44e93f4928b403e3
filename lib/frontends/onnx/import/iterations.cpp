#include "frontends/onnx/import/iterations.hpp"

#include "frontends/onnx/shapes/folding.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::model {
namespace {

using shapes::Dims;
using shapes::Undetermined;

void checkTripCount(Count count) {
  if (count > kLongestLoop) {
    throw Error(ErrorCode::Limit,
                fmt::format("it takes more than {} iterations, with those of the loops in it",
                            kLongestLoop));
  }
}

/// How often the innermost of these nodes runs.
Count mostRunsIn(std::span<const Node> nodes) {
  Count most = 1;
  for (const Node& node : nodes) {
    most = node.op == "loop" ? max(most, node.integer("count", 1) * mostRunsIn(node.body)) : most;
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

TensorId stackRepeated(const Inlining& at, std::size_t index, TensorId part, std::int64_t count) {
  const Dims axes = at.node.integers("scan_output_axes");
  const std::int64_t axis = index < axes.size() ? axes[index] : 0;
  Tensor stack = at.importer.tensor(part);
  stack.integers.reset();
  stack.reals.reset();
  if (stack.shape) {
    const std::size_t before = dimensionOf(axis, stack.shape->size() + 1);
    stack.shape->insert(stack.shape->begin() + static_cast<std::ptrdiff_t>(before),
                        static_cast<std::uint64_t>(count));
  }
  return at.importer.addWithResult(stackingNode(at, index, {part}, axis), stack);
}

bool keepsShape(const Importer& importer, TensorId before, TensorId after) {
  const auto* list = importer.sequence(before);
  const auto* next = importer.sequence(after);
  if (list != nullptr || next != nullptr) {
    return list != nullptr && next != nullptr && *list == *next;
  }
  return importer.tensor(after).shape &&
         importer.tensor(after).shape == importer.tensor(before).shape;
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
  requireOfNode(first <= last && last <= ids.size(),
                "its inputs and its body's outputs do not match");
  const auto part = std::span(ids).subspan(first, last - first);
  return {part.begin(), part.end()};
}

Iteration iterationFrom(const TensorIds& results, std::size_t skipped, std::size_t carried) {
  return {.carried = slice(results, skipped, skipped + carried),
          .scanOutputs = slice(results, skipped + carried, results.size())};
}

TensorIds resultsOf(Iteration iteration) {
  iteration.carried.insert(iteration.carried.end(), iteration.scanOutputs.begin(),
                           iteration.scanOutputs.end());
  return std::move(iteration.carried);
}

std::optional<Iteration> LoopBody::repeat(const TensorIds& initial, std::int64_t count) const {
  checkTripCount(count);
  Importer& importer = at.importer;
  Node loop{.name = {}, .op = "loop", .attributes = {{"count", count}}};
  TensorIds carried;
  for (const std::optional<TensorId> id : initial) {
    requireOfNode(id.has_value(), "a value to carry is missing");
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
  Iteration once =
      add(importer.addTensor(scalarOf(at.node.name + "/iteration", shapes::Int64, std::nullopt)),
          carried, at.node.name);
  TensorIds next;
  for (std::size_t index = 0; index != carried.size(); ++index) {
    if (count != 0 &&
        !keepsShape(importer, carried[index].value_or(0), once.carried[index].value_or(0))) {
      return std::nullopt;
    }
    if (carried[index] != initial[index]) {
      next.push_back(once.carried[index]);
    }
  }
  checkTripCount(count * mostRunsIn(importer.nodesSince(start)));
  importer.enclose(start, importer.nodesSince(start).size(), std::move(loop), std::move(next));
  for (std::size_t index = 0; index != once.scanOutputs.size(); ++index) {
    once.scanOutputs[index] = stackRepeated(at, index, once.scanOutputs[index].value_or(0), count);
  }
  once.carried = count == 0 ? initial : once.carried;
  return once;
}

Iteration LoopBody::addNumbered(std::int64_t number, const TensorIds& carried) const {
  const std::string name = fmt::format("{}/{}", at.node.name, number);
  return add(at.importer.addTensor(scalarOf(name, shapes::Int64, number)), carried, name);
}

Iteration LoopBody::unroll(const TensorIds& initial, std::int64_t count) const {
  Importer& importer = at.importer;
  const Importer::Mark start = importer.mark();
  Iteration last{.carried = initial};
  std::vector<TensorIds> parts;
  for (std::int64_t number = 0; number != count; ++number) {
    if (count > kLongestUnrolled || importer.nodesSince(start).size() > kMostNodesUnrolled) {
      throw Undetermined{fmt::format(
          "the iterations of {} differ, and come to more than {} iterations or {} nodes",
          at.label(), kLongestUnrolled, kMostNodesUnrolled)};
    }
    const Importer::Mark iterationStart = importer.mark();
    last = addNumbered(number, last.carried);
    if (const Tensor* shapeless = firstShapeless(importer, iterationStart)) {
      throw Undetermined{shapeless->whyUnknown};
    }
    parts.resize(last.scanOutputs.size());
    for (std::size_t index = 0; index != parts.size(); ++index) {
      parts[index].push_back(last.scanOutputs[index]);
    }
  }
  for (std::size_t index = 0; index != parts.size(); ++index) {
    last.scanOutputs[index] =
        importer.addInferred(stackingNode(at, index, parts[index], 0)).front();
  }
  return last;
}

Iteration LoopBody::repeatOrUnroll(const TensorIds& initial, std::int64_t count) const {
  const Importer::Mark start = at.importer.mark();
  const std::optional<Iteration> repeated = repeat(initial, count);
  if (repeated && (count == 0 ||
                   (!readsOnlyKnownValues(at) && firstShapeless(at.importer, start) == nullptr))) {
    return *repeated;
  }
  at.importer.undo(start);
  try {
    return unroll(initial, count);
  } catch (const Undetermined&) {
    at.importer.undo(start);
    const std::optional<Iteration> partly = repeat(initial, count);
    if (!partly) {
      throw;
    }
    return *partly;
  }
}

} // namespace vcost::model

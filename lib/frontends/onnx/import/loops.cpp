// A Loop runs until its count is reached or its condition fails.

#include "frontends/onnx/import/iterations.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

using shapes::Undetermined;

/// The iterations of a loop that starts, found by following its condition. Nothing if the data
/// decides, or there are too many to follow. It leaves the network as it was.
std::optional<std::int64_t> countIterations(const LoopBody& loop, const TensorIds& initial,
                                            std::optional<std::int64_t> most) {
  Importer& importer = loop.at.importer;
  const Importer::Mark start = importer.mark();
  const std::optional<Iteration> any = loop.repeat(initial, 1);
  importer.undo(start);
  if (any && any->continues == true) {
    return most.value_or(kLongestLoop + 1);
  }
  Iteration last{.carried = initial};
  std::int64_t done = 0;
  while (last.continues == true && done != most && done != kLongestUnrolled &&
         importer.nodesSince(start).size() <= kMostNodesUnrolled) {
    last = loop.addNumbered(done++, last.carried);
  }
  importer.undo(start);
  return last.continues == false || done == most ? std::optional(done) : std::nullopt;
}

/// Nothing if only the condition ends the loop.
std::optional<std::int64_t> maxTripCountOf(const Inlining& at, std::optional<bool> starts) {
  if (starts == false) {
    return 0;
  }
  if (!at.inputs().has(0)) {
    return at.inputs().has(1) ? std::nullopt : std::optional(kLongestLoop + 1);
  }
  const std::int64_t iterations = std::max<std::int64_t>(at.inputs().scalar(0), 0);
  return at.inputs().has(1) && iterations > kLongestLoop ? std::nullopt : std::optional(iterations);
}

} // namespace

TensorIds inlineLoop(const Inlining& at) {
  const onnx::GraphProto& body = at.graph("body");
  const bool hasCondition = at.inputs().has(1);
  const std::optional<bool> starts = hasCondition ? truthOf(at.inputs().input(1)) : true;
  const std::optional<std::int64_t> most = maxTripCountOf(at, starts);
  if (!most && !starts) {
    throw at.inputs().unknownElements(1);
  }
  const auto add = [&](TensorId number, const TensorIds& carried, const std::string& name) {
    TensorIds arguments{number,
                        at.importer.addTensor(scalarOf(name + "/condition", shapes::Boolean, 1))};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    const TensorIds results = at.importer.addBody(body, arguments, name, at.scope);
    Iteration iteration = iterationFrom(results, 1, carried.size());
    iteration.continues =
        hasCondition ? truthOf(at.importer.tensor(results.front().value_or(0))) : true;
    return iteration;
  };
  const LoopBody loop{at, add};
  const std::size_t inputs = at.node.inputs.size();
  const TensorIds initial = slice(at.node.inputs, std::min<std::size_t>(2, inputs), inputs);
  const std::optional<std::int64_t> counted =
      hasCondition && starts == true ? countIterations(loop, initial, most) : std::nullopt;
  if (!counted && !most) {
    throw Undetermined{
        fmt::format("the data decides when {} ends, or it takes more than {} iterations",
                    at.label(), kLongestUnrolled)};
  }
  const std::int64_t iterations = counted.value_or(most.value_or(0));
  if (hasCondition && !counted && iterations != 0) {
    at.importer.warn(fmt::format(
        "{} is costed for all its {} iterations, though its condition may end it sooner",
        at.label(), iterations));
  }
  return resultsOf(loop.repeatOrUnroll(initial, iterations));
}

} // namespace vcost::model

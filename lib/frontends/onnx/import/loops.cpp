// A Loop takes turns until its count is reached or its condition fails.

#include "frontends/onnx/import/turns.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

using shapes::Undetermined;

/// The turns of a loop that starts, found by following its condition. Nothing if the data decides,
/// or there are too many to follow. It leaves the network as it was.
std::optional<std::int64_t> countTurns(const Inlining& at, const AddTurn& addTurn,
                                       const TensorIds& initial, std::optional<std::int64_t> most) {
  const Importer::Mark start = at.importer.mark();
  const bool neverStops =
      repeat(at, addTurn, initial, 1).value_or(Turn{.goesOn = std::nullopt}).goesOn == true;
  at.importer.undo(start);
  if (neverStops) {
    return most.value_or(kMostTurns + 1);
  }
  Turn last{.carried = initial};
  std::int64_t done = 0;
  while (last.goesOn == true && done != most && done != kMostTurnsUnrolled &&
         at.importer.nodesSince(start).size() <= kMostNodesUnrolled) {
    last = addNumberedTurn(at, addTurn, done++, last.carried);
  }
  at.importer.undo(start);
  return last.goesOn == false || done == most ? std::optional(done) : std::nullopt;
}

/// Nothing if only the condition ends the loop.
std::optional<std::int64_t> mostTurnsOf(const Inlining& at, std::optional<bool> starts) {
  if (starts == false) {
    return 0;
  }
  if (!at.inputs().has(0)) {
    return at.inputs().has(1) ? std::nullopt : std::optional(kMostTurns + 1);
  }
  const std::int64_t turns = std::max<std::int64_t>(at.inputs().scalar(0), 0);
  return at.inputs().has(1) && turns > kMostTurns ? std::nullopt : std::optional(turns);
}

} // namespace

TensorIds inlineLoop(const Inlining& at) {
  const onnx::GraphProto& body = at.graph("body");
  const bool hasCondition = at.inputs().has(1);
  const std::optional<bool> starts = hasCondition ? truthOf(at.inputs().input(1)) : true;
  const std::optional<std::int64_t> most = mostTurnsOf(at, starts);
  if (!most && !starts) {
    throw at.inputs().lacking(1);
  }
  const AddTurn addTurn = [&](TensorId number, const TensorIds& carried, const std::string& name) {
    TensorIds arguments{number,
                        at.importer.addTensor(scalarOf(name + "/goes_on", shapes::Boolean, 1))};
    arguments.insert(arguments.end(), carried.begin(), carried.end());
    const TensorIds results = at.importer.addBody(body, arguments, name, at.scope);
    Turn turn = turnFrom(results, 1, carried.size());
    turn.goesOn = hasCondition ? truthOf(at.importer.tensor(results.front().value_or(0))) : true;
    return turn;
  };
  const std::size_t inputs = at.node.inputs.size();
  const TensorIds initial = slice(at.node.inputs, std::min<std::size_t>(2, inputs), inputs);
  const std::optional<std::int64_t> counted =
      hasCondition && starts == true ? countTurns(at, addTurn, initial, most) : std::nullopt;
  if (!counted && !most) {
    throw Undetermined{fmt::format("the data decides when {} ends, or it takes more than {} turns",
                                   at.label(), kMostTurnsUnrolled)};
  }
  const std::int64_t turns = counted.value_or(most.value_or(0));
  if (hasCondition && !counted && turns != 0) {
    at.importer.warn(
        fmt::format("{} is costed for all its {} turns, though its condition may end it sooner",
                    at.label(), turns));
  }
  return resultsOf(repeatOrUnroll(at, addTurn, initial, turns));
}

} // namespace vcost::model

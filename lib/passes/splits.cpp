#include "passes/splits.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "work/kinds/kinds.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

/// The dimension of `to` that takes over a split of `from`, among those that hold the same
/// elements as it does. Features come last in a merged dimension, and heads first in a divided one.
std::optional<Split> acrossReshape(const Shape& from, const Shape& to, const Split& split,
                                   const std::optional<Split>& wanted) {
  const auto before = [](const Shape& shape, std::size_t dim) {
    return volumeOf(std::span(shape).first(dim));
  };
  const Count start = before(from, split.dimension);
  const Count end = before(from, split.dimension + 1);
  std::vector<Split> choices;
  for (std::size_t dim = 0; dim != to.size() && from[split.dimension] % split.ways == 0; ++dim) {
    if (before(to, dim) < end && before(to, dim + 1) > start && to[dim] % split.ways == 0) {
      choices.push_back({dim, split.ways});
    }
  }
  if (wanted && std::ranges::count(choices, *wanted) != 0) {
    return wanted;
  }
  if (!choices.empty()) {
    return choices.front();
  }
  // Its length alone may carry over, if a product has only reordered the columns.
  const bool keepsLength =
      split.dimension + 1 == from.size() && !to.empty() && to.back() == from.back();
  return keepsLength ? std::optional(Split{to.size() - 1, split.ways}) : std::nullopt;
}

/// Along a merged dimension, the split belongs to the last of its parts that can take it.
std::optional<Split> backAcrossReshape(const Shape& result, const Shape& operand,
                                       const Split& split) {
  std::optional<Split> last;
  for (std::size_t dim = 0; dim != operand.size(); ++dim) {
    const Split tried{dim, split.ways};
    last = acrossReshape(result, operand, split, tried) == tried ? tried : last;
  }
  return last;
}

char letterAt(const std::vector<std::string>& tensors, std::size_t index, std::size_t dimension) {
  return index < tensors.size() && dimension < tensors[index].size() ? tensors[index][dimension]
                                                                     : '.';
}

/// Refuses a module's faulty rule, which would otherwise leave its operator silently unsplit.
void checkLetters(const Indices& indices, const Site& site) {
  bool hasPreferred = indices.preferred == 0;
  const auto check = [&](const std::vector<std::string>& all, const TensorIds& ids) {
    for (std::size_t index = 0; index != std::min(all.size(), ids.size()); ++index) {
      const std::string& letters = all[index];
      hasPreferred = hasPreferred || letters.find(indices.preferred) != std::string::npos;
      if (const std::optional<TensorId> id = ids[index];
          id && !letters.empty() && letters.size() != site.network->tensor(*id).extents().size()) {
        rejectNode("its sharding rule gives " + inQuotes(letters) + " to a tensor of " +
                   listText(site.network->tensor(*id).extents()));
      }
    }
  };
  try {
    check(indices.inputs, site.node->inputs);
    check(indices.outputs, site.node->outputs);
    requireOfNode(hasPreferred, "its sharding rule prefers a letter that no tensor has");
  } catch (const Error& error) {
    throw error.within("node " + inQuotes(site.node->name));
  }
}

} // namespace

SplitRule::SplitRule(const Rewriter& graph, const Operation& operation)
    : graph_(&graph), operation_(&operation) {
  if (operation.rules != nullptr && operation.rules->shard && hasShapes(graph.site(operation))) {
    indices_ = operation.rules->shard(graph.site(operation));
    if (kinds::find(operation.op) == nullptr) {
      checkLetters(indices_, graph.site(operation));
    }
  }
}

Placement SplitRule::whole() const {
  return {Splits(operation_->inputs.size()), Splits(operation_->outputs.size())};
}

std::optional<Placement> SplitRule::fromInput(std::size_t index, const Split& split,
                                              const std::optional<Split>& wanted) const {
  if (!operation_->is("reshape")) {
    return along(letterAt(indices_.inputs, index, split.dimension), split.ways);
  }
  const auto result = acrossReshape(graph_->shapeOf(operation_->input()),
                                    graph_->shapeOf(operation_->output()), split, wanted);
  return result ? std::optional(Placement{{split}, {result}}) : std::nullopt;
}

std::optional<Placement> SplitRule::fromOutput(const Split& split) const {
  if (!operation_->is("reshape")) {
    return along(letterAt(indices_.outputs, 0, split.dimension), split.ways);
  }
  const auto operand = backAcrossReshape(graph_->shapeOf(operation_->output()),
                                         graph_->shapeOf(operation_->input()), split);
  return operand ? std::optional(Placement{{operand}, {split}}) : std::nullopt;
}

std::optional<Placement> SplitRule::preferred(std::uint64_t ways) const {
  return hasPreference() ? along(indices_.preferred, ways) : std::nullopt;
}

std::optional<Placement> SplitRule::along(char letter, std::uint64_t ways) const {
  if (letter == '.') {
    return std::nullopt;
  }
  Placement placement = whole();
  Shape extents;
  bool isInResult = false;
  const auto place = [&](const std::vector<std::string>& letters, const TensorIds& ids,
                         Splits& splits) {
    for (std::size_t index = 0; index != std::min(letters.size(), ids.size()); ++index) {
      const std::size_t dim = letters[index].find(letter);
      if (dim == std::string::npos || !ids[index] || !(*graph_)[ids[index].value_or(0)].shape) {
        continue;
      }
      const Shape& shape = graph_->shapeOf(ids[index].value_or(0));
      isInResult = isInResult || &splits == &placement.outputs;
      if (dim < shape.size() && shape[dim] > 1) { // Otherwise it is broadcast.
        splits[index] = Split{dim, std::min(ways, shape[dim])};
        extents.push_back(shape[dim]);
      }
    }
  };
  place(indices_.inputs, operation_->inputs, placement.inputs);
  place(indices_.outputs, operation_->outputs, placement.outputs);
  if (extents.empty() || (isInResult && !placement.outputs.front())) {
    return std::nullopt;
  }
  // Equal extents can be padded alike, and the blocks of scales follow their values.
  const std::string_view op = operation_->op;
  const auto [least, most] = std::ranges::minmax(extents);
  const auto divides = [&](std::uint64_t extent) {
    return extent % ways == 0 || (op == "attention" && ways % extent == 0);
  };
  if (least != most && !op.ends_with("quantise") && op != "bitcast" &&
      !std::ranges::all_of(extents, divides)) {
    return std::nullopt;
  }
  placement.partials = isInResult ? 1 : std::min(ways, most);
  return placement;
}

} // namespace vcost::model::passes

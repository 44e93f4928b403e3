#include "passes/passes.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

/// Batch, heads, positions and the size of a head; some exports stack the keys on the values.
constexpr std::size_t kLeastCacheRank = 4;

bool mayBeCache(const WorkTensor& tensor) {
  return tensor.shape && tensor.shape->size() >= kLeastCacheRank && isFloating(tensor.element);
}

/// `past` is given the room of `present`, which becomes a view of it.
void growInPlace(WorkGraph& graph, DataId past, DataId present) {
  WorkTensor& kept = graph[graph.rootOf(past)];
  kept.isCache = true;
  kept.shape = graph[present].shape;
  graph[present].viewOf = graph.rootOf(past);
}

/// Whether some product reads the tensor, perhaps reordered, repeated or scaled.
bool isMultiplied(const DataFlow& flow, DataId tensor, unsigned hops) {
  return std::ranges::any_of(flow.readers(tensor), [&](const WorkStep* reader) {
    return macsOf(reader->operations) != 0 ||
           (hops != 0 && isOnly<work::Move, work::Map, work::Cast>(reader->operations) &&
            isMultiplied(flow, reader->writes.front(), hops - 1));
  });
}

/// An input with something joined on, which the network hands back and multiplies.
void tryJoin(WorkGraph& graph, const DataFlow& flow, WorkStep& join) {
  constexpr unsigned kMostHops = 4;
  if (join.reads.size() != 2) {
    return;
  }
  const DataId present = join.writes.front();
  if (flow.isInput(join.reads[0]) && !flow.isInput(join.reads[1]) && flow.isOutput(present) &&
      mayBeCache(graph[present]) && isMultiplied(flow, present, kMostHops)) {
    growInPlace(graph, join.reads[0], present);
    join.reads.erase(join.reads.begin());
    join.operations = {work::Move{graph.bytesRead(join.reads.front())}};
    join.role = Role::Append;
  }
}

/// An operator that takes the past, and gives the present after its own result.
void tryAttention(WorkGraph& graph, const DataFlow& flow, WorkStep& attention) {
  constexpr std::size_t kFirstPossiblePast = 1;
  auto past = attention.reads.begin() + kFirstPossiblePast;
  for (std::size_t index = 1; index < attention.writes.size(); ++index) {
    const DataId present = attention.writes[index];
    const auto extends = [&](DataId id) {
      const std::optional<Shape>& from = graph[id].shape;
      const std::optional<Shape>& to = graph[present].shape;
      return flow.isInput(id) && from && to && from->size() == to->size() &&
             from->back() == to->back() && from->at(1) == to->at(1);
    };
    if (!mayBeCache(graph[present])) {
      continue;
    }
    // The past comes last of the operands that look alike.
    const auto left = static_cast<std::ptrdiff_t>(
        std::min<std::size_t>(attention.writes.size(), 3) - std::min<std::size_t>(index, 2));
    while (std::count_if(past, attention.reads.end(), extends) > left) {
      ++past;
    }
    past = std::find_if(past, attention.reads.end(), extends);
    if (past != attention.reads.end()) {
      growInPlace(graph, *past++, present);
    }
  }
}

} // namespace

void keepCachesInPlace(WorkGraph& graph) {
  const DataFlow flow(graph);
  for (WorkStep& step : graph.steps) {
    if (step.role == Role::Join && !step.operations.empty()) {
      tryJoin(graph, flow, step);
    } else if (firstOf<work::Attention>(step.operations) != nullptr && !step.reads.empty()) {
      tryAttention(graph, flow, step);
    }
  }
}

} // namespace vcost::model::passes

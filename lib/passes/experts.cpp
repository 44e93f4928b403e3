#include "passes/matching.hpp"
#include "passes/passes.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

/// Adds what makes the rows, back to their dispatch. False if anything else does.
bool gather(const Rewriter& graph, TensorId rows, std::vector<Operation*>& members) {
  constexpr std::size_t kMostMembers = 32;
  Operation* maker = graph.producer(rows);
  if (graph[rows].constant || std::ranges::count(members, maker) != 0) {
    return true;
  }
  if (maker == nullptr || maker->parent != members.front()->parent ||
      members.size() == kMostMembers) {
    return false;
  }
  members.push_back(maker);
  if (maker->is("dispatch") || maker->is("expert_matmul")) {
    return maker->is("dispatch") || gather(graph, maker->input(), members);
  }
  return (maker->is(Trait::Elementwise) || maker->is("slice")) &&
         std::ranges::all_of(maker->inputs, [&](std::optional<TensorId> id) {
           return !id || gather(graph, *id, members);
         });
}

} // namespace

void fuseExperts(Rewriter& graph) {
  for (Operation* combine : graph.operations()) {
    if (!combine->is("combine") || (combine->parent != nullptr && combine->parent->is("kernel"))) {
      continue;
    }
    std::vector<Operation*> members{combine};
    const auto staysInside = [&](const Operation* member) {
      return member == combine ||
             (!graph.isOutput(member->output()) &&
              std::ranges::all_of(graph.consumers(member->output()), [&](const Operation* each) {
                return std::ranges::count(members, each) != 0;
              }));
    };
    if (!gather(graph, combine->input(), members) || !std::ranges::all_of(members, staysInside)) {
      continue;
    }
    if (Operation* route = graph.producer(combine->input(1));
        route != nullptr && route->is("route") && route->parent == combine->parent &&
        staysInside(route)) {
      members.push_back(route);
    }
    std::ranges::sort(members, {}, &Operation::position);
    graph.fuse(members);
  }
  graph.commit();
}

} // namespace vcost::model::passes

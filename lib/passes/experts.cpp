#include "passes/matching.hpp"
#include "passes/passes.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

/// Adds the producers of `rows`, back to their dispatch. False if one is no part of an expert.
bool addProducers(const Rewriter& graph, TensorId rows, std::vector<Operation*>& members) {
  constexpr std::size_t kMostMembers = 32;
  Operation* producer = graph.producer(rows);
  if (graph[rows].constant || std::ranges::count(members, producer) != 0) {
    return true;
  }
  if (producer == nullptr || producer->parent != members.front()->parent ||
      members.size() == kMostMembers) {
    return false;
  }
  members.push_back(producer);
  if (producer->is("dispatch") || producer->is("expert_matmul")) {
    return producer->is("dispatch") || addProducers(graph, producer->input(), members);
  }
  return (producer->is(Trait::Elementwise) || producer->is("slice")) &&
         std::ranges::all_of(producer->inputs, [&](std::optional<TensorId> id) {
           return !id || addProducers(graph, *id, members);
         });
}

} // namespace

void fuseExperts(Rewriter& graph) {
  for (Operation* combine : graph.operations()) {
    if (!combine->is("combine") || isInKernel(*combine)) {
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
    if (!addProducers(graph, combine->input(), members) ||
        !std::ranges::all_of(members, staysInside)) {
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

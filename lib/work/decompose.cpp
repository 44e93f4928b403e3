#include "work/decompose.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"
#include "work/steps.hpp"

namespace vcost::model {
namespace {

/// Has `made` take the place of the result `stated`, with its shape and type.
void adopt(Rewriter& graph, TensorId stated, TensorId made, TensorId firstNew) {
  const Tensor& wanted = graph[stated];
  requireShapes(graph[made].elements() == wanted.elements(),
                "its result and that of its decomposition", wanted.extents(), graph.shapeOf(made));
  const bool isShared = made < firstNew || graph.producer(made) == nullptr;
  if (graph[made].shape != wanted.shape ||
      (isShared && (graph[made].constant != wanted.constant))) {
    made = graph.reshape(made, wanted.extents());
  }
  if (made >= firstNew) {
    graph.edit(made).element = wanted.element;
    graph.edit(made).constant = wanted.constant;
  }
  graph.replaceUses(stated, made);
}

bool decompose(Rewriter& graph, Operation& operation) {
  const TensorId firstNew = graph.tensorCount();
  TensorIds results = operation.rules->decompose(graph.site(operation), graph.before(operation));
  if (results.empty()) {
    for (TensorId id = graph.tensorCount(); id-- != firstNew;) {
      if (Operation* unfinished = graph.producer(id)) {
        graph.erase(*unfinished);
      }
    }
    return false;
  }
  const TensorId first = results.front().value_or(0);
  results.resize(operation.outputs.size());
  for (std::size_t index = 0; index != results.size(); ++index) {
    const TensorId stated = operation.outputs[index].value_or(0);
    const bool isUsed = !graph.consumers(stated).empty() || graph.isOutput(stated);
    if (!operation.outputs[index] || !graph[stated].shape || !(results[index] || isUsed)) {
      continue;
    }
    // A further result, such as a normalisation's mean, comes as the first does.
    const TensorId made = results[index] ? results[index].value_or(0)
                                         : graph.apply("derived", {first},
                                                       {{"shape", listOf(graph.shapeOf(stated))}});
    adopt(graph, stated, made, firstNew);
  }
  graph.erase(operation);
  return true;
}

} // namespace

void decomposeAll(Rewriter& graph) {
  constexpr std::size_t kDeepestDecomposition = 16;
  bool isChanged = true;
  for (std::size_t depth = 0; std::exchange(isChanged, false); ++depth) {
    for (Operation* operation : graph.operations()) {
      const Operator* rules = operation->rules;
      if (rules == nullptr || !rules->decompose || rules->lowering ||
          !hasShapes(graph.site(*operation))) {
        continue;
      }
      try {
        requireOfNode(depth != kDeepestDecomposition, "its decomposition never ends");
        isChanged = decompose(graph, *operation) || isChanged;
      } catch (const Error& error) {
        throw error.within("node " +
                           inQuotes(operation->name.empty() ? operation->op : operation->name));
      }
    }
    graph.commit();
  }
}

Work workOfNode(const Site& site, const Operator& rules) {
  if (rules.lowering || !rules.decompose || !hasShapes(site)) {
    return workOf(site, &rules);
  }
  Network alone{.name = {}, .mesh = site.network->mesh};
  Node node = *site.node;
  for (TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (std::optional<TensorId>& id : *ids) {
      if (id) {
        alone.tensors.push_back(site.network->tensors.at(*id));
        id = alone.tensors.size() - 1;
      }
    }
  }
  Rewriter graph(alone, nullptr);
  graph.insert(std::move(node), &rules);
  graph.commit();
  decomposeAll(graph);
  Work all;
  for (const Operation* operation : graph.operations()) {
    const Work work = workOf(graph.site(*operation), operation->rules);
    if (work.empty()) {
      return {};
    }
    if (!graph[operation->output()].constant && !isOnly<work::View>(work)) {
      all = std::move(all) + work;
    }
  }
  return all.empty() ? Work{work::View{}} : all;
}

} // namespace vcost::model

#include "frontends/onnx/to_work.hpp"
#include "network/pricing.hpp"
#include "passes/passes.hpp"
#include "vcost/error.hpp"
#include "vcost/model.hpp"
#include "work/operations.hpp"
#include "work/site/operators.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

void checkCostOptions(const CostOptions& options) {
  if (options.type && !isFloating(*options.type)) {
    throw Error(ErrorCode::BadInput, "the type must be half, float or quarter", "type");
  }
  if (options.partialsType && options.partialsType != Type::Half &&
      options.partialsType != Type::Float) {
    throw Error(ErrorCode::BadInput, "the type of partials must be half or float", "partialsType");
  }
  if (options.type == Type::Float && options.partialsType == Type::Half) {
    throw Error(ErrorCode::BadInput, "the type float needs float partials", "partialsType");
  }
  const bool isProportion = options.memoryProportion > 0 && options.memoryProportion <= 1;
  if (!isProportion) {
    throw Error(ErrorCode::BadInput, "the memory proportion must be above 0 and at most 1",
                "memoryProportion");
  }
}

/// The type in which most multiply-accumulates are done.
Type mainTypeOf(const WorkGraph& graph, Type fallback) {
  std::map<Type, Count> macs{{fallback, 0}};
  for (const WorkStep& step : graph.steps) {
    forEachOperation(
        step.operations,
        [&](const work::Step& operation, Count times) {
          if (const auto* product = std::get_if<work::Product>(&operation)) {
            macs[product->type] += times * product->macs;
          }
        },
        step.runs);
  }
  return std::max_element(macs.begin(), macs.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

} // namespace

NetworkCost costOf(const Network& network, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  checkCostOptions(options);
  Lowerings chosen = options.lowerings;
  chosen.merge(operatorsIn(registry).lowerings);
  WorkGraph graph = toWork(network, standardLowerings(), chosen, options.type);
  passes::foldChannelAffines(graph);
  const auto machine = machineFor(registry, target, options);
  NetworkCost cost = price(graph, *machine, target);
  const auto limits = machine->limits(mainTypeOf(graph, options.type.value_or(Type::Float)));
  cost.peakFlopsPerSecond = limits.flopsPerSecond;
  cost.peakBytesPerSecond = limits.bytesPerSecond;
  cost.memory.capacity = limits.memoryBytes.value();
  return cost;
}

} // namespace vcost::model

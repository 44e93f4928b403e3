#include "machines/ipu/pricing/ipu_machine.hpp"

#include "machines/ipu/planner/partition_text.hpp"
#include "machines/ipu/pricing/layouts.hpp"
#include "machines/ipu/pricing/plans.hpp"
#include "machines/ipu/pricing/tile_program.hpp"
#include "machines/kernels/kernel.hpp"
#include "work/memory.hpp"
#include "work/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost::model {
namespace {

std::string planLine(const planner::PassPlan& pass) {
  return fmt::format("{} on {} {} ({})", pass.partition.vertex, pass.tiles,
                     pass.tiles == 1 ? "tile" : "tiles", partitionText(pass.partition));
}

/// An IPU has no kernel for attention. It regroups the operands by head, and makes each pass over
/// the scores by itself.
Work stepsOf(const work::Attention& a, bool readsMask) {
  using graph::CopyPattern;
  const Count eachHead = a.batch * a.headSize * sizeOf(a.type);
  const work::Move queries{eachHead * a.heads * a.queries, CopyPattern::Gather};
  const Count newKeys = eachHead * a.kvHeads * min(a.keys, a.queries);
  const Count scores = a.batch * a.heads * a.queries * a.keys;
  const Work plain = spelledOut(a);
  Work steps{queries, work::Move{newKeys, CopyPattern::Transpose},
             work::Move{newKeys, CopyPattern::Gather}, plain[0],
             work::Map{work::Op::Multiply, a.type, scores}};
  if (a.causal || readsMask) {
    steps.emplace_back(work::Map{work::Op::Add, a.type, scores, a.queries * a.keys, true});
  }
  steps.insert(steps.end(), {plain[1], plain[2], queries});
  return steps;
}

/// The scores of attention outlive each of its products.
Count scoreBytesOf(const Work& operations) {
  const auto* a = firstOf<work::Attention>(operations);
  return a == nullptr ? 0 : a->batch * a->heads * a->queries * a->keys * sizeOf(a->type);
}

/// A step in its graph.
struct Place {
  const WorkGraph* graph;
  const WorkStep* step;
  /// Whether its weights are on the tiles that multiply them, from an earlier turn of a repeat.
  bool hasWeightsInPlace = false;
};

/// A lowered memory proportion is a multiple of this, so that layers go on sharing their plans.
constexpr double kProportionStep = 0.05;

class IpuMachine final : public Machine {
public:
  IpuMachine(const Registry& registry, const Target& chosen)
      : Machine(registry, chosen), plans_(registry, chosen), links_(registry, target()) {}

  void configure(const CostOptions& options) override {
    if (!options.runtime.empty()) { // It has no effect here, but a mistake in it must not pass.
      static_cast<void>(loadRuntime(options.runtime));
    }
    options_ = options;
  }

  [[nodiscard]] const Runtime* runtime() const override { return nullptr; }

  [[nodiscard]] bool readsQuantised(Element element) const override {
    return element == Element::F8 && hasQuarters();
  }

  void prepare(const WorkGraph& graph) override {
    lowered_.clear();
    planAll(graph);
    lowerProportions(graph);
    layouts_ = layoutsIn(graph);
  }

  StepPrice price(const WorkGraph& graph, const WorkStep& step) override {
    Work operations = step.operations;
    if (layouts_.regrouping.contains(&step)) {
      operations.insert(operations.begin(), work::Move{graph.bytesRead(step.reads.front()),
                                                       graph::CopyPattern::Gather});
    }
    StepPrice price = priceOf({&graph, &step}, operations);
    const auto isDouble = [&](DataId id) { return graph[id].element == Element::F64; };
    if (price.macsByType.empty() && std::ranges::any_of(step.writes, isDouble)) {
      price.warnings.push_back(fmt::format("{} has no f64, so f32 stands in", target().name()));
    }
    if (const auto found = lowered_.find(&step); found != lowered_.end()) {
      price.plan += fmt::format("; the memory proportion is lowered to {:.2f}", found->second);
    }
    return price;
  }

  [[nodiscard]] Limits limits(Element element) override {
    const Type type = plannedType(heldType(element).element);
    const IpuTarget& ipu = target().ipu();
    return {.flopsPerSecond = plans_.planner().peakFlopsPerSecond(type, partialsFor(type)),
            .bytesPerSecond = (ipu.exchangeBytesPerCycle * ipu.tiles).real() * target().clockHz(),
            .memoryBytes = ipu.tiles * ipu.bytesPerTile};
  }

private:
  [[nodiscard]] bool hasQuarters() const {
    return target().ipu().macsPerTileCycle(Type::Quarter, Type::Half) != 0;
  }

  /// The conv units take floats, halves and, on some IPUs, quarters.
  [[nodiscard]] ProductType heldType(Element wanted) const {
    Element held = bitsOf(wanted) > 16 ? Element::F32 : Element::F16;
    if (isFloating(wanted) && bitsOf(wanted) <= 8 && hasQuarters()) {
      held = Element::F8;
    }
    return ProductType::standingIn(held, wanted, target());
  }

  [[nodiscard]] ProductType heldType(const Place& place, const work::Product& product) const {
    return heldType(productElementOf(*place.graph, *place.step, product.type));
  }

  [[nodiscard]] static Type plannedType(Element held) {
    return held == Element::F8 ? Type::Quarter : typeOf(held);
  }

  /// The float layers of a mixed network keep their float partials.
  [[nodiscard]] std::optional<Type> partialsFor(Type type) const {
    return type == Type::Float ? std::nullopt : options_.partialsType;
  }

  [[nodiscard]] planner::Problem problemOf(const Place& place, const work::Product& product) const {
    const Type type = plannedType(heldType(place, product).element);
    const auto lowered = lowered_.find(place.step);
    return {.operation = product.operation,
            .type = type,
            .partialsType = partialsFor(type),
            .memoryProportion =
                lowered == lowered_.end() ? options_.memoryProportion : lowered->second};
  }

  void findProblems(const Place& place, const Work& operations,
                    std::vector<planner::Problem>& problems) const {
    forEachOperation(operations, [&](const work::Step& operation, Count /*times*/) {
      if (const auto* product = std::get_if<work::Product>(&operation)) {
        problems.push_back(problemOf(place, *product));
      } else if (const auto* attention = std::get_if<work::Attention>(&operation)) {
        findProblems(place, spelledOut(*attention), problems);
      }
    });
  }

  void planAll(const WorkGraph& graph) {
    std::vector<planner::Problem> problems;
    for (const WorkStep& step : graph.steps) {
      if (step.runs != 0) {
        findProblems({&graph, &step}, step.operations, problems);
      }
    }
    plans_.prepare(problems, options_);
  }

  /// Where a plan's temporaries are all that keeps the network from fitting, it gets only the
  /// memory that is left.
  void lowerProportions(const WorkGraph& graph) {
    const Count capacity = target().ipu().tiles * target().ipu().bytesPerTile;
    const MemoryUse use(graph, std::vector<Count>(graph.steps.size()), capacity);
    const Memory least = use.whole();
    for (std::size_t at = 0; least.fits() && at != graph.steps.size(); ++at) {
      const WorkStep& step = graph.steps[at];
      const Count left = minusOrZero(capacity, use.liveAt(at) + least.weights + least.cache +
                                                   scoreBytesOf(step.operations));
      std::vector<planner::Problem> problems;
      findProblems({&graph, &step}, step.runs == 0 ? Work() : step.operations, problems);
      const auto overflows = [&] {
        return std::ranges::any_of(problems, [&](const planner::Problem& problem) {
          return plans_.tempBytesOf(problem, options_) > left;
        });
      };
      const double proportion =
          kProportionStep * std::floor(left.real() / capacity.real() / kProportionStep);
      if (proportion > 0 && proportion < options_.memoryProportion && overflows()) {
        std::ranges::for_each(
            problems, [&](planner::Problem& problem) { problem.memoryProportion = proportion; });
        plans_.prepare(problems, options_);
        if (!overflows()) {
          lowered_[&step] = proportion;
        }
      }
    }
  }

  [[nodiscard]] StepPrice priceOf(const Place& place, const Work& operations) {
    StepPrice price;
    TileProgram program(registry(), target());
    add(place, operations, program, price);
    program.chargeTo(price, options_.keepsPrograms);
    price.tempBytes += scoreBytesOf(operations);
    return price;
  }

  void add(const Place& place, const Work& operations, TileProgram& program, StepPrice& price) {
    for (const work::Step& operation : operations) {
      std::visit(
          [&]<typename Kind>(const Kind& kind) {
            if constexpr (std::is_same_v<Kind, work::Product>) {
              program.chargeTo(price, options_.keepsPrograms);
              charge(place, kind, price);
            } else if constexpr (std::is_same_v<Kind, work::Repeat>) {
              program.chargeTo(price, options_.keepsPrograms);
              price.add(priceOf(place, kind.body), min(kind.count, 1));
              price.add(priceOf({place.graph, place.step, true}, kind.body),
                        minusOrZero(kind.count, 1));
            } else if constexpr (std::is_same_v<Kind, work::Collective>) {
              price.add(links_.price(kind), 1);
            } else if constexpr (std::is_same_v<Kind, work::Attention>) {
              add(place, stepsOf(kind, place.step->reads.size() > 3), program, price);
            } else if constexpr (std::is_same_v<Kind, work::Map>) {
              work::Map map = kind;
              map.fetchesOperand = map.fetchesOperand && !layouts_.inPlace.contains(place.step);
              spread(map, program);
            } else if constexpr (!std::is_same_v<Kind, work::View>) {
              spread(kind, program);
            }
          },
          operation);
    }
  }

  void charge(const Place& place, const work::Product& product, StepPrice& price) const {
    const planner::Problem problem = problemOf(place, product);
    const planner::Plan& plan = plans_.of(problem, options_);
    const planner::PassPlan& pass = plan.passes.front();
    StepPrice part{.phases = pass.phases,
                   .flops = 2 * product.macs,
                   .tempBytes = plans_.tempBytesOf(problem, options_),
                   .fidelity = pass.fidelity,
                   .plan = planLine(pass),
                   .warnings = plan.warnings};
    if (place.hasWeightsInPlace) {
      part.phases.exchange =
          minusOrZero(part.phases.exchange, cyclesToFetchWeights(plan, target().ipu())).value();
      part.plan = "its weights stay on their tiles";
    }
    heldType(place, product).chargeTo(part, product.macs);
    if (options_.keepsPrograms) {
      part.partitions = place.hasWeightsInPlace ? part.partitions : plan.partitions();
      part.program = plans_.planner().lower(plan);
    }
    price.add(part, 1);
  }

  CostOptions options_;
  Plans plans_;
  /// Of the graph that was last prepared.
  std::map<const WorkStep*, double> lowered_;
  Layouts layouts_;
  /// IPUs exchange with each other as any devices do.
  KernelPricer links_;
};

} // namespace

std::unique_ptr<Machine> ipuMachine(const Registry& registry, const Target& target) {
  return std::make_unique<IpuMachine>(registry, target);
}

} // namespace vcost::model

#include "machines/ipu/pricing/ipu_machine.hpp"

#include "machines/ipu/planner/partition_text.hpp"
#include "machines/ipu/pricing/layouts.hpp"
#include "machines/ipu/pricing/plans.hpp"
#include "machines/ipu/pricing/tile_program.hpp"
#include "machines/kernels/kernel_pricer.hpp"
#include "work/memory.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace vcost::model {
namespace {

std::string planLine(const planner::PassPlan& pass) {
  return fmt::format("{} on {} {} ({})", pass.partition.vertex, pass.tiles,
                     pass.tiles == 1 ? "tile" : "tiles", partitionText(pass.partition));
}

/// An IPU has no kernel for attention. It regroups the operands by head, and makes each pass over
/// the scores by itself.
Work stepsOf(const work::Attention& a, const Tensor* mask, bool narrows) {
  using graph::CopyPattern;
  const Count eachHead = a.batch * a.headSize * sizeOf(poplarType(a.type));
  const work::Move queries{eachHead * a.heads * a.queries, CopyPattern::Gather};
  const Count newKeys = eachHead * a.kvHeads * min(a.keys, a.queries);
  const Count scores = a.batch * a.heads * a.queries * a.keys;
  const Work plain = spelledOut(a);
  Work steps{queries, work::Move{newKeys, CopyPattern::Transpose},
             work::Move{newKeys, CopyPattern::Gather}};
  const auto narrow = [&](Count elements) {
    if (narrows) {
      steps.emplace_back(work::Cast{a.type, Element::F8, elements});
    }
  };
  narrow((queries.bytes + 2 * newKeys) / sizeOf(poplarType(a.type)));
  steps.insert(steps.end(), {plain[0], work::Map{work::Op::Multiply, a.type, scores}});
  if (a.causal || mask != nullptr) {
    // A tile fetches one row of a mask that all queries share, and otherwise a value a score.
    const bool isShared =
        !a.causal && mask->shape && (mask->shape->size() < 2 || *(mask->shape->end() - 2) == 1);
    steps.emplace_back(work::Map{work::Op::Add, a.type, scores, isShared ? a.keys : scores, true});
  }
  steps.push_back(plain[1]);
  // The second product needs the last group filled with zeros, and wider groups of quarters.
  if (a.keys % kChannelGroup != 0 || narrows) {
    steps.emplace_back(work::Move{scores * sizeOf(poplarType(a.type)), CopyPattern::Gather});
  }
  narrow(scores);
  steps.insert(steps.end(), {plain[2], queries});
  return steps;
}

/// Null unless the task has a fourth operand, which for attention is its mask.
const Tensor* maskOf(const Tasks& tasks, const Task& task) {
  const Site site = tasks.graph().site(*task.main);
  return site.hasInput(3) ? &site.input(3) : nullptr;
}

/// The scores of attention outlive each of its products.
Count scoreBytesOf(const Work& steps) {
  const auto* a = firstOf<work::Attention>(steps);
  return a == nullptr ? 0
                      : a->batch * a->heads * a->queries * withinWindow(*a).keys *
                            sizeOf(poplarType(a->type));
}

/// The planner takes a gradient as a pass of its forward product, so this recovers that product.
planner::Operation forwardOf(const work::Product& product) {
  using planner::Pass;
  if (const auto* matmul = std::get_if<planner::Matmul>(&product.operation)) {
    planner::Matmul forward = *matmul;
    if (product.pass != Pass::Forward) {
      std::swap(forward.k, product.pass == Pass::Backward ? forward.n : forward.m);
    }
    return forward;
  }
  auto conv = std::get<planner::Convolution>(product.operation);
  if (product.pass != Pass::Backward) {
    return conv;
  }
  std::swap(conv.inChannels, conv.outChannels);
  conv.stride = std::exchange(conv.inputDilation, {});
  for (std::size_t dim = 0; dim != conv.field.size(); ++dim) {
    const Count reach = minusOrZero(conv.kernel[dim], 1) * conv.dilation[dim];
    const Count padding = Count(conv.paddingLower[dim]) + conv.paddingUpper[dim];
    const Count spread = minusOrZero(conv.field[dim], 1) * conv.stride[dim] + 1;
    conv.field[dim] = (spread + padding - reach).value();
    conv.paddingLower[dim] = ceilDiv(minusOrZero(2 * reach, padding), 2).value();
    conv.paddingUpper[dim] = (minusOrZero(2 * reach, padding) / 2).value();
  }
  return conv;
}

/// The context in which a step is priced.
struct Place {
  const Task* task;
  /// Whether its weights are on the tiles that multiply them, from an earlier iteration.
  bool hasWeightsInPlace = false;
  /// Of the task's attention, if it reads one.
  const Tensor* mask = nullptr;
};

/// A lowered memory proportion is a multiple of this, so that layers go on sharing their plans.
constexpr double kProportionStep = 0.05;

class IpuMachine final : public Machine {
public:
  IpuMachine(const Registry& registry, const Target& chosen)
      : Machine(registry, chosen), plans_(registry, chosen), links_(registry, target()) {}

  void configure(const CostOptions& options, std::string_view /*usualRuntime*/) override {
    // A runtime has no effect here, but a mistake in it must not pass.
    static_cast<void>(chosenRuntime(options));
    options_ = &options;
  }

  [[nodiscard]] const Runtime* runtime() const override { return nullptr; }

  [[nodiscard]] bool readsQuantised(Element element) const override {
    return element == Element::F8 && hasQuarters(target().ipu());
  }

  void prepare(const Tasks& tasks, CacheCopies /*copies*/) override {
    lowered_.clear();
    std::vector<planner::Problem> problems;
    for (const Task& task : tasks.all()) {
      findProblems({&task}, task.runs == 0 ? Work() : task.work, problems);
    }
    plans_.prepare(problems, *options_);
    lowerProportions(tasks);
    layouts_ = layoutsIn(tasks);
  }

  Price price(const Tasks& tasks, const Task& task) override {
    Price price = copiesForCall(tasks, task, task.reads);
    price.add(priceOf({.task = &task, .mask = maskOf(tasks, task)},
                      preparationFor(tasks, task) + task.work));
    price.add(copiesForCall(tasks, task, task.writes));
    const auto isDouble = [&](TensorId id) { return tasks.tensor(id).element == Element::F64; };
    if (price.macs == 0 && std::ranges::any_of(task.writes, isDouble)) {
      price.warnings.push_back(fmt::format("{} has no f64, so f32 stands in", target().name()));
    }
    if (const auto found = lowered_.find(&task); found != lowered_.end()) {
      price.plan += fmt::format("; the memory proportion is lowered to {:.2f}", found->second);
    }
    return price;
  }

  Price price(const work::Collective& collective) override { return links_.price(collective); }

  [[nodiscard]] Limits limits(Element element) override {
    const IpuTarget& ipu = target().ipu();
    return {.flopsPerSecond = peakFor(element),
            .bytesPerSecond = (ipu.exchangeBytesPerCycle * ipu.tiles).real() * target().clockHz(),
            .memoryBytes = ipu.tiles * ipu.bytesPerTile};
  }

private:
  /// The conv units take floats, halves and, on some IPUs, quarters.
  [[nodiscard]] ProductType heldType(Element wanted) const {
    Element held = bitsOf(wanted) > 16 ? Element::F32 : Element::F16;
    if (isFloating(wanted) && bitsOf(wanted) <= 8 && hasQuarters(target().ipu())) {
      held = Element::F8;
    }
    return ProductType::standingIn(held, wanted, target());
  }

  [[nodiscard]] Type plannedType(Element wanted) const {
    const Element held = heldType(wanted).element;
    return held == Element::F8 ? Type::Quarter : poplarType(held);
  }

  /// The float layers of a mixed network keep their float partials.
  [[nodiscard]] std::optional<Type> partialsFor(Type type) const {
    const std::optional<Element> chosen = options_->partialsType;
    return type == Type::Float || !chosen ? std::nullopt : std::optional(poplarType(*chosen));
  }

  [[nodiscard]] double peakFor(Element element) const {
    const Type type = plannedType(element);
    return plans_.planner().peakFlopsPerSecond(type, partialsFor(type));
  }

  /// Whether its products take quarters, which it must first make.
  [[nodiscard]] bool narrows(const work::Attention& a) const {
    return bitsOf(a.type) > 8 && plannedType(a.productType.value_or(a.type)) == Type::Quarter;
  }

  /// What a product's operands need first: to be regrouped, and to be made quarters.
  [[nodiscard]] Work preparationFor(const Tasks& tasks, const Task& task) const {
    Work steps;
    if (layouts_.regrouping.contains(&task)) {
      steps.emplace_back(
          work::Move{tasks.bytesRead(task.reads.front()), graph::CopyPattern::Gather});
    }
    const auto* product = firstOf<work::Product>(task.work);
    if (product != nullptr && plannedType(product->type) == Type::Quarter) {
      for (const std::optional<TensorId> id : task.main->inputs | std::views::take(2)) {
        if (id && !tasks.tensor(*id).constant && bitsOf(tasks.storedType(*id)) > 8) {
          steps.emplace_back(work::Cast{tasks.storedType(*id), Element::F8, tasks.elementsOf(*id)});
        }
      }
    }
    return steps;
  }

  /// An outlined product is a function that takes and gives its tensors by value.
  [[nodiscard]] Price copiesForCall(const Tasks& tasks, const Task& task, const Few& ids) const {
    Price price;
    if (layouts_.outlined.contains(&task)) {
      Count bytes;
      std::ranges::for_each(ids, [&](TensorId id) { bytes += tasks.bytesRead(id); });
      TileProgram program(registry(), target());
      const auto [each, tiles] = program.spread(bytes, target().ipu().memcpyBytesPerCycle);
      program.copy(tiles, each, graph::CopyPattern::Contiguous);
      program.chargeTo(price, *options_);
      price.plan.clear(); // The line is for the product's own plan.
    }
    return price;
  }

  [[nodiscard]] planner::Problem problemOf(const Place& place, const work::Product& product) const {
    const Type type = plannedType(product.type);
    const auto lowered = lowered_.find(place.task);
    return {.operation = forwardOf(product),
            .type = type,
            .partialsType = partialsFor(type),
            .memoryProportion =
                lowered == lowered_.end() ? options_->memoryProportion : lowered->second,
            .passes = {product.pass}};
  }

  void findProblems(const Place& place, const Work& steps,
                    std::vector<planner::Problem>& problems) const {
    forEachStep(steps, [&](const work::Step& step, Count /*times*/) {
      if (const auto* product = std::get_if<work::Product>(&step)) {
        problems.push_back(problemOf(place, *product));
      } else if (const auto* attention = std::get_if<work::Attention>(&step)) {
        findProblems(place, spelledOut(withinWindow(*attention)), problems);
      }
    });
  }

  /// Where a plan's temporaries are all that keeps the network from fitting, it gets only the
  /// memory that is left.
  void lowerProportions(const Tasks& tasks) {
    const Count capacity = target().ipu().tiles * target().ipu().bytesPerTile;
    const MemoryUse use(tasks, capacity, {});
    const Memory least = use.whole().memory();
    for (std::size_t at = 0; least.fits() && at != tasks.all().size(); ++at) {
      const Task& task = tasks.all()[at];
      const Count left = minusOrZero(capacity, use.liveAt(at) + least.weights + least.cache +
                                                   scoreBytesOf(task.work));
      std::vector<planner::Problem> problems;
      findProblems({&task}, task.runs == 0 ? Work() : task.work, problems);
      const auto overflows = [&] {
        return std::ranges::any_of(problems, [&](const planner::Problem& problem) {
          return plans_.tempBytesOf(problem, *options_) > left;
        });
      };
      const double proportion =
          kProportionStep * std::floor(left.real() / capacity.real() / kProportionStep);
      if (proportion > 0 && proportion < options_->memoryProportion && overflows()) {
        std::ranges::for_each(
            problems, [&](planner::Problem& problem) { problem.memoryProportion = proportion; });
        plans_.prepare(problems, *options_);
        if (!overflows()) {
          lowered_[&task] = proportion;
        }
      }
    }
  }

  [[nodiscard]] Price priceOf(const Place& place, const Work& steps) {
    Price price;
    TileProgram program(registry(), target());
    add(place, steps, program, price);
    program.chargeTo(price, *options_);
    price.tempBytes += scoreBytesOf(steps);
    return price;
  }

  void add(const Place& place, const Work& steps, TileProgram& program, Price& price) {
    for (const work::Step& step : steps) {
      std::visit(
          [&]<typename Kind>(const Kind& kind) {
            if constexpr (std::is_same_v<Kind, work::Product>) {
              program.chargeTo(price, *options_);
              price.add(priceProduct(place, kind));
            } else if constexpr (std::is_same_v<Kind, work::Repeat>) {
              program.chargeTo(price, *options_);
              price.add(priceOf(place, kind.body), min(kind.count, 1));
              price.add(priceOf({place.task, true, place.mask}, kind.body),
                        minusOrZero(kind.count, 1));
            } else if constexpr (std::is_same_v<Kind, work::Collective>) {
              program.chargeTo(price, *options_);
              price.add(links_.price(kind));
            } else if constexpr (std::is_same_v<Kind, work::Attention>) {
              add(place, stepsOf(withinWindow(kind), place.mask, narrows(kind)), program, price);
            } else if constexpr (std::is_same_v<Kind, work::Rows>) {
              spread(kind, !layouts_.onInputs.contains(place.task), program);
            } else if constexpr (std::is_same_v<Kind, work::Map>) {
              work::Map map = kind;
              map.fetchesOperand = map.fetchesOperand && !layouts_.inPlace.contains(place.task);
              spread(map, program);
            } else if constexpr (!std::is_same_v<Kind, work::View>) {
              spread(kind, program);
            }
          },
          step);
    }
  }

  /// A plan is lowered to steps only if launches or programs are kept; the time is the same.
  [[nodiscard]] Price priceProduct(const Place& place, const work::Product& product) const {
    const planner::Problem problem = problemOf(place, product);
    const planner::Plan& plan = plans_.of(problem, *options_);
    const planner::PassPlan& pass = plan.passes.front();
    Price price{.tempBytes = plans_.tempBytesOf(problem, *options_), .plan = planLine(pass)};
    std::vector<planner::Phase> phases;
    if (options_->keepsLaunches || options_->keepsPrograms) {
      price.program = plans_.planner().lower(plan, &phases);
    }
    if (options_->keepsLaunches && !place.hasWeightsInPlace) {
      addLaunches(price, price.program, phases, registry(), target(), true);
      std::ranges::for_each(price.launches, [&](Launch& each) { each.fidelity = pass.fidelity; });
    } else {
      price.launches.push_back(
          {.activity = "product", .phases = pass.phases, .fidelity = pass.fidelity});
    }
    if (place.hasWeightsInPlace) {
      std::uint64_t& exchange = price.launches.front().phases.exchange;
      exchange = minusOrZero(exchange, cyclesToFetchWeights(plan, target().ipu())).value();
      price.plan = "its weights stay on their tiles";
    }
    if (!options_->keepsPrograms) {
      price.program.clear();
    } else if (!place.hasWeightsInPlace) {
      price.partitions = plan.partitions();
    }
    price.flops = 2 * product.macs;
    price.warnings = plan.warnings;
    heldType(product.type).chargeTo(price, product.macs, peakFor(product.type));
    return price;
  }

  const CostOptions* options_ = nullptr;
  Plans plans_;
  /// Of the tasks that were last prepared.
  std::map<const Task*, double> lowered_;
  Layouts layouts_;
  /// IPUs exchange with each other as any devices do.
  KernelPricer links_;
};

} // namespace

std::unique_ptr<Machine> ipuMachine(const Registry& registry, const Target& target) {
  return std::make_unique<IpuMachine>(registry, target);
}

} // namespace vcost::model

#include "machines/ipu/pricing/ipu_machine.hpp"

#include "machines/ipu/planner/partition_text.hpp"
#include "machines/ipu/pricing/tile_program.hpp"
#include "vcost/error.hpp"
#include "work/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

namespace vcost::model {
namespace {

/// Equal for products that have the same plan.
Shape planKey(const work::Product& product) {
  Shape key{static_cast<std::uint64_t>(product.type), product.operation.index()};
  if (const auto* matmul = std::get_if<planner::Matmul>(&product.operation)) {
    key.insert(key.end(), {matmul->m, matmul->k, matmul->n, matmul->groups});
    return key;
  }
  const auto& conv = std::get<planner::Convolution>(product.operation);
  key.insert(key.end(), {conv.batch, conv.groups, conv.inChannels, conv.outChannels});
  for (const Shape* list : {&conv.field, &conv.kernel, &conv.stride, &conv.paddingLower,
                            &conv.paddingUpper, &conv.dilation, &conv.inputDilation}) {
    key.push_back(list->size());
    key.insert(key.end(), list->begin(), list->end());
  }
  return key;
}

std::string planLine(const planner::PassPlan& pass) {
  return fmt::format("{} on {} {} ({})", pass.partition.vertex, pass.tiles,
                     pass.tiles == 1 ? "tile" : "tiles", partitionText(pass.partition));
}

class IpuMachine final : public Machine {
public:
  IpuMachine(const Registry& registry, const Target& target, const CostOptions& options)
      : registry_(&registry), options_(&options), planner_(registry, target) {}

  void prepare(const WorkGraph& graph) override {
    std::vector<Planned*> distinct;
    for (const WorkStep& step : graph.steps) {
      findProducts(step.operations, distinct);
    }
    planAll(distinct);
  }

  StepPrice price(const WorkGraph& /*graph*/, const WorkStep& step) override {
    return priceOf(step.operations);
  }

  [[nodiscard]] Limits limits(Type given) const override {
    const Type type = productType(given);
    const IpuTarget& ipu = planner_.target().ipu();
    const double tileCyclesPerSecond = ipu.tiles.real() * planner_.target().clockHz();
    const Type partials =
        partialsFor(type).value_or(type == Type::Quarter ? Type::Half : Type::Float);
    const Count macs = max(ipu.macsPerTileCycle(type, partials), ipu.vectorWidth(type));
    return {.flopsPerSecond = 2 * macs.real() * tileCyclesPerSecond,
            .bytesPerSecond = ipu.exchangeBytesPerCycle.real() * tileCyclesPerSecond,
            .memoryBytes = ipu.tiles * ipu.bytesPerTile};
  }

private:
  struct Planned {
    work::Product product;
    planner::Plan plan{};
    std::optional<Error> failure{};
  };

  void findProducts(const Work& operations, std::vector<Planned*>& distinct) {
    forEachOperation(operations, [&](const work::Step& operation, Count /*times*/) {
      if (const auto* product = std::get_if<work::Product>(&operation)) {
        const auto [entry, isNew] = plans_.try_emplace(planKey(*product), Planned{*product});
        if (isNew) {
          distinct.push_back(&entry->second);
        }
      } else if (const auto* attention = std::get_if<work::Attention>(&operation)) {
        findProducts(spelledOut(*attention), distinct);
      }
    });
  }

  [[nodiscard]] StepPrice priceOf(const Work& operations) const {
    StepPrice price;
    TileProgram program(*registry_, planner_.target());
    add(operations, program, price);
    program.chargeTo(price);
    return price;
  }

  void add(const Work& operations, TileProgram& program, StepPrice& price) const {
    for (const work::Step& operation : operations) {
      std::visit(
          [&]<typename Kind>(const Kind& kind) {
            if constexpr (std::is_same_v<Kind, work::Product>) {
              charge(kind, price);
            } else if constexpr (std::is_same_v<Kind, work::Repeat>) {
              price.add(priceOf(kind.body), kind.count);
            } else if constexpr (requires { spelledOut(kind); }) {
              add(spelledOut(kind), program, price);
            } else if constexpr (!std::is_same_v<Kind, work::View>) {
              program.add(kind);
            }
          },
          operation);
    }
  }

  /// The conv units take no integers, so a floating-point type stands in.
  [[nodiscard]] Type productType(Type type) const {
    return isFloating(type) ? type
                            : options_->type.value_or(sizeOf(type) > 2 ? Type::Float : Type::Half);
  }

  /// The float layers of a mixed network keep their float partials.
  [[nodiscard]] std::optional<Type> partialsFor(Type type) const {
    return type == Type::Float ? std::nullopt : options_->partialsType;
  }

  void plan(Planned& entry) const {
    const Type type = productType(entry.product.type);
    try {
      entry.plan = planner_.plan({.operation = entry.product.operation,
                                  .type = type,
                                  .partialsType = partialsFor(type),
                                  .memoryProportion = options_->memoryProportion});
    } catch (const Error& error) {
      entry.failure = error;
    }
  }

  void planAll(const std::vector<Planned*>& entries) const {
    std::atomic<std::size_t> next = 0;
    std::mutex reporting;
    std::size_t done = 0;
    const auto drain = [&] {
      try {
        for (std::size_t index = next++; index < entries.size(); index = next++) {
          plan(*entries[index]);
          const std::scoped_lock lock(reporting);
          if (options_->progress) {
            options_->progress(++done, entries.size());
          }
        }
      } catch (...) {
        next = entries.size();
        throw;
      }
    };
    const std::size_t threads =
        options_->threads != 0 ? options_->threads : std::thread::hardware_concurrency();
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min(threads, entries.size())) {
      helpers.push_back(std::async(std::launch::async, drain));
    }
    drain();
    for (std::future<void>& helper : helpers) {
      helper.get();
    }
  }

  void charge(const work::Product& product, StepPrice& price) const {
    const Planned& entry = plans_.at(planKey(product));
    if (entry.failure) {
      throw Error(*entry.failure);
    }
    const planner::PassPlan& pass = entry.plan.passes.front();
    price.phases += pass.phases;
    price.flops += 2 * product.macs;
    price.tempBytes = max(price.tempBytes, Count(pass.tempBytesPerTile) * pass.tiles);
    price.fidelity = std::max(price.fidelity, pass.fidelity);
    price.mention(planLine(pass));
    if (!isFloating(product.type)) {
      price.warnings.push_back(
          fmt::format("integer products are costed as {}", spelling(productType(product.type))));
    }
    price.warnings.insert(price.warnings.end(), entry.plan.warnings.begin(),
                          entry.plan.warnings.end());
  }

  const Registry* registry_;
  const CostOptions* options_;
  planner::Planner planner_;
  std::map<Shape, Planned> plans_;
};

} // namespace

std::unique_ptr<Machine> ipuMachine(const Registry& registry, const Target& target,
                                    const CostOptions& options) {
  return std::make_unique<IpuMachine>(registry, target, options);
}

} // namespace vcost::model

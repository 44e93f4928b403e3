#include "machines/kernels/kernel_machine.hpp"

#include "machines/kernels/on_chip.hpp"
#include "machines/kernels/task_pricer.hpp"
#include "work/steps.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

/// The runtime that the target's key names. If that is `compiled`, the `wanted` one replaces it. A
/// target without the key gets its fusions, but none of the numbers that were measured on GPUs.
Runtime usualRuntime(const Target& target, std::string_view wanted) {
  const std::string_view named = target.text("runtime").value_or("compiled");
  Runtime runtime =
      loadRuntime(std::string(named == "compiled" && !wanted.empty() ? wanted : named));
  if (!target.text("runtime")) {
    runtime.efficiency = {};
    runtime.host = {};
    runtime.attentionRate = 0;
    runtime.tf32Matmuls = runtime.tf32Convolutions = runtime.keepsChannelsFirst = false;
    runtime.overlapsCollectives = true;
    runtime.fusions.epilogues = true;
  }
  return runtime;
}

/// It is a view of a Target.
struct PlainRuntime {
  explicit PlainRuntime(const Target& target) : runtime(usualRuntime(target, {})) {}

  Runtime runtime;
};

class KernelMachine final : public Machine {
public:
  KernelMachine(const Registry& registry, const Target& chosen)
      : Machine(registry, chosen), pricer_(registry, target()) {}

  void configure(const CostOptions& options, std::string_view usual) override {
    chosen_ = chosenRuntime(options);
    if (!chosen_ && !usual.empty()) {
      chosen_ = usualRuntime(target(), usual);
    }
    runtime_ = chosen_ ? &*chosen_ : &target().view<PlainRuntime>().runtime;
  }

  [[nodiscard]] const Runtime* runtime() const override { return runtime_; }

  [[nodiscard]] bool readsQuantised(Element /*element*/) const override { return true; }

  [[nodiscard]] bool fusesExperts() override {
    return pricer_.has(vertexName("Experts", Element::Bf16)) ||
           pricer_.has(vertexName("Experts", Element::F16));
  }

  [[nodiscard]] bool pricesTasksAlone() const override {
    return pricer_.peaks().rates().onChipBytes == 0;
  }

  void prepare(const Tasks& tasks, CacheCopies copies) override {
    onChip_.reset();
    if (const Count capacity = pricer_.peaks().rates().onChipBytes; capacity != 0) {
      onChip_.emplace(tasks, capacity, copies, runtime_->overlapsTransfers);
    }
  }

  Price price(const Tasks& tasks, const Task& task) override {
    if (!onChip_ || firstOf<work::Collective>(task.work) != nullptr) {
      pricer_.peaks().setReadyShare(0);
      return taskPricer().price(tasks, task);
    }
    const OnChipMemory::Shares shares = onChip_->begin(task);
    pricer_.peaks().setReadyShare(shares.ready);
    Price price = taskPricer().price(tasks, task);
    onChip_->end(task, idleBytes(price));
    pricer_.peaks().setReadyShare(0);
    price.residentBytes =
        min(price.trafficBytes, Count::round(price.trafficBytes.real() * shares.resident));
    price.trafficBytes -= price.residentBytes;
    return price;
  }

  Price price(const work::Collective& collective) override {
    return taskPricer().price(collective);
  }

  [[nodiscard]] Limits limits(Element element) override {
    return {.flopsPerSecond = target().peakRate(pricer_.productType(element).element),
            .bytesPerSecond = pricer_.peaks().rates().bytesPerSecond,
            .memoryBytes = pricer_.peaks().rates().memoryBytes};
  }

private:
  TaskPricer taskPricer() { return {*this, *runtime_, pricer_}; }

  /// What the memory could move besides: while kernels start, and while they only compute.
  Count idleBytes(const Price& price) {
    const double rate = pricer_.reachedRate() * std::min(1.0, runtime_->efficiency.matmul);
    Count starting;
    Count computing;
    for (const Launch& launch : price.launches) {
      starting += Count(launch.runs) * launch.phases.sync;
      computing += Count(launch.runs) * launch.phases.compute;
    }
    const auto moved = [&](Count cycles) { return Count::floor(cycles.real() * rate); };
    const Count spare =
        minusOrZero(moved(price.cycles() - starting), pricer_.peaks().offChip(price.trafficBytes));
    return moved(starting) + min(moved(computing), spare);
  }

  std::optional<Runtime> chosen_;
  const Runtime* runtime_ = nullptr;
  KernelPricer pricer_;
  std::optional<OnChipMemory> onChip_;
};

} // namespace

std::unique_ptr<Machine> kernelMachine(const Registry& registry, const Target& target) {
  return std::make_unique<KernelMachine>(registry, target);
}

} // namespace vcost::model

#include "machines/kernels/kernel_machine.hpp"

#include "work/operations.hpp"
#include "work/ops.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

std::string_view xlaType(Type type) {
  if (type == Type::Quarter) {
    return "f8e4m3fn";
  }
  if (isFloating(type)) {
    return type == Type::Half ? "f16" : "f32";
  }
  if (sizeOf(type) == 1) {
    return type == Type::Bool ? "pred" : "s8";
  }
  return sizeOf(type) == 8 ? "s64" : "s32";
}

/// The steps of a node that run as one kernel.
struct Fusion {
  std::vector<const work::Step*> steps{};
  Count flops = 0;
  Count weightedFlops = 0; ///< Each operation counted as its xla::Op figure.
  Count mostRead = 0;      ///< The bytes that the largest step touches.
};

class KernelMachine final : public Machine {
public:
  KernelMachine(const Registry& registry, const Target& target)
      : registry_(&registry), target_(&target), gpu_(&target.gpu()),
        launch_(Count::round(gpu_->launchNanoseconds.real() * 1e-9 * target.clockHz())) {}

  StepPrice price(const WorkGraph& graph, const WorkStep& step) override {
    return priceOf(graph, step, step.operations);
  }

  [[nodiscard]] Limits limits(Type type) const override {
    const double vectorRate = 2 * (gpu_->sms * gpu_->fpusPerSm).real() * target_->clockHz();
    return {.flopsPerSecond = gpu_->matrixRate(xlaType(type)).value_or(vectorRate),
            .bytesPerSecond = gpu_->memoryBytesPerSecond.real(),
            .memoryBytes = gpu_->memoryBytes};
  }

private:
  [[nodiscard]] StepPrice priceOf(const WorkGraph& graph, const WorkStep& step,
                                  const Work& operations) const {
    StepPrice price;
    Fusion fusion;
    for (const work::Step& operation : operations) {
      if (const auto* product = std::get_if<work::Product>(&operation)) {
        chargeDot(*product, price);
      } else if (const auto* vertex = std::get_if<work::Vertex>(&operation)) {
        price.flops += launch(*vertex, 0, price).flops;
      } else if (const auto* repeat = std::get_if<work::Repeat>(&operation)) {
        price.add(priceOf(graph, step, repeat->body), repeat->count);
      } else if (const auto* attention = std::get_if<work::Attention>(&operation)) {
        price.add(priceOf(graph, step, spelledOut(*attention)), 1);
      } else if (const auto* rows = std::get_if<work::Rows>(&operation)) {
        price.add(priceOf(graph, step, spelledOut(*rows)), 1);
      } else if (!std::holds_alternative<work::View>(operation)) {
        fuse(operation, fusion);
      }
    }
    if (!fusion.steps.empty()) {
      chargeKernel(graph, step, fusion, price);
    }
    return price;
  }

  [[nodiscard]] Count cyclesFor(Count amount, double perSecond) const {
    return Count::round(amount.real() / perSecond * target_->clockHz());
  }

  /// Charges one kernel, of whose cycles up to `waiting` are spent waiting for memory.
  void charge(Count cycles, Count waiting, StepPrice& price) const {
    const Count waited = min(cycles, waiting);
    price.phases +=
        {.exchange = waited.value(), .compute = (cycles - waited).value(), .sync = launch_.value()};
  }

  Result launch(const work::Vertex& kernel, Count memoryBytes, StepPrice& price) const {
    const Result result = registry_->estimate(kernel.name, kernel.fields, *target_);
    charge(result.cycles, cyclesFor(memoryBytes, gpu_->memoryBytesPerSecond.real()), price);
    price.fidelity = std::max(price.fidelity, result.fidelity);
    price.mention(kernel.name);
    return result;
  }

  void chargeDot(const work::Product& product, StepPrice& price) const {
    const auto [m, k, n, groups] = equivalentMatmul(product);
    const Type out = product.type == Type::Quarter ? Type::Half : product.type;
    const std::string name =
        fmt::format("xla::Dot<{0},{0},{1}>", xlaType(product.type), xlaType(out));
    const Result result =
        registry_->estimate(name, {{"b", groups}, {"m", m}, {"n", n}, {"k", k}}, *target_);
    const Limits peak = limits(product.type);
    const Count bytes =
        groups * ((Count(m) + n) * k * sizeOf(product.type) + Count(m) * n * sizeOf(out));
    charge(minusOrZero(result.cycles, launch_),
           minusOrZero(cyclesFor(bytes, peak.bytesPerSecond),
                       cyclesFor(2 * product.macs, peak.flopsPerSecond)),
           price);
    const bool isConvolution = std::holds_alternative<planner::Convolution>(product.operation);
    price.fidelity = std::max(
        {price.fidelity, result.fidelity, isConvolution ? Fidelity::Rough : Fidelity::Detailed});
    price.flops += 2 * product.macs;
    price.mention(fmt::format("{} b={} m={} n={} k={}", name, groups, m, n, k));
  }

  void fuse(const work::Step& step, Fusion& fusion) const {
    const auto apply = [&](std::string_view opcode, Type type, Count times) {
      const std::string name = fmt::format("xla::Op<{},{}>", opcode, xlaType(type));
      fusion.flops += times;
      fusion.weightedFlops += times * registry_->estimate(name, {}, *target_).cycles;
    };
    Count read;
    if (const auto* map = std::get_if<work::Map>(&step)) {
      apply(namesOf(map->op).xla, map->type, map->elements);
      read = map->elements * sizeOf(map->type);
    } else if (const auto* cast = std::get_if<work::Cast>(&step)) {
      apply("convert", cast->to, cast->elements);
      read = cast->elements * sizeOf(cast->from);
    } else if (const auto* reduce = std::get_if<work::Reduce>(&step)) {
      apply("add", reduce->type, reduce->results * reduce->length);
      read = reduce->results * reduce->length * sizeOf(reduce->type);
    } else if (const auto* pool = std::get_if<work::Pool>(&step)) {
      apply("add", pool->type, pool->positions * pool->channels * pool->window);
      read = pool->inputElements * sizeOf(pool->type);
    } else if (const auto* gather = std::get_if<work::Gather>(&step)) {
      read = gather->slices * gather->sliceElements * sizeOf(gather->type);
    } else {
      read = std::get<work::Move>(step).bytes;
    }
    fusion.mostRead = max(fusion.mostRead, read);
    fusion.steps.push_back(&step);
  }

  void chargeKernel(const WorkGraph& graph, const WorkStep& step, const Fusion& fusion,
                    StepPrice& price) const {
    price.flops += fusion.flops;
    Count written;
    for (const DataId id : step.writes) {
      written += graph[id].bytes();
    }
    std::vector<std::uint64_t> operands;
    if (graph[step.sources.front()].macs !=
        0) { // What surrounds a product does not read its weights again.
      operands.push_back(fusion.mostRead.value());
    } else {
      for (const DataId id : step.reads) {
        operands.push_back(min(graph[id].bytes(), fusion.mostRead).value());
      }
    }
    std::erase(operands, 0);
    Count traffic = written;
    for (const std::uint64_t bytes : operands) {
      traffic += bytes;
    }

    const auto* map = std::get_if<work::Map>(fusion.steps.front());
    if (fusion.steps.size() == 1 && map != nullptr && map->operand == map->elements) {
      launch({fmt::format("xla::Elementwise<{},{}>", namesOf(map->op).xla, xlaType(map->type)),
              {{"elements", map->elements}}},
             traffic, price);
      return;
    }
    Fields fields{{"flops", fusion.weightedFlops}, {"outputBytes", written}};
    if (!operands.empty()) {
      fields.emplace_back("operandBytes", Value(operands));
    }
    launch({"xla::Kernel", fields}, traffic, price);
  }

  const Registry* registry_;
  const Target* target_;
  const GpuTarget* gpu_;
  Count launch_; ///< In cycles.
};

} // namespace

std::unique_ptr<Machine> kernelMachine(const Registry& registry, const Target& target) {
  return std::make_unique<KernelMachine>(registry, target);
}

} // namespace vcost::model

#include "frontends/onnx/lowering/standard.hpp"
#include "machines/machine.hpp"
#include "machines/ops.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model::lowering {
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

/// A convolution is the product of its unrolled input and its weights.
planner::Matmul equivalentDot(const work::Product& product) {
  if (const auto* matmul = std::get_if<planner::Matmul>(&product.operation)) {
    return *matmul;
  }
  const auto& conv = std::get<planner::Convolution>(product.operation);
  const Count k = volumeFrom(conv.kernel, 0) * conv.inChannels / conv.groups;
  return {.m = ceilDiv(product.macs, k * conv.outChannels).value(),
          .k = k.value(),
          .n = conv.outChannels / conv.groups,
          .groups = conv.groups};
}

/// The steps of a node that run as one kernel.
struct Fusion {
  std::vector<const work::Step*> steps{};
  Count flops = 0;
  Count weightedFlops = 0; ///< Each operation counted as its xla::Op figure.
  Count mostRead = 0;      ///< The bytes that the largest step touches.
};

class GpuMachine final : public Machine {
public:
  GpuMachine(const Registry& registry, const Target& target)
      : registry_(&registry), target_(&target), gpu_(&target.gpu()),
        launch_(Count::round(gpu_->launchNanoseconds.real() * 1e-9 * target.clockHz())) {}

  void price(const Lowered& node, Layer& layer,
             std::vector<std::string>& /*warnings*/) const override {
    Fusion fusion;
    for (const work::Step& step : node.steps) {
      if (const auto* product = std::get_if<work::Product>(&step)) {
        chargeDot(*product, layer);
      } else if (const auto* vertex = std::get_if<work::Vertex>(&step)) {
        const Result result = launch(*vertex, 0, layer);
        layer.flops = (Count(layer.flops) + result.flops).value();
      } else if (!std::holds_alternative<work::View>(step)) {
        fuse(step, fusion);
      }
    }
    if (!fusion.steps.empty()) {
      chargeKernel(node.site, fusion, layer);
    }
  }

  [[nodiscard]] Limits limits(Type type) const override {
    const double vectorRate = 2 * (gpu_->sms * gpu_->fpusPerSm).real() * target_->clockHz();
    return {.flopsPerSecond = gpu_->matrixRate(xlaType(type)).value_or(vectorRate),
            .bytesPerSecond = gpu_->memoryBytesPerSecond.real(),
            .memoryBytes = gpu_->memoryBytes};
  }

private:
  [[nodiscard]] Count cyclesFor(Count amount, double perSecond) const {
    return Count::round(amount.real() / perSecond * target_->clockHz());
  }

  /// Charges one kernel, of whose cycles up to `waiting` are spent waiting for memory.
  void charge(Count cycles, Count waiting, Layer& layer) const {
    const Count waited = min(cycles, waiting);
    layer.phases +=
        {.exchange = waited.value(), .compute = (cycles - waited).value(), .sync = launch_.value()};
  }

  Result launch(const work::Vertex& kernel, Count memoryBytes, Layer& layer) const {
    const Result result = registry_->estimate(kernel.name, kernel.fields, *target_);
    charge(result.cycles, cyclesFor(memoryBytes, gpu_->memoryBytesPerSecond.real()), layer);
    layer.fidelity = std::max(layer.fidelity, result.fidelity);
    mention(layer, kernel.name);
    return result;
  }

  void chargeDot(const work::Product& product, Layer& layer) const {
    const auto [m, k, n, groups] = equivalentDot(product);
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
           layer);
    const bool isConvolution = std::holds_alternative<planner::Convolution>(product.operation);
    layer.fidelity = std::max(
        {layer.fidelity, result.fidelity, isConvolution ? Fidelity::Rough : Fidelity::Detailed});
    layer.flops = (layer.flops + 2 * product.macs).value();
    mention(layer, fmt::format("{} b={} m={} n={} k={}", name, groups, m, n, k));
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

  void chargeKernel(const Site& site, const Fusion& fusion, Layer& layer) const {
    layer.flops = (layer.flops + fusion.flops).value();
    Count written;
    for (const auto& id : site.node->outputs) {
      written += id ? site.bytesOf(site.network->tensors[*id]) : 0;
    }
    std::vector<std::uint64_t> operands;
    if (layer.macs != 0) { // What surrounds a product does not read its weights again.
      operands.push_back(fusion.mostRead.value());
    }
    for (std::size_t index = 0; layer.macs == 0 && index != site.node->inputs.size(); ++index) {
      if (site.hasInput(index)) {
        operands.push_back(min(site.bytesOf(site.input(index)), fusion.mostRead).value());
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
             traffic, layer);
      return;
    }
    Fields fields{{"flops", fusion.weightedFlops}, {"outputBytes", written}};
    if (!operands.empty()) {
      fields.emplace_back("operandBytes", Value(operands));
    }
    launch({"xla::Kernel", fields}, traffic, layer);
  }

  const Registry* registry_;
  const Target* target_;
  const GpuTarget* gpu_;
  Count launch_; ///< In cycles.
};

} // namespace

std::unique_ptr<Machine> gpuMachine(const Registry& registry, const Target& target) {
  return std::make_unique<GpuMachine>(registry, target);
}

} // namespace vcost::model::lowering

#include "machines/kernels/kernel_machine.hpp"

#include "machines/kernels/describe.hpp"
#include "machines/kernels/stand_ins.hpp"
#include "machines/kernels/traffic.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

using Operations = std::vector<const work::Step*>;

Runtime runtimeFor(const Target& target, const std::string& chosen) {
  if (!chosen.empty()) {
    return loadRuntime(chosen);
  }
  const Runtime compiled = loadRuntime("compiled");
  // Its numbers are those of software for GPUs.
  return target.kind() == "gpu" ? compiled
                                : Runtime{.name = compiled.name, .fusions = compiled.fusions};
}

class KernelMachine final : public Machine {
public:
  KernelMachine(const Registry& registry, const Target& chosen)
      : Machine(registry, chosen), pricer_(registry, target()) {}

  void configure(const CostOptions& options) override {
    runtime_ = runtimeFor(target(), options.runtime);
  }

  [[nodiscard]] const Runtime* runtime() const override { return &runtime_; }

  [[nodiscard]] bool readsQuantised(Element /*element*/) const override { return true; }

  StepPrice price(const WorkGraph& graph, const WorkStep& step) override {
    return priceOf({&graph, &step}, step.operations);
  }

  [[nodiscard]] Limits limits(Element element) override {
    const Element held = productTypeFor(element, target(), pricer_).element;
    return {.flopsPerSecond = pricer_.peakFlopsPerSecond(held),
            .bytesPerSecond = target().number("memoryBytesPerSecond").value_or(0),
            .memoryBytes = Count::floor(target().number("memoryBytes").value_or(0))};
  }

private:
  /// A kernel for each product, attention, collective and named vertex, and one for all the rest.
  StepPrice priceOf(StepTensors tensors, const Work& operations) {
    Operations large;
    Operations rest;
    for (const work::Step& operation : operations) {
      const auto* cast = std::get_if<work::Cast>(&operation);
      // A kernel of quarters converts its own operands.
      if (!std::holds_alternative<work::View>(operation) &&
          (cast == nullptr || cast->to != Type::Quarter)) {
        (isStreaming(operation) ? rest : large).push_back(&operation);
      }
    }
    tensors.isWhole = tensors.isWhole && large.size() <= 1;
    const auto* product = large.size() == 1 ? std::get_if<work::Product>(large.front()) : nullptr;
    const bool isEpilogue = product != nullptr && takesEpilogue(*product, rest);
    StepPrice price;
    for (const work::Step* operation : large) {
      price.add(priceLarge(tensors, *operation, isEpilogue), 1);
    }
    if (!rest.empty()) {
      const Streaming streaming = streamingKernel(rest, tensors.bulkType());
      price.flops += streaming.flops;
      if (!isEpilogue) {
        // What surrounds a product reads and writes its result, and not its operands again.
        const Count most = streaming.kernel.bytes;
        price.add(priceStreaming(streaming, large.empty() && tensors.isWhole ? tensors.traffic(most)
                                                                             : 2 * most),
                  1);
      }
    }
    return price;
  }

  [[nodiscard]] static bool isStreaming(const work::Step& operation) {
    return !std::holds_alternative<work::Product>(operation) &&
           !std::holds_alternative<work::Attention>(operation) &&
           !std::holds_alternative<work::Collective>(operation) &&
           !std::holds_alternative<work::Vertex>(operation) &&
           !std::holds_alternative<work::Repeat>(operation);
  }

  [[nodiscard]] bool takesEpilogue(const work::Product& product, const Operations& rest) const {
    const bool isMatmul = std::holds_alternative<planner::Matmul>(product.operation);
    const auto joins = [&](const work::Step* operation) {
      // A matmul reads a transposed operand as it is.
      return std::holds_alternative<work::Map>(*operation) ||
             std::holds_alternative<work::Cast>(*operation) ||
             (isMatmul && std::holds_alternative<work::Move>(*operation));
    };
    return (runtime_.fusions.epilogues || (runtime_.fusions.bias && isMatmul)) &&
           std::ranges::all_of(rest, joins);
  }

  StepPrice priceLarge(const StepTensors& tensors, const work::Step& operation, bool hasEpilogue) {
    if (const auto* product = std::get_if<work::Product>(&operation)) {
      return priceProduct(tensors, *product, hasEpilogue);
    }
    if (const auto* attention = std::get_if<work::Attention>(&operation)) {
      return priceAttention(tensors, *attention);
    }
    if (const auto* collective = std::get_if<work::Collective>(&operation)) {
      return launched(pricer_.price(*collective), runtime_.efficiency.collective);
    }
    if (const auto* vertex = std::get_if<work::Vertex>(&operation)) {
      return launched(pricer_.ask(registry().resolve(vertex->name), vertex->fields, {}), 1);
    }
    const auto& repeat = std::get<work::Repeat>(operation);
    StepPrice price;
    price.add(priceOf(tensors.part(), repeat.body), repeat.count);
    return price;
  }

  /// Of a convolution, or else of a matmul.
  [[nodiscard]] double efficiencyOf(const planner::Convolution* conv) const {
    const Runtime::Efficiency& efficiency = runtime_.efficiency;
    if (conv == nullptr || conv->groups == 1) {
      return conv == nullptr ? efficiency.matmul : efficiency.convolution;
    }
    return conv->groups == conv->inChannels ? efficiency.other : efficiency.groupedConvolution;
  }

  StepPrice priceProduct(const StepTensors& tensors, const work::Product& product,
                         bool hasEpilogue) {
    const auto* conv = std::get_if<planner::Convolution>(&product.operation);
    const bool allowsTf32 = conv == nullptr ? runtime_.tf32Matmuls : runtime_.tf32Convolutions;
    const Element wanted = productElementOf(*tensors.graph, *tensors.step, product.type);
    const ProductType type = productTypeFor(
        wanted == Element::F32 && allowsTf32 ? Element::Tf32 : wanted, target(), pricer_);
    const ProductTraffic traffic = tensors.trafficOf(product, type.element, hasEpilogue);
    StepPrice price = conv == nullptr
                          ? priceMatmul(equivalentMatmul(product), type.element, traffic)
                          : priceConvolution(product, type.element, traffic);
    price = multiplying(std::move(price), 2 * product.macs, type.element, efficiencyOf(conv));
    type.chargeTo(price, product.macs);
    return price;
  }

  StepPrice priceMatmul(planner::Matmul matmul, Element element, const ProductTraffic& traffic) {
    const Kernel kernel = matmulKernel(matmul, element, traffic);
    std::optional<StepPrice> price = priceByXla(matmul, kernel, target(), pricer_);
    const bool countsEpilogue = !price && pricer_.takes(kernel.vertex, "extraBytes");
    if (!price) {
      // An estimator that knows no batches is asked for each product.
      const Count times = pricer_.takes(kernel.vertex, "b") ? 1 : std::exchange(matmul.groups, 1);
      price.emplace().add(pricer_.price(matmulKernel(matmul, element, traffic)), times);
    }
    price->phases +=
        {.exchange = countsEpilogue ? 0 : pricer_.memoryCycles(traffic.extraBytes).value()};
    return *price;
  }

  StepPrice priceConvolution(const work::Product& product, Element element,
                             const ProductTraffic& traffic) {
    const Kernel kernel = convKernel(product, element, traffic);
    const planner::Matmul matmul = equivalentMatmul(product);
    const bool hasMatmul = pricer_.has(matmulKernel(matmul, element, traffic).vertex);
    if (pricer_.has(kernel.vertex) || !hasMatmul) {
      return pricer_.price(kernel);
    }
    StepPrice price = priceMatmul(matmul, element, traffic);
    price.fidelity = std::max(price.fidelity, Fidelity::Rough);
    price.warnings.push_back(pricer_.lack("Conv", "the equivalent matmul"));
    return price;
  }

  StepPrice priceAttention(const StepTensors& tensors, const work::Attention& attention) {
    const WorkStep& step = *tensors.step;
    const auto isCache = [&](DataId id) {
      return (*tensors.graph)[tensors.graph->rootOf(id)].isCache;
    };
    // Attention keeps 16 bits where other products are narrower.
    const ProductType type =
        productTypeFor(operandElementOf(*tensors.graph, step, attention.type), target(), pricer_);
    const auto cache = std::ranges::find_if(step.reads, isCache);
    const Kernel kernel =
        attentionKernel(attention, type.element,
                        cache == step.reads.end() ? type.element : tensors.storedType(*cache),
                        std::ranges::any_of(step.writes, isCache));
    if (!pricer_.has(kernel.vertex)) {
      StepPrice price = priceOf(tensors.part(), spelledOut(attention));
      price.fidelity = std::max(price.fidelity, Fidelity::Rough);
      price.tempBytes = attention.batch * attention.heads * attention.queries * attention.keys *
                        sizeOf(attention.type);
      price.warnings.push_back(pricer_.lack("Attention", "a pair of matmuls around a softmax"));
      return price;
    }
    StepPrice price = multiplying(pricer_.price(kernel), kernel.flops, type.element,
                                  runtime_.efficiency.attention);
    type.chargeTo(price, kernel.flops / 2);
    return price;
  }

  StepPrice priceStreaming(const Streaming& streaming, Count bytes) {
    Kernel kernel = streaming.kernel;
    kernel.vertex = pricer_.has(kernel.vertex) || !pricer_.has(streaming.plainVertex)
                        ? kernel.vertex
                        : streaming.plainVertex;
    kernel.bytes = max(1, bytes);
    kernel.fields.emplace_back("bytes", kernel.bytes);
    StepPrice price = launched(pricer_.price(kernel), runtime_.efficiency.other);
    price.flops = 0;
    return price;
  }

  /// A kernel of products, as a network runs it.
  [[nodiscard]] StepPrice multiplying(StepPrice price, Count flops, Element element,
                                      double efficiency) const {
    const Count atPeak = pricer_.computeCycles(flops, element);
    price = launched(underLoad(std::move(price), element), efficiency, atPeak);
    price.flops = flops;
    if (const Count cycles = price.phases.total(); cycles + 1 < atPeak) {
      price.flops = Count::floor(flops.real() * cycles.real() / atPeak.real());
      price.warnings.emplace_back(
          "it is faster than the peak allows for its MACs, as Winograd's method can be, so only "
          "the flops that fit its time count towards the share of peak");
    }
    return price;
  }

  /// A network keeps the matrix units busy for longer than a kernel that is timed alone, and a card
  /// with little power then slows down. Time that waited for memory hides some of that.
  [[nodiscard]] StepPrice underLoad(StepPrice price, Element element) const {
    if (const std::optional<double> share = target().number("sustainedShare");
        share && target().matrixRate(element)) {
      planner::Phases& phases = price.phases;
      const Count slowed = Count::round(static_cast<double>(phases.compute) / *share);
      phases.exchange = minusOrZero(Count(phases.compute) + phases.exchange, slowed).value();
      phases.compute = slowed.value();
    }
    return price;
  }

  /// A kernel as the runtime runs it, though no efficiency takes it below `atPeak`. While the host
  /// launches one kernel, the device runs the one before.
  [[nodiscard]] StepPrice launched(StepPrice price, double efficiency, Count atPeak = 0) const {
    if (const Count busy = price.phases.total() - price.phases.sync; atPeak != 0) {
      efficiency = std::min(efficiency, std::max(1.0, busy.real() / atPeak.real()));
    }
    for (const auto phase :
         {&planner::Phases::compute, &planner::Phases::exchange, &planner::Phases::reduction}) {
      price.phases.*phase =
          Count::round(static_cast<double>(price.phases.*phase) / efficiency).value();
    }
    price.phases +=
        {.sync = minusOrZero(pricer_.cyclesOf(1e-6 * runtime_.host.kernel), price.phases.total())
                     .value()};
    return price;
  }

  Runtime runtime_;
  KernelPricer pricer_;
};

} // namespace

std::unique_ptr<Machine> kernelMachine(const Registry& registry, const Target& target) {
  return std::make_unique<KernelMachine>(registry, target);
}

} // namespace vcost::model

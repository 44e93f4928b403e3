#include "machines/kernels/kernel_machine.hpp"

#include "machines/kernels/describe.hpp"
#include "machines/kernels/traffic.hpp"
#include "work/steps.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

using Steps = boost::container::small_vector<const work::Step*, 8>;

/// A kind may name its usual runtime. That one's numbers are its own, so any other kind takes only
/// the habits of a compiler. It is a view of a Target.
struct UsualRuntime {
  explicit UsualRuntime(const Target& target)
      : runtime(loadRuntime(std::string(target.text("runtime").value_or("compiled")))) {
    if (!target.text("runtime")) {
      runtime = {runtime.name, runtime.fusions, runtime.overlapsCollectives};
    }
  }

  Runtime runtime;
};

bool isStreaming(const work::Step& step) {
  using namespace work;
  return !std::holds_alternative<Product>(step) && !std::holds_alternative<Attention>(step) &&
         !std::holds_alternative<Collective>(step) && !std::holds_alternative<work::Vertex>(step) &&
         !std::holds_alternative<Repeat>(step);
}

bool isMapping(const work::Step* step) {
  return std::holds_alternative<work::Map>(*step) || std::holds_alternative<work::Cast>(*step) ||
         std::holds_alternative<work::Move>(*step);
}

/// Changes the time of a launch, and keeps its factor true.
void retime(Launch& launch, const planner::Phases& phases) {
  if (launch.cycles() != 0) {
    launch.factor *= static_cast<double>(phases.total()) / static_cast<double>(launch.cycles());
  }
  launch.phases = phases;
}

void lengthen(Launch& launch, const planner::Phases& more) {
  planner::Phases longer = launch.phases;
  retime(launch, longer += more);
}

class KernelMachine final : public Machine {
public:
  KernelMachine(const Registry& registry, const Target& chosen)
      : Machine(registry, chosen), pricer_(registry, target()) {}

  void configure(const CostOptions& options) override {
    chosen_ = chosenRuntime(options);
    runtime_ = chosen_ ? &*chosen_ : &target().view<UsualRuntime>().runtime;
  }

  [[nodiscard]] const Runtime* runtime() const override { return runtime_; }

  [[nodiscard]] bool readsQuantised(Element /*element*/) const override { return true; }

  Price price(const Tasks& tasks, const Task& task) override {
    return priceOf({&tasks, &task}, task.work);
  }

  Price price(const work::Collective& collective) override {
    return launched(pricer_.price(collective), runtime_->efficiency.collective);
  }

  [[nodiscard]] Limits limits(Element element) override {
    return {.flopsPerSecond = target().peakRate(pricer_.productType(element).element),
            .bytesPerSecond = pricer_.rates().bytesPerSecond,
            .memoryBytes = pricer_.rates().memoryBytes};
  }

private:
  /// A launch for each product, attention, collective and named vertex, and one for all the rest,
  /// unless the task is one kernel.
  Price priceOf(TaskTensors tensors, const Work& steps) {
    Steps large;
    Steps rest;
    for (const work::Step& step : steps) {
      if (!std::holds_alternative<work::View>(step)) {
        (isStreaming(step) ? rest : large).push_back(&step);
      }
    }
    // No pass sees into the steps of a recurrence, whose gates are the epilogue of its product.
    const bool isStep = !tensors.isWhole && large.size() == 1 && runtime_->fusions.epilogues &&
                        std::holds_alternative<work::Product>(*large.front()) &&
                        std::ranges::all_of(rest, isMapping);
    if (isStep || (tensors.isWhole && tensors.task->isKernel() && !large.empty())) {
      return priceFused(tensors, large, rest);
    }
    tensors.isWhole = tensors.isWhole && large.size() <= 1;
    Price price;
    for (const work::Step* step : large) {
      price.add(priceLarge(tensors, *step));
    }
    if (!rest.empty()) {
      Streaming streaming = streamingKernel({rest.data(), rest.size()}, tensors.bulkType());
      // What surrounds a product reads and writes its result, and not its operands again.
      const Count most = streaming.kernel.bytes;
      price.add(priceStreaming(std::move(streaming), large.empty() && tensors.isWhole
                                                         ? tensors.traffic(most)
                                                         : 2 * most));
    }
    return price;
  }

  /// The largest step gives the launch. Its vertex covers element-wise work; other steps add the
  /// time for which they keep the machine busy.
  Price priceFused(const TaskTensors& tensors, Steps large, Steps rest) {
    if (large.size() > 1) {
      std::ranges::stable_sort(large, std::greater(), [](auto* step) { return macsOf({*step}); });
    }
    Price price = priceLarge(tensors, *large.front());
    Price others;
    for (const work::Step* step : std::span(large.data() + 1, large.size() - 1)) {
      others.add(priceLarge(tensors.part(), *step));
    }
    const std::span passes(rest.data(), std::partition(rest.data(), rest.data() + rest.size(),
                                                       std::not_fn(isMapping)));
    if (!passes.empty()) {
      others.add(priceStreaming(streamingKernel(passes, tensors.bulkType()), 1));
    }
    price.flops += flopsOf({rest.data() + passes.size(), rest.size() - passes.size()});
    if (!others.launches.empty() && !price.launches.empty()) {
      Launch& launch = price.launches.front();
      for (const Launch& other : std::exchange(others.launches, {})) {
        lengthen(
            launch,
            {.compute = ceilDiv(Count(other.runs) * other.phases.compute, launch.runs).value()});
      }
      price.doubt("no vertex does all of this kernel, so the compute of its parts is added up");
    }
    if (!others.plan.empty()) {
      price.add(std::move(others));
    }
    return price;
  }

  Price priceLarge(const TaskTensors& tensors, const work::Step& step) {
    if (const auto* product = std::get_if<work::Product>(&step)) {
      return priceProduct(tensors, *product);
    }
    if (const auto* attention = std::get_if<work::Attention>(&step)) {
      return priceAttention(tensors, *attention);
    }
    if (const auto* collective = std::get_if<work::Collective>(&step)) {
      return price(*collective);
    }
    if (const auto* vertex = std::get_if<work::Vertex>(&step)) {
      return launched(pricer_.ask(registry().resolve(vertex->name), vertex->fields, {}), 1);
    }
    const auto& repeat = std::get<work::Repeat>(step);
    Price price;
    price.add(priceOf(tensors.part(), repeat.body), repeat.count);
    return price;
  }

  /// Of a convolution, or else of a matmul.
  [[nodiscard]] double efficiencyOf(const planner::Convolution* conv) const {
    const Runtime::Efficiency& efficiency = runtime_->efficiency;
    if (conv == nullptr || conv->groups == 1) {
      return conv == nullptr ? efficiency.matmul : efficiency.convolution;
    }
    return conv->groups == conv->inChannels ? efficiency.other : efficiency.groupedConvolution;
  }

  Price priceProduct(const TaskTensors& tensors, const work::Product& product) {
    const auto* conv = std::get_if<planner::Convolution>(&product.operation);
    const bool allowsTf32 = conv == nullptr ? runtime_->tf32Matmuls : runtime_->tf32Convolutions;
    const ProductType type = pricer_.productType(
        product.type == Element::F32 && allowsTf32 ? Element::Tf32 : product.type);
    const ProductTraffic traffic = tensors.trafficOf(product, type.element);
    Price price = conv == nullptr ? priceMatmul(equivalentMatmul(product), type.element, traffic)
                                  : priceConvolution(product, type.element, traffic);
    return multiplying(std::move(price), product.macs, type, efficiencyOf(conv));
  }

  /// Adds the time of bytes of which its vertex could not be told.
  void moveAlso(Price& price, Count bytes) const {
    Launch& launch = price.launches.front();
    lengthen(launch, {.exchange = ceilDiv(pricer_.memoryCycles(bytes), launch.runs).value()});
  }

  Price priceMatmul(planner::Matmul matmul, Element element, const ProductTraffic& traffic) {
    Kernel kernel = matmulKernel(matmul, element, traffic);
    std::optional<Price> price = pricer_.priceBySubstitute(kernel);
    const bool countsExtra =
        traffic.extraBytes == 0 || (!price && pricer_.takes(kernel.vertex, "extraBytes"));
    if (!price && (matmul.groups == 1 || pricer_.takes(kernel.vertex, "b"))) {
      price = pricer_.price(std::move(kernel));
    } else if (!price) { // An estimator that knows no batches is asked for each product.
      const Count times = std::exchange(matmul.groups, 1);
      price.emplace().add(pricer_.price(matmulKernel(matmul, element, traffic)), times);
    }
    if (!countsExtra) {
      moveAlso(*price, traffic.extraBytes);
    }
    return std::move(*price);
  }

  Price priceConvolution(const work::Product& product, Element element,
                         const ProductTraffic& traffic) {
    Kernel kernel = convKernel(product, element, traffic);
    if (pricer_.has(kernel.vertex) || !pricer_.has(vertexName("Matmul", element))) {
      return pricer_.price(std::move(kernel));
    }
    Price price = priceMatmul(equivalentMatmul(product), element, traffic);
    price.doubt(pricer_.lack("Conv", "the equivalent matmul"));
    return price;
  }

  Price priceAttention(const TaskTensors& tensors, const work::Attention& attention) {
    const Tasks& tasks = *tensors.tasks;
    const Task& task = *tensors.task;
    const auto isState = [&](TensorId id) { return tasks.isState(id); };
    // Attention keeps 16 bits where other products are narrower.
    const ProductType type = pricer_.productType(attention.type);
    const auto cache = std::ranges::find_if(task.reads, isState);
    Kernel kernel =
        attentionKernel(attention, type.element,
                        cache == task.reads.end() ? type.element : tasks.storedType(*cache),
                        std::ranges::any_of(task.writes, isState));
    if (!pricer_.has(kernel.vertex)) {
      Price price = priceOf(tensors.part(), spelledOut(attention));
      price.tempBytes = bytesOf(
          attention.batch * attention.heads * attention.queries * attention.keys, attention.type);
      price.doubt(pricer_.lack("Attention", "a pair of matmuls around a softmax"));
      return price;
    }
    const Count macs = kernel.flops / 2;
    return multiplying(pricer_.price(std::move(kernel)), macs, type,
                       runtime_->efficiency.attention);
  }

  Price priceStreaming(Streaming streaming, Count bytes) {
    Kernel& kernel = streaming.kernel;
    if (kernel.vertex.starts_with("Map") && !pricer_.has(kernel.vertex)) {
      if (std::string plain = vertexName("Map", "add", kernel.element); pricer_.has(plain)) {
        kernel.vertex = std::move(plain);
      }
    }
    kernel.bytes = max(1, bytes);
    kernel.fields.emplace_back("bytes", kernel.bytes);
    Price price = launched(pricer_.price(std::move(kernel)), runtime_->efficiency.other);
    price.flops = streaming.flops;
    return price;
  }

  /// A kernel of products, as a network runs it.
  [[nodiscard]] Price multiplying(Price&& kernel, Count macs, const ProductType& type,
                                  double efficiency) const {
    const Count flops = 2 * macs;
    const Count atPeak = pricer_.computeCycles(flops, type.element);
    slowUnderLoad(kernel.launches.front(), type.element);
    Price price = launched(std::move(kernel), efficiency, atPeak);
    price.flops = flops;
    if (const Count cycles = price.cycles(); cycles + 1 < atPeak) {
      price.flops = Count::floor(flops.real() * cycles.real() / atPeak.real());
      price.warnings.emplace_back(
          "it is faster than the peak allows for its MACs, as Winograd's method can be, so only "
          "the flops that fit its time count towards the share of peak");
    }
    type.chargeTo(price, macs, target().peakRate(type.element));
    return price;
  }

  /// A network keeps the matrix units busy for longer than a kernel that is timed alone, and a card
  /// with little power then slows down. Time that waited for memory hides some of that.
  void slowUnderLoad(Launch& launch, Element element) const {
    if (const std::optional<double> share = target().number("sustainedShare");
        share && target().matrixRate(element)) {
      planner::Phases phases = launch.phases;
      const Count slowed = Count::round(static_cast<double>(phases.compute) / *share);
      phases.exchange = minusOrZero(Count(phases.compute) + phases.exchange, slowed).value();
      phases.compute = slowed.value();
      retime(launch, phases);
    }
  }

  /// A launch as the runtime runs it, though no efficiency takes all its runs below `atPeak`. While
  /// the host launches one kernel, the device runs the one before.
  [[nodiscard]] Price launched(Price&& price, double efficiency, Count atPeak = 0) const {
    Launch& launch = price.launches.front();
    planner::Phases phases = launch.phases;
    if (const Count busy = Count(launch.runs) * (phases.total() - phases.sync); atPeak != 0) {
      efficiency = std::min(efficiency, std::max(1.0, busy.real() / atPeak.real()));
    }
    for (const planner::Phase phase :
         {&planner::Phases::compute, &planner::Phases::exchange, &planner::Phases::reduction}) {
      phases.*phase = Count::round(static_cast<double>(phases.*phase) / efficiency).value();
    }
    const Count ofHost = ceilDiv(pricer_.cyclesOf(1e-6 * runtime_->host.kernel), launch.runs);
    retime(launch, phases += {.sync = minusOrZero(ofHost, phases.total()).value()});
    return std::move(price);
  }

  std::optional<Runtime> chosen_;
  const Runtime* runtime_ = nullptr;
  KernelPricer pricer_;
};

} // namespace

std::unique_ptr<Machine> kernelMachine(const Registry& registry, const Target& target) {
  return std::make_unique<KernelMachine>(registry, target);
}

} // namespace vcost::model

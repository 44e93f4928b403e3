#include "machines/kernels/kernel_machine.hpp"

#include "machines/kernels/composites.hpp"
#include "machines/kernels/describe.hpp"
#include "machines/kernels/on_chip.hpp"
#include "machines/kernels/traffic.hpp"
#include "work/runtime_file.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace vcost::model {
namespace {

constexpr std::string_view kRuntimeBeatsPeaks =
    "the runtime's efficiency beats the target's peak rates, so those give its time";

using Steps = boost::container::small_vector<const work::Step*, 8>;

/// A kind may name its usual runtime, whose numbers are then its own; what is costed may put
/// another in the place of `compiled`. Any other kind has only the habits of a compiler.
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

  void prepare(const Tasks& tasks, CacheCopies copies) override {
    onChip_.reset();
    if (const Count capacity = pricer_.rates().onChipBytes; capacity != 0) {
      onChip_.emplace(tasks, capacity, copies, runtime_->overlapsTransfers);
    }
  }

  Price price(const Tasks& tasks, const Task& task) override {
    if (!onChip_ || firstOf<work::Collective>(task.work) != nullptr) {
      pricer_.setReadyShare(0);
      return priceTask(tasks, task);
    }
    const OnChipMemory::Shares shares = onChip_->begin(task);
    pricer_.setReadyShare(shares.ready);
    Price price = priceTask(tasks, task);
    onChip_->end(task, idleBytes(price));
    pricer_.setReadyShare(0);
    price.residentBytes =
        min(price.trafficBytes, Count::round(price.trafficBytes.real() * shares.resident));
    price.trafficBytes -= price.residentBytes;
    return price;
  }

  Price price(const work::Collective& collective) override {
    const double devices = collective.devices.real();
    const double local = collective.localDevices != 0
                             ? collective.localDevices.real()
                             : target().number("linkDevices").value_or(devices);
    const Runtime::Efficiency& efficiency = runtime_->efficiency;
    return launched(pricer_.price(collective, runtime_->hasOwnAllReduce),
                    efficiency.collective * (local < devices ? efficiency.network : 1));
  }

  [[nodiscard]] Limits limits(Element element) override {
    return {.flopsPerSecond = target().peakRate(pricer_.productType(element).element),
            .bytesPerSecond = pricer_.rates().bytesPerSecond,
            .memoryBytes = pricer_.rates().memoryBytes};
  }

private:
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
        minusOrZero(moved(price.cycles() - starting), pricer_.offChip(price.trafficBytes));
    return moved(starting) + min(moved(computing), spare);
  }

  Price priceTask(const Tasks& tasks, const Task& task) {
    if (const std::optional<Element> wanted = compositeType(task)) {
      const ProductType type = pricer_.productType(*wanted);
      std::optional<Kernel> kernel = compositeKernel(tasks, task, type.element);
      if (kernel && pricer_.has(kernel->vertex)) {
        const Count macs = kernel->flops / 2;
        Price price = pricer_.price(std::move(*kernel));
        const double efficiency = task.main->is("expert_matmul")
                                      ? efficiencyOfExperts(price, macs, type.element)
                                      : runtime_->efficiency.attention;
        return multiplying(std::move(price), macs, type, efficiency);
      }
    }
    return priceOf({&tasks, &task}, task.work);
  }

  /// What a server gains on small layers, it does not on those that keep the matrix units busy.
  [[nodiscard]] double efficiencyOfExperts(const Price& kernel, Count macs, Element element) const {
    constexpr double kBestShareOfPeak = 0.6;
    const double share =
        pricer_.computeCycles(2 * macs, element).real() / max(1, kernel.cycles()).real();
    return std::min(runtime_->efficiency.experts, std::max(1.0, kBestShareOfPeak / share));
  }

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
  Price priceFused(TaskTensors tensors, Steps large, Steps rest) {
    if (large.size() > 1) {
      std::ranges::stable_sort(large, std::greater(), [](auto* step) { return macsOf({*step}); });
    }
    const std::span passes(rest.data(), std::partition(rest.data(), rest.data() + rest.size(),
                                                       std::not_fn(isMapping)));
    tensors.fused = arithmeticOf({rest.data() + passes.size(), rest.size() - passes.size()});
    Price price = priceLarge(tensors, *large.front());
    price.flops += tensors.fused.flops;
    Price others;
    for (const work::Step* step : std::span(large.data() + 1, large.size() - 1)) {
      others.add(priceLarge(tensors.part(), *step));
    }
    if (!passes.empty()) {
      others.add(priceStreaming(streamingKernel(passes, tensors.bulkType()), 1));
    }
    if (!others.launches.empty() && !price.launches.empty()) {
      Launch& launch = *std::ranges::max_element(price.launches, {}, &Launch::cycles);
      for (const Launch& other : std::exchange(others.launches, {})) {
        lengthen(
            launch,
            {.compute = ceilDiv(Count(other.runs) * other.phases.compute, launch.runs).value()});
      }
      const Count atPeak = pricer_.cyclesOf(price.secondsAtPeak + others.secondsAtPeak);
      lengthen(launch, {.compute = minusOrZero(atPeak, launch.cycles()).value()});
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
      return price(placed(*collective, tensors.tasks->graph().mesh(), target()));
    }
    if (const auto* vertex = std::get_if<work::Vertex>(&step)) {
      return priceVertex(tensors, *vertex);
    }
    const auto& repeat = std::get<work::Repeat>(step);
    Price price;
    price.add(priceOf(tensors.part(), repeat.body), repeat.count);
    return price;
  }

  /// It writes its results, and if it multiplies, it reads all its operands.
  Price priceVertex(const TaskTensors& tensors, const work::Vertex& vertex) {
    const Kernel kernel{.vertex = {}, .extra = tensors.fused};
    Price price = pricer_.ask(registry().resolve(vertex.name), vertex.fields, kernel);
    if (tensors.isWhole) {
      price.trafficBytes = tensors.leastTraffic(vertex.macs != 0);
      price.leastCycles = pricer_.memoryCycles(price.trafficBytes);
    }
    return launched(std::move(price), 1);
  }

  /// Of a convolution, or else of a matmul.
  [[nodiscard]] double efficiencyOf(const planner::Convolution* conv) const {
    const Runtime::Efficiency& efficiency = runtime_->efficiency;
    if (conv == nullptr || conv->groups == 1) {
      return conv == nullptr ? efficiency.matmul : efficiency.convolution;
    }
    return conv->groups == conv->inChannels ? efficiency.depthwiseConvolution
                                            : efficiency.groupedConvolution;
  }

  Price priceProduct(const TaskTensors& tensors, const work::Product& product) {
    const auto* conv = std::get_if<planner::Convolution>(&product.operation);
    const Operation& main = *tensors.task->main;
    const bool allowsTf32 = !main.has("multiplies") &&
                            (conv == nullptr ? runtime_->tf32Matmuls : runtime_->tf32Convolutions);
    const ProductType type = pricer_.productType(
        product.type == Element::F32 && allowsTf32 ? Element::Tf32 : product.type);
    const ProductTraffic traffic = tensors.trafficOf(product, type.element);
    Price price = conv == nullptr ? priceMatmul(equivalentMatmul(product), type.element, traffic)
                                  : priceConvolution(product, type.element, traffic);
    const bool isGradient = main.is("conv_transpose") || main.is("conv_filter_gradient");
    price = multiplying(std::move(price), product.macs, type,
                        efficiencyOf(conv) *
                            (isGradient ? runtime_->efficiency.convolutionGradient : 1));
    const bool transposes = conv != nullptr && runtime_->keepsChannelsFirst &&
                            !main.has("channelsLast") && conv->groups != conv->inChannels &&
                            volumeOf(conv->kernel) != 1 && target().matrixRate(type.element);
    return transposes ? withChannelsLast(std::move(price), product) : std::move(price);
  }

  /// Matrix units take the channels last, so a library transposes the input and the result. A
  /// filter of one tap is a plain matmul either way.
  Price withChannelsLast(Price&& convolution, const work::Product& product) {
    const auto& conv = std::get<planner::Convolution>(product.operation);
    const planner::Matmul matmul = equivalentMatmul(product);
    const auto copy = [&](Count elements) {
      const work::Step move = work::Move{bytesOf(elements, product.type)};
      Streaming streaming = streamingKernel(std::array{&move}, product.type);
      const Count bytes = 2 * streaming.kernel.bytes;
      return priceStreaming(std::move(streaming), bytes);
    };
    convolution.add(copy(volumeOf(conv.field) * conv.batch * conv.inChannels));
    std::ranges::reverse(convolution.launches);
    convolution.add(copy(volumeOf(conv.inputDilation) * matmul.m * conv.outChannels));
    return std::move(convolution);
  }

  Price priceMatmul(planner::Matmul matmul, Element element, ProductTraffic traffic) {
    Kernel kernel = matmulKernel(matmul, element, traffic);
    if (std::optional<Price> price = pricer_.priceBySubstitute(kernel)) {
      return std::move(*price);
    }
    if (matmul.groups == 1 || pricer_.takes(kernel, "b")) {
      return pricer_.price(std::move(kernel));
    }
    // The estimator knows no batches. SMs share one as they share rows; elsewhere the products run
    // in turn, after one launch.
    const Count least = pricer_.leastCycles(kernel);
    const Count bytes = kernel.bytes;
    Count times = std::exchange(matmul.groups, 1);
    if (target().number("sms")) {
      matmul.m = (matmul.m * std::exchange(times, 1)).value();
    }
    const Extra extra = std::exchange(traffic.extra, {});
    Price price = pricer_.price(matmulKernel(matmul, element, traffic));
    Launch& launch = price.launches.front();
    lengthen(launch, {.exchange = ((times - 1) * launch.phases.exchange).value(),
                      .compute = ((times - 1) * launch.phases.compute).value()});
    pricer_.addUntold(launch, extra);
    price.plan = times == 1 ? price.plan : fmt::format("{} times ({})", times.value(), price.plan);
    price.leastCycles = least;
    price.trafficBytes = bytes;
    return price;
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
    unsigned keyBits = bitsOf(attention.type);
    unsigned valueBits = keyBits;
    Extra extra = tensors.fused;
    if (task.main->is("attention")) {
      keyBits = bitsOf(tasks.storedType(task.main->input(1)));
      valueBits = bitsOf(tasks.storedType(task.main->input(2)));
      for (const std::optional<TensorId> bias : task.main->inputs | std::views::drop(3)) {
        extra.bytes +=
            bias ? Count::round(tasks.bytesRead(*bias).real() * shareSeen(attention)) : 0;
      }
    } else if (const auto state = std::ranges::find_if(task.reads, isState);
               state != task.reads.end()) {
      keyBits = valueBits = bitsOf(tasks.storedType(*state));
    }
    const Count valueSize = attention.valueSize == 0 ? attention.headSize : attention.valueSize;
    const Count meanBits = ceilDiv(keyBits * attention.headSize + valueBits * valueSize,
                                   max(1, attention.headSize + valueSize));
    Kernel kernel =
        attentionKernel(attention, type.element, static_cast<unsigned>(meanBits.value()),
                        std::ranges::any_of(task.writes, isState), extra);
    if (!pricer_.has(kernel.vertex)) {
      const work::Attention a = withinWindow(attention);
      Work steps = spelledOut(a);
      std::get<work::Product>(steps.front()).weightBits = keyBits;
      std::get<work::Product>(steps.back()).weightBits = valueBits;
      Price price = priceOf(tensors.part(), steps);
      pricer_.addUntold(price.launches.back(), extra);
      price.tempBytes = bytesOf(a.batch * a.heads * a.queries * a.keys, a.type);
      price.doubt(pricer_.lack("Attention", "a pair of matmuls around a softmax"));
      return price;
    }
    const Count macs = kernel.flops / 2;
    // A gradient's kernel computes the scores again: five products, of which the MACs count four.
    const double useful = task.main->is("attention_gradient") ? 4.0 / 5 : 1;
    return multiplying(pricer_.price(std::move(kernel)), macs, type,
                       useful * runtime_->efficiency.attention * usedShareOfUnits(type.element));
  }

  [[nodiscard]] double usedShareOfUnits(Element element) const {
    const std::optional<double> sms =
        runtime_->attentionRate == 0 ? std::nullopt : target().number("sms");
    return sms ? std::min(1.0, Count(runtime_->attentionRate).real() * *sms * target().clockHz() /
                                   target().peakRate(element))
               : 1;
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
    const bool normalises =
        kernel.vertex.starts_with("Rows") && !kernel.vertex.starts_with("Rows<reduce");
    const Runtime::Efficiency& efficiency = runtime_->efficiency;
    Price price = launched(pricer_.price(std::move(kernel)),
                           normalises ? efficiency.normalisation : efficiency.other);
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
          "it is faster than the peak allows for its MACs, as Winograd's method or a measured "
          "time can be, so only the flops that fit its time count towards the share of peak");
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

  /// A launch as the runtime runs it, though no efficiency takes it below `atPeak`. While the host
  /// launches one kernel, the device runs the one before.
  [[nodiscard]] Price launched(Price&& price, double efficiency, Count atPeak = 0) const {
    Launch& launch = price.launches.front();
    planner::Phases phases = launch.phases;
    if (const Count busy = phases.total() - phases.sync; atPeak != 0) {
      const double most = std::max(1.0, busy.real() / atPeak.real());
      if (efficiency > most && !isBuiltin(*runtime_)) {
        price.warnings.emplace_back(kRuntimeBeatsPeaks);
      }
      efficiency = std::min(efficiency, most);
    }
    for (const planner::Phase phase :
         {&planner::Phases::compute, &planner::Phases::exchange, &planner::Phases::reduction}) {
      phases.*phase = Count::round(static_cast<double>(phases.*phase) / efficiency).value();
    }
    holdToPeaks(price, phases);
    const Count ofHost = pricer_.cyclesOf(1e-6 * runtime_->host.kernel);
    retime(launch, phases += {.sync = minusOrZero(ofHost, phases.total()).value()});
    return std::move(price);
  }

  /// Every launch passes through here, so none beats the machine's peaks.
  void holdToPeaks(Price& price, planner::Phases& phases) const {
    constexpr double kNoticeable = 1.02;
    const Launch& launch = price.launches.front();
    const auto isShort = [&](Count cycles) {
      return kNoticeable * cycles.real() < price.leastCycles.real();
    };
    if (isShort(launch.cycles())) {
      price.doubt(fmt::format("the estimator of {} beats the target's peak rates, so those give "
                              "its time",
                              launch.vertex.substr(0, launch.vertex.find('<'))));
    } else if (isShort(phases.total()) && !isBuiltin(*runtime_)) {
      price.warnings.emplace_back(kRuntimeBeatsPeaks);
    }
    std::uint64_t& waiting = phases.reduction == 0 ? phases.exchange : phases.reduction;
    // No efficiency moves bytes while the kernel is still being launched.
    const Count least =
        max(price.leastCycles, min(launch.cycles(), price.leastCycles + phases.sync));
    waiting += minusOrZero(least, phases.total()).value();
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

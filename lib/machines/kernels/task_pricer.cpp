#include "machines/kernels/task_pricer.hpp"

#include "machines/kernels/composites.hpp"
#include "work/steps.hpp"

#include <algorithm>
#include <ranges>

namespace vcost::model {
namespace {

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

} // namespace

Price TaskPricer::price(const work::Collective& collective) {
  const double devices = collective.devices.real();
  const double local = collective.localDevices != 0
                           ? collective.localDevices.real()
                           : machine_->target().number("linkDevices").value_or(devices);
  const Runtime::Efficiency& efficiency = runtime_->efficiency;
  return launcher_.launched(pricer_->price(collective, runtime_->hasOwnAllReduce),
                            efficiency.collective * (local < devices ? efficiency.network : 1),
                            pricer_->peaks().ringCycles(collective));
}

Price TaskPricer::price(const Tasks& tasks, const Task& task) {
  if (const std::optional<Element> wanted = compositeType(task)) {
    const ProductType type = pricer_->productType(*wanted);
    std::optional<Kernel> kernel = compositeKernel(tasks, task, type.element);
    if (kernel && pricer_->has(kernel->vertex)) {
      const Count macs = kernel->flops / 2;
      Price price = pricer_->price(std::move(*kernel));
      const double efficiency = task.main->is("expert_matmul")
                                    ? launcher_.efficiencyOfExperts(price, macs, type.element)
                                    : runtime_->efficiency.attention;
      return launcher_.multiplying(std::move(price), macs, type, efficiency);
    }
  }
  return priceOf({&tasks, &task}, task.work);
}

/// A launch for each product, attention, collective and named vertex, and one for all the rest,
/// unless the task is one kernel.
Price TaskPricer::priceOf(TaskTensors tensors, const Work& steps) {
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
    price.add(priceStreaming(std::move(streaming),
                             large.empty() && tensors.isWhole ? tensors.traffic(most) : 2 * most));
  }
  return price;
}

/// The largest step gives the launch. Its vertex covers element-wise work; other steps add the
/// time for which they keep the machine busy.
Price TaskPricer::priceFused(TaskTensors tensors, Steps large, Steps rest) {
  if (large.size() > 1) {
    std::ranges::stable_sort(large, std::greater(), [](auto* step) { return macsOf({*step}); });
  }
  const std::span passes(
      rest.data(), std::partition(rest.data(), rest.data() + rest.size(), std::not_fn(isMapping)));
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
      lengthen(launch,
               {.compute = ceilDiv(Count(other.runs) * other.phases.compute, launch.runs).value()});
    }
    const Count atPeak = pricer_->peaks().cyclesOf(price.secondsAtPeak + others.secondsAtPeak);
    lengthen(launch, {.compute = minusOrZero(atPeak, launch.cycles()).value()});
    price.doubt("no vertex does all of this kernel, so the compute of its parts is added up");
  }
  if (!others.plan.empty()) {
    price.add(std::move(others));
  }
  return price;
}

Price TaskPricer::priceLarge(const TaskTensors& tensors, const work::Step& step) {
  if (const auto* product = std::get_if<work::Product>(&step)) {
    return priceProduct(tensors, *product);
  }
  if (const auto* attention = std::get_if<work::Attention>(&step)) {
    return priceAttention(tensors, *attention);
  }
  if (const auto* collective = std::get_if<work::Collective>(&step)) {
    return price(
        placed(*collective, tensors.tasks->graph().site(*tensors.task->main), machine_->target()));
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
Price TaskPricer::priceVertex(const TaskTensors& tensors, const work::Vertex& vertex) {
  const Kernel kernel{.vertex = {}, .extra = tensors.fused};
  Price price = pricer_->ask(machine_->registry().resolve(vertex.name), vertex.fields, kernel);
  if (tensors.isWhole) {
    price.trafficBytes = tensors.leastTraffic(vertex.macs != 0);
    price.leastCycles = pricer_->peaks().memoryCycles(price.trafficBytes);
  }
  return launcher_.launched(std::move(price), 1);
}

Price TaskPricer::priceProduct(const TaskTensors& tensors, const work::Product& product) {
  const auto* conv = std::get_if<planner::Convolution>(&product.operation);
  const Operation& main = *tensors.task->main;
  const bool allowsTf32 = !main.has("multiplies") &&
                          (conv == nullptr ? runtime_->tf32Matmuls : runtime_->tf32Convolutions);
  const ProductType type = pricer_->productType(
      product.type == Element::F32 && allowsTf32 ? Element::Tf32 : product.type);
  const ProductTraffic traffic = tensors.trafficOf(product, type.element);
  Price price = conv == nullptr ? priceMatmul(equivalentMatmul(product), type.element, traffic)
                                : priceConvolution(product, type.element, traffic);
  const bool isGradient = main.is("conv_transpose") || main.is("conv_filter_gradient");
  price = launcher_.multiplying(std::move(price), product.macs, type,
                                launcher_.efficiencyOf(conv) *
                                    (isGradient ? runtime_->efficiency.convolutionGradient : 1));
  const bool transposes = conv != nullptr && runtime_->keepsChannelsFirst &&
                          !main.has("channelsLast") && conv->groups != conv->inChannels &&
                          volumeOf(conv->kernel) != 1 &&
                          machine_->target().matrixRate(type.element);
  return transposes ? withChannelsLast(std::move(price), product) : std::move(price);
}

/// Matrix units take the channels last, so a library transposes the input and the result. A
/// filter of one tap is a plain matmul either way.
Price TaskPricer::withChannelsLast(Price&& convolution, const work::Product& product) {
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

Price TaskPricer::priceMatmul(planner::Matmul matmul, Element element, ProductTraffic traffic) {
  Kernel kernel = matmulKernel(matmul, element, traffic);
  if (std::optional<Price> price = pricer_->priceBySubstitute(kernel)) {
    return std::move(*price);
  }
  if (matmul.groups == 1 || pricer_->takes(kernel, "b")) {
    return pricer_->price(std::move(kernel));
  }
  // The estimator knows no batches. SMs share one as they share rows; elsewhere the products run
  // in turn, after one launch.
  const Count least = pricer_->peaks().leastCycles(kernel);
  const Count bytes = kernel.bytes;
  Count times = std::exchange(matmul.groups, 1);
  if (machine_->target().number("sms")) {
    matmul.m = (matmul.m * std::exchange(times, 1)).value();
  }
  const Extra extra = std::exchange(traffic.extra, {});
  Price price = pricer_->price(matmulKernel(matmul, element, traffic));
  Launch& launch = price.launches.front();
  lengthen(launch, {.exchange = ((times - 1) * launch.phases.exchange).value(),
                    .compute = ((times - 1) * launch.phases.compute).value()});
  pricer_->peaks().addUntold(launch, extra);
  price.plan = repeated(std::move(price.plan), times);
  price.leastCycles = least;
  price.trafficBytes = bytes;
  return price;
}

Price TaskPricer::priceConvolution(const work::Product& product, Element element,
                                   const ProductTraffic& traffic) {
  Kernel kernel = convKernel(product, element, traffic);
  if (pricer_->has(kernel.vertex) || !pricer_->has(vertexName("Matmul", element))) {
    return pricer_->price(std::move(kernel));
  }
  Price price = priceMatmul(equivalentMatmul(product), element, traffic);
  price.doubt(pricer_->lack("Conv", "the equivalent matmul"));
  return price;
}

Price TaskPricer::priceAttention(const TaskTensors& tensors, const work::Attention& attention) {
  const Tasks& tasks = *tensors.tasks;
  const Task& task = *tensors.task;
  const auto isState = [&](TensorId id) { return tasks.isState(id); };
  // Attention keeps 16 bits where other products are narrower.
  const ProductType type = pricer_->productType(attention.type);
  unsigned keyBits = bitsOf(attention.type);
  unsigned valueBits = keyBits;
  Extra extra = tensors.fused;
  if (task.main->is("attention")) {
    keyBits = bitsOf(tasks.storedType(task.main->input(1)));
    valueBits = bitsOf(tasks.storedType(task.main->input(2)));
    for (const std::optional<TensorId> bias : task.main->inputs | std::views::drop(3)) {
      extra.bytes += bias ? Count::round(tasks.bytesRead(*bias).real() * shareSeen(attention)) : 0;
    }
  } else if (const auto state = std::ranges::find_if(task.reads, isState);
             state != task.reads.end()) {
    keyBits = valueBits = bitsOf(tasks.storedType(*state));
  }
  const Count valueSize = attention.valueSize == 0 ? attention.headSize : attention.valueSize;
  const Count meanBits = ceilDiv(keyBits * attention.headSize + valueBits * valueSize,
                                 max(1, attention.headSize + valueSize));
  Kernel kernel = attentionKernel(attention, type.element, static_cast<unsigned>(meanBits.value()),
                                  std::ranges::any_of(task.writes, isState), extra);
  if (!pricer_->has(kernel.vertex)) {
    const work::Attention a = withinWindow(attention);
    Work steps = spelledOut(a);
    std::get<work::Product>(steps.front()).weightBits = keyBits;
    std::get<work::Product>(steps.back()).weightBits = valueBits;
    Price price = priceOf(tensors.part(), steps);
    pricer_->peaks().addUntold(price.launches.back(), extra);
    price.tempBytes = bytesOf(a.batch * a.heads * a.queries * a.keys, a.type);
    price.doubt(pricer_->lack("Attention", "a pair of matmuls around a softmax"));
    return price;
  }
  const Count macs = kernel.flops / 2;
  // A gradient's kernel computes the scores again: five products, of which the MACs count four.
  const double useful = task.main->is("attention_gradient") ? 4.0 / 5 : 1;
  return launcher_.multiplying(pricer_->price(std::move(kernel)), macs, type,
                               useful * runtime_->efficiency.attention *
                                   launcher_.usedShareOfUnits(type.element));
}

Price TaskPricer::priceStreaming(Streaming streaming, Count bytes) {
  Kernel& kernel = streaming.kernel;
  if (kernel.vertex.starts_with("Map") && !pricer_->has(kernel.vertex)) {
    if (std::string plain = vertexName("Map", "add", kernel.element); pricer_->has(plain)) {
      kernel.vertex = std::move(plain);
    }
  }
  kernel.bytes = max(1, bytes);
  kernel.fields.emplace_back("bytes", kernel.bytes);
  const bool normalises =
      kernel.vertex.starts_with("Rows") && !kernel.vertex.starts_with("Rows<reduce");
  const Runtime::Efficiency& efficiency = runtime_->efficiency;
  Price price = launcher_.launched(pricer_->price(std::move(kernel)),
                                   normalises ? efficiency.normalisation : efficiency.other);
  price.flops = streaming.flops;
  return price;
}

} // namespace vcost::model

#include "machines/kernels/kernel_pricer.hpp"

#include "core/answer.hpp"
#include "machines/kernels/fields.hpp"
#include "vcost/error.hpp"
#include "vcost/roofline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace vcost::model {
namespace {

/// Those that can stand in for a type, the nearest first.
std::vector<Element> nearestTo(Element wanted) {
  using enum Element;
  std::vector<Element> types;
  if (wanted == S2 || wanted == S4) {
    types.insert(types.end(), {S4, S8});
  } else if (wanted == F4) {
    types.push_back(F8);
  }
  if (bitsOf(wanted) <= 16) {
    types.insert(types.end(), {F16, Bf16});
  }
  types.insert(types.end(), {F32, Tf32, F16, Bf16, F8, S8});
  return types;
}

const Registry& rooflines() {
  static const Registry kRegistry = [] {
    Registry registry;
    addRoofline(registry);
    return registry;
  }();
  return kRegistry;
}

} // namespace

KernelPricer::KernelPricer(const Registry& registry, const Target& target)
    : registry_(&registry), target_(&target), peaks_(target),
      substitute_(declaredAs(registry, kSubstitutes, target.kind())) {}

const VertexType* KernelPricer::find(const std::string& vertex) {
  auto found = std::ranges::find_if(vertices_, [&](const auto& e) { return e.first == vertex; });
  if (found == vertices_.end()) {
    fmt::memory_buffer name;
    name.append(target_->kind());
    name.append(std::string_view("::"));
    name.append(vertex);
    found = vertices_.emplace(found, vertex, registry_->find({name.data(), name.size()}));
  }
  const std::optional<VertexType>& type = found->second;
  return type ? &*type : nullptr;
}

std::string KernelPricer::lack(std::string_view family, std::string_view model) const {
  return fmt::format("no estimator of {}::{} suits it, so {} stands in", target_->kind(), family,
                     model);
}

bool KernelPricer::takes(const Kernel& kernel, std::string_view field) {
  const VertexType* found = find(kernel.vertex);
  return found == nullptr || isTaken(*found, kernel.fields, field, *target_);
}

/// That of a large matrix by one row, or else the peak.
double KernelPricer::reachedRate() const {
  using enum Element;
  constexpr std::uint64_t kSide = 8192;
  constexpr std::array kTypes{F16, Bf16, F8, S8, F32};
  if (reachedRate_) {
    return *reachedRate_;
  }
  double& rate = reachedRate_.emplace(peaks_.rates().bytesPerSecond / target_->clockHz());
  const auto nameOf = [&](Element type) {
    return fmt::format("{}::{}", target_->kind(), vertexName("Matmul", type));
  };
  const auto* type =
      std::ranges::find_if(kTypes, [&](Element each) { return registry_->contains(nameOf(each)); });
  if (type == kTypes.end()) {
    return rate;
  }
  try {
    const VertexType vertex = registry_->resolve(nameOf(*type));
    Fields fields{{"b", 1}, {"m", 1}, {"n", kSide}, {"k", kSide}, {"coldWeights", true}};
    keepTaken(vertex, fields, *target_);
    Parts parts;
    const Count cycles = vertex.estimate(fields, *target_, parts).cycles;
    const Count busy =
        minusOrZero(cycles, parts.launch.value_or(peaks_.cyclesOf(peaks_.rates().launchSeconds)));
    if (parts.memory.value_or(1) != 0) {
      const double reached = bytesOf(kSide * (kSide + 2), *type).real() / max(busy, 1).real();
      rate = rate == 0 ? reached : std::min(rate, reached);
    }
  } catch (const Error&) {
    return rate; // A machine need not be able to run so large a product.
  }
  return rate;
}

ProductType KernelPricer::productType(Element wanted) {
  using enum Element;
  const auto hasRate = [&](Element type) { return target_->matrixRate(type).has_value(); };
  const auto multiplies = [&](Element type) {
    if (target_->peakRate(Bool) == 0) {
      return hasRate(type) || has(vertexName("Matmul", type));
    }
    // With vector units, its vertices take every type, and its keys say which it has.
    return hasRate(type) || type == F32 || type == F64 ||
           (type == F16 && std::ranges::none_of(nearestTo(S2), hasRate));
  };
  if (multiplies(wanted)) {
    return {wanted};
  }
  const std::vector<Element> types = nearestTo(wanted);
  const auto found = std::ranges::find_if(types, multiplies);
  // TF32 is only ever a faster way to multiply f32.
  if (found == types.end() || (wanted == Tf32 && *found == F32)) {
    return {found == types.end() ? wanted : *found};
  }
  return ProductType::standingIn(*found, wanted, *target_);
}

Count KernelPricer::waitingFor(const planner::Phases& phases, Count bytes, double factor) const {
  const double waiting = Count(phases.exchange).real();
  const double compute = Count(phases.compute).real();
  // The traffic takes the time of waiting, and may also hide behind the arithmetic.
  const double rate = reachedRate();
  const double traffic =
      std::clamp(rate == 0 ? 0 : bytes.real() / rate, waiting, waiting + compute);
  const double hidden = waiting == 0 ? compute : traffic - waiting;
  return Count::round(std::max(0.0, (factor * traffic) - hidden));
}

Price KernelPricer::ask(const VertexType& vertex, Fields fields, const Kernel& kernel) const {
  Untold untold(kernel, fields);
  Count assumed = untold.assumedBytes;
  double factor = assumed == 0 ? 1 : untold.bytes.real() / assumed.real();
  if (peaks_.readyShare() != 0 &&
      tellOfChip(vertex, fields, assumed - peaks_.offChip(assumed), *target_)) {
    assumed = peaks_.offChip(assumed);
  } else if (peaks_.readyShare() != 0) {
    factor *= 1 - peaks_.readyShare();
    untold.missing.emplace_back("residentBytes");
  }
  Parts parts;
  const Result result = vertex.estimate(fields, *target_, parts);
  const Count launch =
      min(result.cycles, parts.launch.value_or(peaks_.cyclesOf(peaks_.rates().launchSeconds)));
  const Count waiting =
      min(result.cycles - launch,
          parts.memory ? *parts.memory
                       : minusOrZero(peaks_.memoryCycles(kernel.bytes),
                                     peaks_.computeCycles(kernel.flops, kernel.element)));
  Price price{.flops = kernel.flops == 0 ? result.flops : kernel.flops,
              .plan = planOf(vertex.name(), fields)};
  if (result.doubtful) {
    price.warnings = warningsOf(vertex, fields, *target_);
  }
  Launch& made = price.launches.emplace_back();
  made.vertex = vertex.name();
  made.fields = std::move(fields);
  made.phases = {.exchange = waiting.value(),
                 .compute = (result.cycles - launch - waiting).value(),
                 .sync = launch.value()};
  made.fidelity = result.fidelity;
  if (!untold.missing.empty()) {
    constexpr double kNoticeable = 0.02;
    planner::Phases phases = made.phases;
    phases.exchange = waitingFor(phases, assumed, factor).value();
    if (parts.memory) {
      retime(made, phases);
    } else if (std::abs(Count(phases.exchange).real() - waiting.real()) >
               kNoticeable * Count(result.cycles).real()) {
      price.doubt(fmt::format("the estimator of {} takes no '{}' and states no parts, so its time "
                              "does not follow the bytes that it really moves",
                              vertex.name().substr(0, vertex.name().find('<')),
                              fmt::join(untold.missing, "' or '")));
    }
  }
  price.trafficBytes = kernel.bytes;
  peaks_.addUntold(made, untold.extra);
  price.leastCycles = result.fidelity == Fidelity::Measured ? 0 : peaks_.leastCycles(kernel);
  if (untold.bytes > untold.assumedBytes && price.leastCycles != 0) {
    lengthen(made,
             {.exchange = minusOrZero(peaks_.memoryCycles(kernel.bytes), made.cycles()).value()});
  }
  return price;
}

Price KernelPricer::standIn(const std::string& vertex, Fields fields, const Kernel& kernel,
                            std::string_view model) const {
  const std::optional<VertexType> own = registry_->find(vertex);
  try {
    Price price = ask(own ? *own : rooflines().resolve(vertex), std::move(fields), kernel);
    price.plan = planOf(fmt::format("{} for {}", model, kernel.vertex), kernel.fields);
    price.warnings.push_back(lack(kernel.vertex.substr(0, kernel.vertex.find('<')), model));
    return price;
  } catch (const Error& error) {
    throw error.within(fmt::format("there is no estimator of {}::{}, and {} cannot stand in",
                                   target_->kind(), kernel.vertex, model));
  }
}

Price KernelPricer::price(Kernel kernel) {
  const VertexType* vertex = find(kernel.vertex);
  if (vertex == nullptr) {
    kernel.extra.bytes = 0;
    kernel.widths.clear();
    return standIn(vertexName("roofline::Kernel", kernel.element),
                   {{"flops", kernel.flops}, {"bytes", kernel.bytes}}, kernel, "the roofline");
  }
  Fields taken = std::move(kernel.fields);
  addExtraFields(taken, kernel.extra);
  keepTaken(*vertex, taken, *target_);
  return ask(*vertex, std::move(taken), kernel);
}

Price KernelPricer::price(const work::Collective& collective, bool mayUseOwnKernel) {
  using Kind = work::Collective::Kind;
  constexpr std::array<std::string_view, 7> kNames{
      "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "send", "dispatch", "combine"};
  const std::string_view name = kNames.at(static_cast<std::size_t>(collective.kind));
  Kernel kernel{std::string("Collective<").append(name).append(1, '>')};
  const bool isKnown = has(kernel.vertex);
  const bool sends = collective.kind == Kind::Send;
  if (collective.kind > Kind::AllToAll && !isKnown) {
    // For two devices, gathering twice the bytes is each one receiving them once.
    return price(work::Collective{
        sends ? Kind::AllGather : Kind::AllToAll, (sends ? 2 : 1) * collective.bytes,
        sends ? 2 : collective.devices, collective.axis, collective.localDevices});
  }
  kernel.fields.reserve(4);
  kernel.fields.emplace_back("bytes", collective.bytes);
  kernel.fields.emplace_back("devices", sends ? 2 : collective.devices);
  if (collective.localDevices != 0) {
    kernel.fields.emplace_back("localDevices", collective.localDevices);
  }
  Fields ofRing;
  if (!isKnown) {
    ofRing = kernel.fields;
    ofRing.emplace_back("rounds", collective.kind == Kind::AllReduce ? 2 : 1);
  }
  if (mayUseOwnKernel && collective.kind == Kind::AllReduce) {
    kernel.fields.emplace_back("custom", true);
  }
  Price priced = isKnown ? price(std::move(kernel))
                         : standIn("roofline::Ring", ofRing, kernel, "a ring over the link");
  Launch& launch = priced.launches.front();
  launch.phases = {.reduction = launch.cycles()};
  launch.stream = "link:" + collective.axis;
  priced.leastCycles = peaks_.leastCycles(collective);
  if (!isKnown) { // A ring is not told which collective it is.
    lengthen(launch, {.reduction = minusOrZero(priced.leastCycles, launch.cycles()).value()});
  }
  return priced;
}

std::optional<Price> KernelPricer::priceBySubstitute(const Kernel& matmul) {
  if (!substitute_) {
    return std::nullopt;
  }
  auto known = std::ranges::find(substitutes_, matmul.element, &Substituted::first);
  if (known == substitutes_.end()) {
    known = substitutes_.emplace(known, matmul.element,
                                 registry_->find(substitute_->value->vertex(matmul.element)));
  }
  const std::optional<VertexType>& vertex = known->second;
  if (!vertex) {
    return std::nullopt;
  }
  const Fields sizes(matmul.fields.begin(), matmul.fields.begin() + 4);
  const bool isChosen = vertex->module() != substitute_->module || !has(matmul.vertex) ||
                        vertex->estimate(sizes, *target_).fidelity < Fidelity::Rough;
  return isChosen ? std::optional(ask(*vertex, sizes, matmul)) : std::nullopt;
}

} // namespace vcost::model

#include "machines/kernels/kernel.hpp"

#include "core/answer.hpp"
#include "vcost/error.hpp"
#include "vcost/roofline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace vcost::model {
namespace {

constexpr std::array kExtraFields{std::pair(std::string_view("extraBytes"), &Extra::bytes),
                                  std::pair(std::string_view("extraFlops"), &Extra::flops),
                                  std::pair(std::string_view("extraFunctions"), &Extra::functions)};

/// An estimator that declares no fields may ignore any. Only one that reads this number will refuse
/// a boolean in its place.
bool isTaken(const VertexType& vertex, const Fields& fields, std::string_view name,
             const Target& target) {
  if (vertex.fields() != nullptr) {
    return std::ranges::count(*vertex.fields(), name, &FieldSpec::name) != 0;
  }
  Fields probe = fields;
  std::erase_if(probe, [&](const Field& field) { return field.name() == name; });
  probe.emplace_back(name, true);
  try {
    static_cast<void>(vertex.estimate(probe, target));
    return false;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::BadField) {
      throw;
    }
    return true;
  }
}

/// Leaves the fields that a vertex takes. Of one that declares none, only those are in question
/// whose effect can be added afterwards.
void keepTaken(const VertexType& vertex, Fields& fields, const Target& target) {
  for (auto field = fields.begin(); field != fields.end();) {
    const std::string_view name = field->name();
    const bool isInQuestion =
        vertex.fields() != nullptr || name.ends_with("Bits") || name.starts_with("extra");
    field =
        isInQuestion && !isTaken(vertex, fields, name, target) ? fields.erase(field) : field + 1;
  }
}

/// A vertex that has no field for them, but one for all its bytes, is told of only the others.
bool tellOfChip(const VertexType& vertex, Fields& fields, Count resident, const Target& target) {
  if (isTaken(vertex, fields, "residentBytes", target)) {
    fields.emplace_back("residentBytes", resident);
    return true;
  }
  const auto bytes = std::ranges::find(fields, "bytes", &Field::name);
  if (bytes == fields.end() || !isTaken(vertex, fields, "bytes", target)) {
    return false;
  }
  *bytes = Field("bytes", max(1, minusOrZero(bytes->view().size(), resident)));
  return true;
}

/// What an estimator that is given only these fields does not know of a kernel.
struct Untold {
  Untold(const Kernel& kernel, const Fields& fields) : extra(kernel.extra) {
    const auto isGiven = [&](std::string_view name) {
      return std::ranges::count(fields, name, &Field::name) != 0;
    };
    for (const auto& [name, amount] : kExtraFields) {
      extra.*amount = extra.*amount == 0 || isGiven(name) ? 0 : extra.*amount;
    }
    assumedBytes = bytes = minusOrZero(kernel.bytes, extra.bytes);
    for (const auto& [name, elements, bits, usual] : kernel.widths) {
      if (bits != usual && !isGiven(name)) {
        const Count eights = ceilDiv(elements, 8);
        assumedBytes = minusOrZero(assumedBytes + eights * usual, eights * bits);
        missing.push_back(name);
      }
    }
  }

  Extra extra;
  /// Without the extra ones: what the kernel moves, and what the estimator takes it to move.
  Count bytes;
  Count assumedBytes;
  std::vector<std::string_view> missing;
};

/// The vertex, with the fields that give its size.
std::string planOf(const std::string& vertex, const Fields& fields) {
  fmt::memory_buffer plan;
  plan.append(vertex);
  for (const Field& field : fields) {
    const ValueView& value = field.view();
    if (value.kind() == ValueView::Kind::Boolean && value.size() == 0) {
      continue;
    }
    plan.push_back(' ');
    plan.append(field.name());
    plan.push_back('=');
    if (value.kind() == ValueView::Kind::Unsigned) {
      const fmt::format_int number(value.size());
      plan.append(number.data(), number.data() + number.size());
    } else {
      plan.append(value.text());
    }
  }
  return fmt::to_string(plan);
}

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

std::string vertexName(std::string_view family, std::string_view op, Element element) {
  std::string name(family);
  name.append(1, '<').append(op).append(op.empty() ? 0 : 1, ',').append(spelling(element));
  name += '>';
  return name;
}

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

KernelPricer::Rates::Rates(const Target& target)
    : bytesPerSecond(target.number("memoryBytesPerSecond").value_or(0)),
      launchSeconds(1e-9 * target.number("launchNanoseconds").value_or(0)),
      linkBytesPerSecond(target.number("linkBytesPerSecond").value_or(0)),
      memoryBytes(Count::floor(target.number("memoryBytes").value_or(0))),
      onChipBytes(Count::floor(target.number("onChipBytes").value_or(0))) {}

KernelPricer::KernelPricer(const Registry& registry, const Target& target)
    : registry_(&registry), target_(&target), rates_(&target.view<Rates>()) {}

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
  double& rate = reachedRate_.emplace(rates_->bytesPerSecond / target_->clockHz());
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
    const Count busy = minusOrZero(cycles, parts.launch.value_or(cyclesOf(rates_->launchSeconds)));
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

Count KernelPricer::cyclesOf(double seconds) const {
  return Count::round(seconds * target_->clockHz());
}

Count KernelPricer::memoryCycles(Count bytes) const {
  const double rate = rates_->bytesPerSecond;
  return rate == 0 ? 0 : Count::floor(std::ceil(offChip(bytes).real() / rate * target_->clockHz()));
}

Count KernelPricer::computeCycles(Count flops, Element element) const {
  const double peak = target_->peakRate(element);
  return peak == 0 ? 0 : Count::floor(std::ceil(flops.real() / peak * target_->clockHz()));
}

Count KernelPricer::leastCycles(const Kernel& kernel) const {
  // A vector unit may take two halves at once.
  const Count ofProducts = computeCycles(kernel.flops / kernel.shortcut, kernel.element);
  return max(memoryCycles(kernel.bytes), max(ofProducts, vectorCycles(kernel.extra) / 2));
}

/// Each device must receive all but its own share, and to reduce, send as much as a whole buffer.
Count KernelPricer::leastCycles(const work::Collective& collective) const {
  using Kind = work::Collective::Kind;
  const double bytes = collective.bytes.real();
  const double devices = collective.devices.real();
  const double local = collective.localDevices != 0
                           ? collective.localDevices.real()
                           : std::min(devices, target_->number("linkDevices").value_or(devices));
  const auto cyclesAt = [&](double moved, double rate) {
    return rate == 0 ? 0 : cyclesOf(moved / rate);
  };
  const double onLink = bytes * (collective.kind == Kind::AllReduce ? 1 : 1 - (1 / devices));
  // The devices of a host share what it must receive, unless each needs something else.
  const double onNetwork =
      bytes * (1 - (local / devices)) / (collective.kind >= Kind::AllToAll ? 1 : local);
  return max(cyclesAt(local == devices ? onLink : 0, rates_->linkBytesPerSecond),
             cyclesAt(onNetwork, target_->number("networkBytesPerSecond").value_or(0)));
}

/// A vector unit's peak counts two flops for an operation, and a function takes about eight.
/// Without such units, none can be quicker than the matrix units.
Count KernelPricer::vectorCycles(const Extra& extra) const {
  const Element units = target_->peakRate(Element::Bool) == 0 ? Element::F16 : Element::Bool;
  return computeCycles(2 * (extra.flops + 8 * extra.functions), units);
}

void KernelPricer::addUntold(Launch& launch, const Extra& extra) const {
  if (extra.bytes + extra.flops + extra.functions != 0) {
    // Arithmetic fills the time in which it waited for memory.
    planner::Phases phases = launch.phases;
    const Count arithmetic = vectorCycles(extra);
    phases.exchange =
        (minusOrZero(phases.exchange, arithmetic) + memoryCycles(extra.bytes)).value();
    phases.compute = (phases.compute + arithmetic).value();
    retime(launch, phases);
  }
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
  if (readyShare_ != 0 && tellOfChip(vertex, fields, assumed - offChip(assumed), *target_)) {
    assumed = offChip(assumed);
  } else if (readyShare_ != 0) {
    factor *= 1 - readyShare_;
    untold.missing.emplace_back("residentBytes");
  }
  Parts parts;
  const Result result = vertex.estimate(fields, *target_, parts);
  const Count launch = min(result.cycles, parts.launch.value_or(cyclesOf(rates_->launchSeconds)));
  const Count waiting =
      min(result.cycles - launch, parts.memory
                                      ? *parts.memory
                                      : minusOrZero(memoryCycles(kernel.bytes),
                                                    computeCycles(kernel.flops, kernel.element)));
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
  addUntold(made, untold.extra);
  price.leastCycles = result.fidelity == Fidelity::Measured ? 0 : leastCycles(kernel);
  if (untold.bytes > untold.assumedBytes && price.leastCycles != 0) {
    lengthen(made, {.exchange = minusOrZero(memoryCycles(kernel.bytes), made.cycles()).value()});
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
  for (const auto& [name, amount] : kExtraFields) {
    if (kernel.extra.*amount != 0) {
      taken.emplace_back(name, kernel.extra.*amount);
    }
  }
  keepTaken(*vertex, taken, *target_);
  return ask(*vertex, std::move(taken), kernel);
}

Price KernelPricer::price(const work::Collective& collective, bool mayUseOwnKernel) {
  using Kind = work::Collective::Kind;
  constexpr std::array<std::string_view, 7> kNames{
      "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "send", "dispatch", "combine"};
  Kernel kernel{fmt::format("Collective<{}>", kNames.at(static_cast<std::size_t>(collective.kind))),
                {{"bytes", collective.bytes}, {"devices", collective.devices}}};
  const bool sends = collective.kind == Kind::Send;
  if (collective.kind > Kind::AllToAll && !has(kernel.vertex)) {
    // For two devices, gathering twice the bytes is each one receiving them once.
    return price(work::Collective{
        sends ? Kind::AllGather : Kind::AllToAll, (sends ? 2 : 1) * collective.bytes,
        sends ? 2 : collective.devices, collective.axis, collective.localDevices});
  }
  if (sends) {
    kernel.fields.back() = {"devices", 2};
  }
  if (collective.localDevices != 0) {
    kernel.fields.emplace_back("localDevices", collective.localDevices);
  }
  Fields ofRing = kernel.fields;
  ofRing.emplace_back("rounds", collective.kind == work::Collective::Kind::AllReduce ? 2 : 1);
  if (mayUseOwnKernel && collective.kind == Kind::AllReduce) {
    kernel.fields.emplace_back("custom", true);
  }
  Price priced = has(kernel.vertex)
                     ? price(kernel)
                     : standIn("roofline::Ring", ofRing, kernel, "a ring over the link");
  Launch& launch = priced.launches.front();
  launch.phases = {.reduction = launch.cycles()};
  launch.stream = "link:" + collective.axis;
  priced.leastCycles = leastCycles(collective);
  if (!has(kernel.vertex)) { // A ring is not told which collective it is.
    lengthen(launch, {.reduction = minusOrZero(priced.leastCycles, launch.cycles()).value()});
  }
  return priced;
}

std::optional<Price> KernelPricer::priceBySubstitute(const Kernel& matmul) {
  const std::optional<Declared<Substitute>> substitute =
      declaredAs(*registry_, kSubstitutes, target_->kind());
  const std::optional<VertexType> vertex =
      substitute ? registry_->find(substitute->value->vertex(matmul.element)) : std::nullopt;
  if (!substitute || !vertex) {
    return std::nullopt;
  }
  const Fields sizes(matmul.fields.begin(), matmul.fields.begin() + 4);
  const bool isChosen = vertex->module() != substitute->module || !has(matmul.vertex) ||
                        vertex->estimate(sizes, *target_).fidelity < Fidelity::Rough;
  return isChosen ? std::optional(ask(*vertex, sizes, matmul)) : std::nullopt;
}

} // namespace vcost::model

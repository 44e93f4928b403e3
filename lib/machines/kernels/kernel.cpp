#include "machines/kernels/kernel.hpp"

#include "core/answer.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace vcost::model {
namespace {

bool isTaken(const VertexType& vertex, std::string_view field) {
  return vertex.fields() == nullptr ||
         std::ranges::any_of(*vertex.fields(),
                             [&](const FieldSpec& spec) { return spec.name == field; });
}

/// The vertex, with the fields that give its size.
std::string planOf(const std::string& vertex, const Fields& fields) {
  std::string plan = vertex;
  for (const Field& field : fields) {
    if (field.view().kind() != ValueView::Kind::Boolean || field.view().size() != 0) {
      plan += fmt::format(" {}={}", field.name(), field.view().text());
    }
  }
  return plan;
}

} // namespace

KernelPricer::KernelPricer(const Registry& registry, const Target& target)
    : registry_(&registry), target_(&target) {}

const VertexType* KernelPricer::findByFullName(const std::string& name) {
  const auto [entry, isNew] = vertices_.try_emplace(name);
  std::optional<VertexType>& found = entry->second;
  if (isNew && registry_->contains(name)) {
    found = registry_->resolve(name);
  }
  return found ? &*found : nullptr;
}

const VertexType* KernelPricer::find(const std::string& vertex) {
  return findByFullName(fmt::format("{}::{}", target_->kind(), vertex));
}

std::string KernelPricer::lack(std::string_view family, std::string_view model) const {
  return fmt::format("no estimator of {}::{} suits it, so {} stands in", target_->kind(), family,
                     model);
}

bool KernelPricer::takes(const std::string& vertex, std::string_view field) {
  const VertexType* found = find(vertex);
  return found == nullptr || isTaken(*found, field);
}

double KernelPricer::peakFlopsPerSecond(Element element) const {
  const std::string_view fpus =
      element == Element::F64 ? "f64FlopsPerSecond" : "vectorFlopsPerSecond";
  const double vectorRate = target_->number(fpus).value_or(0);
  const double rate = target_->matrixRate(element).value_or(vectorRate);
  // Either kind of unit may multiply f32.
  return element == Element::F32 ? std::max(rate, vectorRate) : rate;
}

Count KernelPricer::cyclesOf(double seconds) const {
  return Count::round(seconds * target_->clockHz());
}

Count KernelPricer::memoryCycles(Count bytes) const {
  const double bandwidth = target_->number("memoryBytesPerSecond").value_or(0);
  return bandwidth == 0 ? 0
                        : Count::floor(std::ceil(bytes.real() / bandwidth * target_->clockHz()));
}

Count KernelPricer::computeCycles(Count flops, Element element) const {
  const double peak = peakFlopsPerSecond(element);
  return peak == 0 ? 0 : Count::floor(std::ceil(flops.real() / peak * target_->clockHz()));
}

double KernelPricer::needed(std::string_view key, std::string_view vertex) const {
  const double value = target_->number(key).value_or(0);
  if (value == 0) {
    throw Error(ErrorCode::BadTarget,
                fmt::format("there is no estimator of {}::{}, and the target {} has no '{}' to "
                            "stand in for one",
                            target_->kind(), vertex, target_->name(), key),
                key);
  }
  return value;
}

StepPrice KernelPricer::ask(const VertexType& vertex, const Fields& fields,
                            const Kernel& kernel) const {
  Explanation reasons;
  const Result result = vertex.estimate(fields, *target_, &reasons);
  const auto part = [&](std::string_view name, Count otherwise) {
    const auto found = std::ranges::find(reasons.breakdown, name, &Explanation::Part::name);
    return found == reasons.breakdown.end() ? otherwise : Count::round(found->amount);
  };
  const Count launch =
      min(result.cycles,
          part("launch", cyclesOf(1e-9 * target_->number("launchNanoseconds").value_or(0))));
  const Count waiting =
      min(result.cycles - launch,
          part("memory", minusOrZero(memoryCycles(kernel.bytes),
                                     computeCycles(kernel.flops, kernel.element))));
  StepPrice price{.phases = {.exchange = waiting.value(),
                             .compute = (result.cycles - launch - waiting).value(),
                             .sync = launch.value()},
                  .flops = kernel.flops == 0 ? result.flops : kernel.flops,
                  .fidelity = result.fidelity,
                  .plan = planOf(vertex.name(), fields)};
  if (result.doubtful) {
    price.warnings = answer(vertex, fields, *target_).warnings;
  }
  return price;
}

StepPrice KernelPricer::standIn(const Kernel& kernel, std::string_view model) const {
  const std::string family = kernel.vertex.substr(0, kernel.vertex.find('<'));
  return {
      .phases = {.sync = cyclesOf(1e-9 * target_->number("launchNanoseconds").value_or(0)).value()},
      .flops = kernel.flops,
      .fidelity = Fidelity::Rough,
      .plan = planOf(fmt::format("{} for {}", model, kernel.vertex), kernel.fields),
      .warnings = {lack(family, model)}};
}

StepPrice KernelPricer::price(const Kernel& kernel) {
  if (const VertexType* vertex = find(kernel.vertex)) {
    Fields taken = kernel.fields;
    std::erase_if(taken, [&](const Field& field) { return !isTaken(*vertex, field.name()); });
    return ask(*vertex, taken, kernel);
  }
  static_cast<void>(needed("memoryBytesPerSecond", kernel.vertex));
  if (kernel.flops != 0 && peakFlopsPerSecond(kernel.element) == 0) {
    static_cast<void>(
        needed(fmt::format("matrixFlopsPerSecond.{}", spelling(kernel.element)), kernel.vertex));
  }
  StepPrice price = standIn(kernel, "the roofline");
  const Count busy = computeCycles(kernel.flops, kernel.element);
  price.phases.compute = busy.value();
  price.phases.exchange = minusOrZero(memoryCycles(kernel.bytes), busy).value();
  return price;
}

StepPrice KernelPricer::price(const work::Collective& collective) {
  constexpr std::array<std::string_view, 4> kNames{"all-reduce", "all-gather", "reduce-scatter",
                                                   "all-to-all"};
  const Kernel kernel{
      fmt::format("Collective<{}>", kNames.at(static_cast<std::size_t>(collective.kind))),
      {{"bytes", collective.bytes}, {"devices", collective.devices}}};
  StepPrice priced = has(kernel.vertex) ? price(kernel) : standIn(kernel, "a ring over the link");
  Count cycles = priced.phases.total();
  if (!has(kernel.vertex)) {
    // Each device passes on all but its own share, and twice over to reduce and then to gather.
    const double rounds = collective.kind == work::Collective::Kind::AllReduce ? 2 : 1;
    const double sent = rounds * collective.bytes.real() * (1 - 1 / collective.devices.real());
    cycles += cyclesOf(sent / needed("linkBytesPerSecond", kernel.vertex));
  }
  priced.phases = {.reduction = cycles.value()};
  return priced;
}

} // namespace vcost::model

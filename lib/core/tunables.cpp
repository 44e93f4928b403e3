#include "vcost/tunables.hpp"

#include "core/identifier.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "core/tuned_sets.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost {
namespace {

using TunableNumber = TunableSet::Number;

std::string tunedKey(const TunableSet& set, std::string_view number) {
  return fmt::format("{}{}.{}", detail::kTunedGroup, set.name(), number);
}

[[gnu::cold]] std::string unknownNumber(const TunableSet& set, std::string_view typed) {
  std::vector<std::string> names(set.numbers().size());
  std::ranges::transform(set.numbers(), names.begin(), &TunableNumber::name);
  return fmt::format("is unknown; {}", suggest(typed, "numbers of " + set.name(), names));
}

[[noreturn]] void rejectTunable(const TunableSet& set, std::string_view number,
                                std::string_view problem) {
  throw Error(ErrorCode::BadDeclaration,
              fmt::format("the tunable {} {}", inQuotes(fmt::format("{}.{}", set.name(), number)),
                          problem));
}

Estimate roughened(Estimate estimate) {
  estimate.fidelity = std::max(estimate.fidelity.value_or(Fidelity::Rough), Fidelity::Rough);
  estimate.doubtful = true;
  return estimate;
}

void warnOf(const Vertex& vertex, std::string_view warning) {
  if (Explanation* explanation = vertex.explanation();
      explanation != nullptr && std::ranges::count(explanation->warnings, warning) == 0) {
    explanation->warnings.emplace_back(warning);
  }
}

} // namespace

TunableSet::TunableSet(std::string name, std::vector<Number> numbers)
    : name_(std::move(name)), numbers_(std::move(numbers)) {
  if (!isIdentifier(name_) || name_ == "target" || numbers_.empty() ||
      numbers_.size() > kMostNumbers) {
    throw Error(ErrorCode::BadDeclaration,
                fmt::format("the set of tunables {} must have 1 to {} numbers, and be named by an "
                            "identifier other than 'target'",
                            inQuotes(name_), kMostNumbers));
  }
  for (Number& number : numbers_) {
    if (!isIdentifier(number.name) || detail::isWordOfRecord(number.name) ||
        std::ranges::count(numbers_, number.name, &Number::name) != 1) {
      rejectTunable(*this, number.name, "must be named by an identifier that is not taken");
    }
    const bool hasRange =
        number.least > 0 && number.least < number.most && std::isfinite(number.most / number.least);
    if (!hasRange) {
      rejectTunable(*this, number.name, "must have a range above zero, with the least value first");
    }
    if (std::isnan(number.prior) || number.prior < number.least || number.prior > number.most) {
      rejectTunable(*this, number.name,
                    fmt::format("must have a prior from {} to {}", number.least, number.most));
    }
    if (!std::isfinite(number.spread) || number.spread < 0) {
      rejectTunable(*this, number.name, "must have a spread above zero");
    }
    number.spread = number.spread == 0 ? std::log(number.most / number.least) / 4 : number.spread;
  }
}

std::size_t TunableSet::indexOf(std::string_view number) const {
  const auto found = std::ranges::find(numbers_, number, &Number::name);
  if (found == numbers_.end()) {
    rejectTunable(*this, number, unknownNumber(*this, number));
  }
  return static_cast<std::size_t>(found - numbers_.begin());
}

Tuned TunableSet::on(const Target& target) const {
  Tuned tuned(*this, target);
  std::ranges::transform(numbers_, tuned.values_.begin(), &Number::prior);
  const std::vector<detail::HeldSet>& sets = target.view<detail::HeldSets>().sets;
  const auto held = std::ranges::find(sets, name_, &detail::HeldSet::name);
  if (held == sets.end()) {
    return tuned;
  }
  tuned.held_ = &*held;
  for (const Setting& given : held->numbers) {
    const auto number = std::ranges::find(numbers_, given.key, &Number::name);
    if (number == numbers_.end()) {
      rejectKey(tunedKey(*this, given.key), unknownNumber(*this, given.key));
    }
    if (given.kind != Setting::Kind::Number || given.number < number->least ||
        given.number > number->most) {
      rejectKey(tunedKey(*this, given.key),
                fmt::format("must be a number from {} to {}", number->least, number->most));
    }
    tuned.values_.at(static_cast<std::size_t>(number - numbers_.begin())) = given.number;
  }
  return tuned;
}

bool Tuned::isFitted() const {
  return held_ != nullptr && held_->coverage && held_->coverage->seconds.most != 0 &&
         !held_->isOfOtherMachine;
}

bool Tuned::covers(const Estimate& estimate, const Parts& parts) const {
  const double cycle =
      Result{.cycles = 1, .runsOn = estimate.runsOn.value_or(RunsOn::Device)}.seconds(*target_);
  const Count launch = parts.launch.value_or(0);
  Coverage::Kernel kernel{.seconds = estimate.cycles.real() * cycle,
                          .launchSeconds = launch.real() * cycle,
                          .flops = estimate.flops.real()};
  const auto isCoveredAs = [&](bool isOfArithmetic) {
    kernel.isOfArithmetic = isOfArithmetic;
    return held_->coverage && held_->coverage->covers(kernel);
  };
  return parts.memory ? isCoveredAs(2 * *parts.memory < minusOrZero(estimate.cycles, launch))
                      : isCoveredAs(true) && isCoveredAs(false);
}

Estimate Tuned::judged(const Vertex& vertex, Estimate estimate, const Parts& parts) const {
  estimate = supporting(vertex, estimate);
  if (!isFitted()) {
    return estimate;
  }
  if (std::ranges::count(held_->timedVertices, vertex.name()) == 0) {
    warnOf(vertex, "the timings of this machine's calibration are of other vertices");
  } else if (held_->isOfOtherLink && vertex.has("devices")) {
    warnOf(vertex, "this machine's link is not the one on which its collectives were timed");
  } else if (!covers(estimate, parts)) {
    warnOf(vertex, "the timings of this machine's calibration cover no kernel near this size");
  } else {
    return estimate;
  }
  return roughened(estimate);
}

Estimate Tuned::supporting(const Vertex& vertex, Estimate estimate) const {
  if (vertex.explanation() != nullptr && !vertex.explanation()->onlyWarns) {
    explain(*vertex.explanation());
  }
  if (isFitted()) {
    estimate.fidelity = estimate.fidelity.value_or(Fidelity::Fitted);
    return estimate;
  }
  if (held_ == nullptr) {
    warnOf(vertex, "this machine has no calibration for such kernels, so priors stand in; "
                   "`vcost calibrate` makes one");
  } else if (held_->coverage && held_->coverage->seconds.most == 0) {
    warnOf(vertex, "this machine's calibration ended at the limit of a number's range");
  } else {
    warnOf(vertex, held_->coverage
                       ? "this machine has been changed since the timings of its calibration"
                       : "numbers under 'tuned' were set by hand, not fitted to timings");
  }
  return roughened(estimate);
}

void Tuned::explain(Explanation& explanation) const {
  std::string lender;
  if (!isFitted()) {
    lender = held_ != nullptr && held_->coverage ? "the machine as it was timed" : "priors";
  }
  std::vector<std::string> values;
  for (const TunableNumber& number : set_->numbers()) {
    const double value = at(values.size());
    values.push_back(fmt::format("{}={}", number.name, value));
    explanation.tunables.push_back({.key = tunedKey(*set_, number.name),
                                    .value = value,
                                    .typical = number.prior,
                                    .least = number.least,
                                    .most = number.most,
                                    .spread = number.spread,
                                    .borrowedFrom = lender});
  }
  explanation.notes.push_back(
      fmt::format("the {} numbers are {}", set_->name(), join(values, ", ")));
}

} // namespace vcost

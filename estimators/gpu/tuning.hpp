#pragma once

// A kernel's model is a formula and a struct of numbers, whose initialisers are their typical
// values. A set gives those numbers their names, so that each card can have values of its own.

#include "gpu/calibrations.hpp"
#include "gpu/card.hpp"
#include "vcost/coverage.hpp"
#include "vcost/estimate.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost::gpu {

/// A figure of a card in proportion to which a borrowed number is scaled.
using CardFigure = double (Card::*)() const;
inline constexpr CardFigure kByMemory = &Card::usableBandwidth;
inline constexpr CardFigure kBySmWidth = &Card::smWidth;

struct NumberRule {
  std::string_view name;
  double least;
  double most;
  double spread; ///< As in Tunable.
  CardFigure follows = nullptr;
};

template <typename Numbers> struct NumberSpec {
  double Numbers::* member;
  NumberRule rule;
};

/// Whether a lender suits a borrower better than a nearer architecture would.
using Likeness = bool (*)(const Target&, const Target&);

template <typename Numbers> struct NumberSet {
  std::string_view name;
  std::span<const NumberSpec<Numbers>> specs;
  /// The set to use unless the target itself holds this one; empty if there is none.
  std::string_view standIn{};
  Likeness isAlike = nullptr;
  /// Corrects the numbers that a card has borrowed.
  void (*adapt)(Numbers&, const Card&) = nullptr;
  /// Whether its timings hold only for the link on which they were taken.
  bool dependsOnLink = false;
};

/// Adds a warning, unless the query has it already.
void warnOnce(Explanation& explanation, std::string_view warning);

inline constexpr std::string_view kOtherLinkWarning =
    "this card's link is not the one on which its collectives were timed";

/// Where a card's values for one set come from.
struct Origin {
  enum class Kind : std::uint8_t {
    Own,
    OtherType,
    OtherCard,
    OtherLink,   ///< The card was timed, but with another link.
    ChangedCard, ///< The target holds the set, and has been changed since it was timed.
    ByHand,      ///< The target holds only a few of the numbers.
  };

  /// What does not depend on the type of a NumberSet.
  struct Rules {
    std::string_view set;
    std::string_view standIn;
    Likeness isAlike;
    bool dependsOnLink;
    std::size_t numbers;
  };

  Origin(const Target& target, const Rules& rules);

  /// The value of a number: the target's, else the lender's, else `typical`. Throws BadTarget.
  [[nodiscard]] double read(const Target& target, const NumberRule& number, double typical) const;
  /// Throws BadTarget for a key of no set, and for one of this set that is none of `numbers`.
  void checkKeys(const Target& target, std::span<const std::string_view> numbers) const;
  /// Adds a note, and unless the numbers are its own a warning. That names no set where the cause
  /// lies in the card, so that a network says it once.
  void explain(Explanation& explanation) const;
  /// As in Tunable.
  [[nodiscard]] std::string borrowedFrom() const;

  Kind kind = Kind::Own;
  std::string_view set;
  std::string_view lentSet;         ///< `set`, or its stand-in.
  std::optional<Target> lender;     ///< The built-in calibration behind what the target leaves out.
  std::optional<Coverage> coverage; ///< Of numbers that are its own, if that was recorded.
};

/// A card's values for one set.
template <typename Numbers> class Tuning {
public:
  Tuning(const Target& target, const NumberSet<Numbers>& set)
      : specs_(set.specs),
        origin_(target, {set.name, set.standIn, set.isAlike, set.dependsOnLink, set.specs.size()}) {
    std::vector<std::string_view> names;
    names.reserve(specs_.size());
    for (const NumberSpec<Numbers>& spec : specs_) {
      names.push_back(spec.rule.name);
      double& value = numbers_.*spec.member;
      value = origin_.read(target, spec.rule, value);
    }
    origin_.checkKeys(target, names);
    if (origin_.kind == Origin::Kind::OtherCard && set.adapt != nullptr) {
      set.adapt(numbers_, target.view<Card>());
    }
  }

  [[nodiscard]] const Numbers& numbers() const { return numbers_; }
  [[nodiscard]] bool isOwn() const { return origin_.kind == Origin::Kind::Own; }
  /// Null unless the numbers are the card's own, and say what their timings covered.
  [[nodiscard]] const Coverage* coverage() const {
    return origin_.coverage ? &*origin_.coverage : nullptr;
  }

  [[gnu::cold, gnu::noinline]] void explain(Explanation& explanation) const {
    origin_.explain(explanation);
    for (const NumberSpec<Numbers>& spec :
         specs_.first(explanation.onlyWarns ? 0 : specs_.size())) {
      explanation.tunables.push_back({.key = keyOf(origin_.set, spec.rule.name),
                                      .value = numbers_.*spec.member,
                                      .typical = Numbers{}.*spec.member,
                                      .least = spec.rule.least,
                                      .most = spec.rule.most,
                                      .spread = spec.rule.spread,
                                      .borrowedFrom = origin_.borrowedFrom()});
    }
  }

private:
  std::span<const NumberSpec<Numbers>> specs_;
  Origin origin_;
  Numbers numbers_{};
};

namespace views {
template <const auto& Set> struct TuningView {
  [[gnu::noinline]] explicit TuningView(const Target& target) : tuning(target, Set) {}

  decltype(Tuning(std::declval<const Target&>(), Set)) tuning;
};
} // namespace views

/// Looked up once for each target, and only for the sets that it is asked about.
template <const auto& Set> [[nodiscard, gnu::noinline]] const auto& tuningOf(const Target& target) {
  return target.view<views::TuningView<Set>>().tuning;
}

} // namespace vcost::gpu

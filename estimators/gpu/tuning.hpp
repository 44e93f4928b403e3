#pragma once

// A kernel's model is a formula and a struct of numbers, whose initialisers are their typical
// values. A set gives those numbers their names, so that each card can have values of its own.

#include "gpu/calibrations.hpp"
#include "gpu/card.hpp"
#include "vcost/estimate.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost::gpu {

template <typename Numbers> struct NumberSpec {
  std::string_view name;
  double Numbers::* member;
  double least;
  double most;
  double spread; ///< As in Tunable.
};

template <typename Numbers> struct NumberSet {
  std::string_view name;
  std::span<const NumberSpec<Numbers>> specs;
  /// The set to use unless the target itself holds this one; empty if there is none.
  std::string_view standIn{};
  /// Corrects numbers that the second target borrows from the first.
  void (*adapt)(Numbers&, const Target&, const Target&) = nullptr;
};

/// Where a card's values for one set come from.
struct Origin {
  enum class Kind : std::uint8_t { Own, OtherType, OtherCard };

  Origin(const Target& target, std::string_view set, std::string_view standIn);

  /// The value of a number: the target's, else the lender's, else `typical`. Throws BadTarget.
  [[nodiscard]] double read(const Target& target, std::string_view number, double typical,
                            double least, double most) const;
  /// Throws BadTarget for a key of the set that is none of `numbers`.
  void checkKeys(const Target& target, std::span<const std::string_view> numbers) const;
  /// Adds a note, or for borrowed numbers a warning.
  void explain(Explanation& explanation) const;
  [[nodiscard]] std::string lenderName() const { return lender ? lender->name() : ""; }

  Kind kind = Kind::Own;
  std::string_view set;
  std::string_view lentSet;     ///< `set`, or its stand-in.
  std::optional<Target> lender; ///< The built-in calibration behind what the target leaves out.
};

/// A card's values for one set.
template <typename Numbers> class Tuning {
public:
  Tuning(const Target& target, const NumberSet<Numbers>& set)
      : specs_(set.specs), origin_(target, set.name, set.standIn) {
    std::vector<std::string_view> names;
    names.reserve(specs_.size());
    for (const NumberSpec<Numbers>& spec : specs_) {
      names.push_back(spec.name);
      double& value = numbers_.*spec.member;
      value = origin_.read(target, spec.name, value, spec.least, spec.most);
    }
    origin_.checkKeys(target, names);
    if (origin_.kind == Origin::Kind::OtherCard && origin_.lender && set.adapt != nullptr) {
      set.adapt(numbers_, *origin_.lender, target);
    }
  }

  [[nodiscard]] const Numbers& numbers() const { return numbers_; }
  [[nodiscard]] bool isOwn() const { return origin_.kind == Origin::Kind::Own; }

  [[gnu::cold, gnu::noinline]] void explain(Explanation& explanation) const {
    origin_.explain(explanation);
    for (const NumberSpec<Numbers>& spec : specs_) {
      explanation.tunables.push_back(
          {.key = keyOf(origin_.set, spec.name),
           .value = numbers_.*spec.member,
           .typical = Numbers{}.*spec.member,
           .least = spec.least,
           .most = spec.most,
           .spread = spec.spread,
           .borrowedFrom = origin_.kind == Origin::Kind::OtherCard ? origin_.lenderName() : ""});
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
template <const auto& Set> [[nodiscard]] const auto& tuningOf(const Target& target) {
  return target.view<views::TuningView<Set>>().tuning;
}

} // namespace vcost::gpu

#pragma once

#include "vcost/estimate.hpp"
#include "vcost/target.hpp"
#include "vcost/vertex.hpp"

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

namespace detail {
struct HeldSet;
} // namespace detail

class Tuned;

/// Numbers of an estimator that `vcost calibrate` fits together, on a machine of any kind. A target
/// holds their values under the keys `tuned.SET.NUMBER`.
///
///     const TunableSet kMatmul("matmul",
///                              {{.name = "rate", .prior = 0.8, .least = 0.1, .most = 1}});
///
///     const Tuned tuned = kMatmul.on(target);
///     return tuned.judged(v, {.cycles = Count::round(atPeak / tuned["rate"]), .flops = flops});
class TunableSet {
public:
  static constexpr std::size_t kMostNumbers = 32;

  struct Number {
    std::string name;
    double prior = 0; ///< Its value until it is fitted, and what a fit draws it towards.
    double least = 0; ///< Above zero.
    double most = 0;
    /// How far the prior may be off, as a natural logarithm; by default, a quarter of the range.
    double spread = 0;
  };

  /// Throws BadDeclaration if a name is no identifier or is repeated, or a prior is out of range.
  TunableSet(std::string name, std::vector<Number> numbers);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const std::vector<Number>& numbers() const noexcept { return numbers_; }
  /// Throws BadDeclaration if there is no such number.
  [[nodiscard]] std::size_t indexOf(std::string_view number) const;

  /// It allocates only the first time that it sees a target. Throws BadTarget if the target holds
  /// a number that this set lacks, or one that is out of range.
  [[nodiscard]] Tuned on(const Target& target) const;

private:
  std::string name_;
  std::vector<Number> numbers_;
};

/// The values of a TunableSet on one target. Both must outlive it.
class Tuned {
public:
  [[nodiscard]] double at(std::size_t index) const { return values_.at(index); }
  [[nodiscard]] double operator[](std::string_view name) const { return at(set_->indexOf(name)); }

  /// `estimate`, but `rough` and with a warning unless the numbers were fitted on this machine, to
  /// timings that cover the query. It is this call that lets a timing of the query calibrate the
  /// set. `parts` tell whether the kernel is compute-bound or memory-bound. An estimate in a
  /// worker's cycles must say so in its `runsOn`.
  [[nodiscard]] Estimate judged(const Vertex& vertex, Estimate estimate,
                                const Parts& parts = {}) const;
  /// The same for an estimate that calibrates another set, whose `judged` must come first.
  [[nodiscard]] Estimate supporting(const Vertex& vertex, Estimate estimate) const;

private:
  friend class TunableSet;

  Tuned(const TunableSet& set, const Target& target) : set_(&set), target_(&target) {}

  [[nodiscard]] bool isFitted() const;
  [[nodiscard]] bool covers(const Estimate& estimate, const Parts& parts) const;
  [[gnu::cold]] void explain(Explanation& explanation) const;

  const TunableSet* set_;
  const Target* target_;
  const detail::HeldSet* held_ = nullptr;
  std::array<double, TunableSet::kMostNumbers> values_{};
};

} // namespace vcost

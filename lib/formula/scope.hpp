#pragma once

#include "vcost/tunables.hpp"

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vcost::formula {

using TunableSets = std::vector<TunableSet>;

/// The names that an estimator file gives to the formulas of one vertex.
struct Scope {
  /// Named formulas, which the parser expands like macros.
  std::map<std::string, std::string> terms{};
  /// The template arguments, by the names of their parameters.
  std::map<std::string, std::string> arguments{};
  std::shared_ptr<const TunableSets> sets{};
  /// How many more characters of formulas may be parsed, since terms and parameters multiply them.
  std::size_t* allowance = nullptr;
};

/// The tunable numbers that one query reads.
class TunedNumbers {
public:
  static constexpr std::size_t kMostSets = 16;

  TunedNumbers(const TunableSets& sets, const Target& target) : sets_(&sets), target_(&target) {}

  [[nodiscard]] double read(std::size_t set, std::size_t number) {
    std::optional<Tuned>& values = read_.at(set);
    return (values ? *values : values.emplace(sets_->at(set).on(*target_))).at(number);
  }

  /// The query calibrates the last of the sets that it has read, and rests on the others.
  [[nodiscard]] Estimate judged(const Vertex& vertex, Estimate estimate, const Parts& parts) const {
    bool isLast = true;
    for (std::size_t set = sets_->size(); set-- != 0;) {
      if (const std::optional<Tuned>& values = read_.at(set)) {
        estimate =
            isLast ? values->judged(vertex, estimate, parts) : values->supporting(vertex, estimate);
        isLast = false;
      }
    }
    return estimate;
  }

private:
  const TunableSets* sets_;
  const Target* target_;
  std::array<std::optional<Tuned>, kMostSets> read_;
};

} // namespace vcost::formula

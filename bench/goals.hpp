#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace vcost::bench {

/// The most that a benchmark may take, over its baseline.
struct Goal {
  std::string_view namePart;
  double ratio;
};

inline constexpr std::array kGoals{
    Goal{"Matmul/in lanes", 0.125},
    Goal{"Formula, ", 0.1},
    Goal{"/in lanes", 0.25},
    Goal{"/bound", 2},
    Goal{"/column", 1.2},
    Goal{"/registry", 1},
    Goal{"StartUp/", 4},
    Goal{"Recost/", 0.05},
    Goal{"Config/", 5},
    Goal{"Batch/", 0.25},
    Goal{"/ten times", 10},
    Goal{"/through C", 1.3},
    Goal{"/infeasible", 1.5},
    Goal{"Search/", 100},
    Goal{"Train/", 5},
    Goal{"Targets/changed", 10},
    Goal{"MillionPoints/", 1},
    Goal{"Stages/", 3},
    Goal{"Warning/", 1.8},
    Goal{"Model sweep/", 160},
    Goal{"Large search/", 300},
};

[[nodiscard]] constexpr std::optional<double> goalOf(std::string_view benchmark) {
  for (const auto& [namePart, ratio] : kGoals) {
    if (benchmark.find(namePart) != std::string_view::npos) {
      return ratio;
    }
  }
  return std::nullopt;
}

} // namespace vcost::bench

#include "vcost/estimate.hpp"

#include "vcost/target.hpp"

#include <algorithm>
#include <array>

namespace vcost {

std::string_view spelling(RunsOn runsOn) {
  constexpr std::array<std::string_view, 3> kNames{"tile", "worker", "device"};
  return kNames.at(static_cast<std::size_t>(runsOn));
}

std::string_view spelling(Fidelity fidelity) {
  constexpr std::array<std::string_view, 5> kNames{"measured", "detailed", "fitted", "rough",
                                                   "placeholder"};
  return kNames.at(static_cast<std::size_t>(fidelity));
}

double Result::clockCycles(const Target& target) const {
  const double slotLength = runsOn == RunsOn::Worker ? target.ipu().workerContexts.real() : 1;
  return static_cast<double>(cycles) * slotLength;
}

double Result::seconds(const Target& target) const {
  return clockCycles(target) / target.clockHz();
}

std::optional<double> Explanation::choice(std::string_view name) const {
  const auto found = std::ranges::find(choices, name, &Choice::name);
  return found != choices.end() ? std::optional(found->value) : std::nullopt;
}

} // namespace vcost

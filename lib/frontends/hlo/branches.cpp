#include "frontends/hlo/branches.hpp"

#include "core/text.hpp"
#include "frontends/hlo/translation.hpp"
#include "frontends/hlo/trips.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model::hlo {

/// Roughly its multiplications, or else the elements that it makes.
double Branches::weightOf(const Computation& computation, std::size_t depth) {
  // About what a GPU multiplies while its link sends one.
  constexpr double kMacsForSentElement = 1000;

  const auto [known, isNew] = weights_.emplace(&computation, 0);
  if (!isNew || depth == kDeepestNesting) {
    return known->second;
  }
  const auto weightOfCalled = [&](std::string_view name) {
    return name.empty() ? 0 : weightOf(module_->computation(name), depth + 1);
  };
  const bool hasLoops =
      std::ranges::count(computation.instructions, "while", &Instruction::opcode) != 0;
  const std::vector<Known> values =
      hasLoops ? knownIn(*module_, computation) : std::vector<Known>();
  for (const Instruction& each : computation.instructions) {
    double weight = each.shape.members.empty() ? each.shape.elements().real()
                                               : each.shape.members.front().elements().real();
    if (each.operands.size() > 1 && (each.opcode.ends_with("dot") || each.opcode == "convolution" ||
                                     each.opcode == "custom-call")) {
      // The three arrays of a product are mk, kn and mn.
      weight =
          std::sqrt(weight * computation.instructions[each.operands[0]].shape.elements().real() *
                    computation.instructions[each.operands[1]].shape.elements().real());
    }
    weight *= isCollective(each.opcode) ? kMacsForSentElement : 1;
    weight +=
        weightOfCalled(each.attributes["to_apply"]) + weightOfCalled(each.attributes["calls"]);
    if (each.opcode == "while" && !each.operands.empty()) {
      const std::uint64_t trips = tripCountOf(*module_, each, values[each.operands[0]]).value_or(1);
      weight += static_cast<double>(trips) * weightOfCalled(each.attributes["body"]);
    } else if (each.opcode == "conditional") {
      weight += weightOfCalled(std::ranges::max(branchesOf(each), {}, weightOfCalled));
    }
    known->second += weight;
  }
  return known->second;
}

std::vector<std::string_view> branchesOf(const Instruction& conditional) {
  const std::string_view listed = conditional.attributes["branch_computations"];
  if (listed.size() > 2) {
    return split(listed.substr(1, listed.size() - 2), ',');
  }
  return {conditional.attributes["true_computation"], conditional.attributes["false_computation"]};
}

std::size_t Branches::costliestOf(std::span<const std::string_view> names) {
  const auto costliest = std::ranges::max_element(
      names, {}, [&](std::string_view name) { return weightOf(module_->computation(name), 0); });
  return static_cast<std::size_t>(costliest - names.begin());
}

} // namespace vcost::model::hlo

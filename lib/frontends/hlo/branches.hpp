#pragma once

#include "frontends/hlo/module.hpp"

#include <map>
#include <span>

namespace vcost::model::hlo {

/// The names of its computations, in the order of their operands.
[[nodiscard]] std::vector<std::string_view> branchesOf(const Instruction& conditional);

/// Compares the branches of conditionals, before any machine is known.
class Branches {
public:
  explicit Branches(const Module* module) : module_(module) {}

  /// The position of the computation that does most.
  [[nodiscard]] std::size_t costliestOf(std::span<const std::string_view> names);

private:
  double weightOf(const Computation& computation, std::size_t depth);

  const Module* module_;
  std::map<const Computation*, double> weights_;
};

} // namespace vcost::model::hlo

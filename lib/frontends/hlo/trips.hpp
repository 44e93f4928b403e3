#pragma once

// How often a loop runs, from the integers that are known before the program does.

#include "frontends/hlo/module.hpp"

namespace vcost::model::hlo {

/// What is known of a value: a scalar's number, or the same of each member of a tuple.
struct Known {
  std::optional<double> number{};
  std::vector<Known> members{};
};

/// The element of a scalar constant.
[[nodiscard]] std::optional<double> literalOf(const Instruction& constant);
/// The result of arithmetic on known integers; nothing for any other instruction.
[[nodiscard]] std::optional<double> folded(const Instruction& instruction,
                                           std::span<const std::optional<double>> operands);
/// What is known of each instruction, whatever the arguments are.
[[nodiscard]] std::vector<Known> knownIn(const Module& module, const Computation& computation);
/// Nothing if it depends on data.
[[nodiscard]] std::optional<std::uint64_t> tripCountOf(const Module& module,
                                                       const Instruction& loop, const Known& first);

} // namespace vcost::model::hlo

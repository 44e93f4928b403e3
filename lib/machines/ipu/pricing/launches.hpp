#pragma once

#include "machines/machine.hpp"

#include <span>

namespace vcost::model {

/// The type in which an IPU holds an element outside its products.
[[nodiscard]] Type poplarType(Element element);

/// Adds a launch for each step of a program, and charges its work to that step's entry of `phases`.
/// Their vertex, fields and activity are filled in only if `describes` is set.
void addLaunches(Price& price, const graph::Program& program,
                 std::span<const planner::Phase> phases, const Registry& registry,
                 const Target& target, bool describes);

} // namespace vcost::model

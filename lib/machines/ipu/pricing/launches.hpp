#pragma once

#include "machines/machine.hpp"

#include <span>

namespace vcost::model {

/// The type in which an IPU holds an element outside its products.
[[nodiscard]] Type poplarType(Element element);

/// Adds a launch for each step of a program, whose work belongs to the entry of `phases`. Only if
/// it `describes` them do they have a vertex, or say what they are.
void addLaunches(Price& price, const graph::Program& program,
                 std::span<const planner::Phase> phases, const Registry& registry,
                 const Target& target, bool describes);

} // namespace vcost::model

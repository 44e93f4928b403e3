#pragma once

// What a module is run on: its devices, its arguments and its result.

#include "frontends/hlo/translation.hpp"

namespace vcost::model::hlo {

[[nodiscard]] Mesh meshOf(const Module& module);
[[nodiscard]] bool entersShardMap(const Instruction& instruction);
/// Adds them as inputs. One that only a shard_map takes has the shape that it has there.
[[nodiscard]] std::vector<Value> argumentsOf(const Module& module, Graph& g);
/// Adds the outputs. One that is aliased to a donated argument takes that one's memory.
void giveResult(const Module& module, Graph& g, std::span<const Value> arguments, Value result);

} // namespace vcost::model::hlo

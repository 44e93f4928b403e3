#pragma once

// What a module is run on: its devices and its arguments.

#include "frontends/hlo/translation.hpp"

namespace vcost::model::hlo {

[[nodiscard]] Mesh meshOf(const Module& module);
[[nodiscard]] bool entersShardMap(const Instruction& instruction);
/// Adds them as inputs. One that only a shard_map takes has the shape that it has there.
[[nodiscard]] std::vector<Value> argumentsOf(const Module& module, Graph& g);

} // namespace vcost::model::hlo

#pragma once

#include "command.hpp"
#include "query/target_chooser.hpp"
#include "vcost/registry.hpp"

namespace vcost::cli {

/// The flags that every subcommand takes.
[[nodiscard]] Options sharedOptions();

[[nodiscard]] Registry chosenRegistry(const Invocation& invocation);
/// What `--target` and `--set` ask for.
[[nodiscard]] query::TargetChooser chosenTargets(const Invocation& invocation);
[[nodiscard]] Settings chosenSettings(const Invocation& invocation);

[[nodiscard]] Option layoutOption();
/// Adds what `--layout` asks for.
void addLayouts(const Invocation& invocation, Fields& fields);

} // namespace vcost::cli

#pragma once

#include "command.hpp"
#include "io/target_chooser.hpp"
#include "vcost/modules/xla.hpp"
#include "vcost/registry.hpp"

namespace vcost::cli {

enum class TargetCount : std::uint8_t { One, Several };

/// The flags that every subcommand takes.
[[nodiscard]] Options sharedOptions(TargetCount targets = TargetCount::One);

/// Prints the warnings.
[[nodiscard]] xla::Profiles loadProfiles(const std::vector<std::string>& paths);
/// A built-in target, a target file or one of XLA's device descriptions.
[[nodiscard]] Target loadTarget(const Registry& registry, const std::string& nameOrPath);

[[nodiscard]] Registry chosenRegistry(const Invocation& invocation);
/// What `--target` and `--set` ask for. `vertex` is given if all queries are of that one.
[[nodiscard]] io::TargetChooser
chosenTargets(const Invocation& invocation, const Registry& registry, std::string_view vertex = {});
/// The same, for a file that holds a target of its own.
[[nodiscard]] io::TargetOverride chosenOverride(const Invocation& invocation,
                                                const Registry& registry);
/// Every `--target`, before `--set`.
[[nodiscard]] std::vector<Target>
namedTargets(const Invocation& invocation, const Registry& registry, std::string_view vertex = {});
[[nodiscard]] Settings chosenSettings(const Invocation& invocation);

/// Prints the warnings of a total. If it rests on a placeholder, this warns of that too or, under
/// `--strict`, throws.
void reportDoubts(const Invocation& invocation, Fidelity fidelity,
                  const std::vector<std::string>& warnings = {});

/// The file of a batch, and `--jobs`.
[[nodiscard]] Options batchOptions();

[[nodiscard]] Option layoutOption();
/// Adds what `--layout` asks for.
void addLayouts(const Invocation& invocation, Fields& fields);

} // namespace vcost::cli

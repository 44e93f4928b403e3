#include "shared_options.hpp"

#include "commands/doubts.hpp"
#include "console.hpp"
#include "io/field_reader.hpp"
#include "io/target_file.hpp"
#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"
#include "vcost/plugin.hpp"
#include "xla/profiles/device_description.hpp"

namespace vcost::cli {

Options sharedOptions(TargetCount targets) {
  const bool several = targets == TargetCount::Several;
  return {
      {"--target", several ? Takes::Many : Takes::One, "NAME|FILE",
       several ? "A machine (default ipu2, or h100 for gpu::); may be repeated"
               : "The machine (default ipu2, or h100 for gpu::)",
       Role::NameOrInput},
      {"--set", Takes::Many, "KEY=VALUE", "Change a key of the target; may be repeated"},
      {"--plugin", Takes::Many, "LIB", "A library of estimators, trusted to run; may be repeated",
       Role::Input},
      {"--estimators", Takes::Many, "FILE", "Formulas, from fit or by hand; may be repeated",
       Role::Input},
      {"--profiles", Takes::Many, "FILE", "Measured GPU costs, in XLA's formats; may be repeated",
       Role::Input},
      {"--strict", Takes::Nothing, "", "Refuse a placeholder figure"},
      {"--json", Takes::Nothing, "", "Print JSON"},
  };
}

xla::Profiles loadProfiles(const std::vector<std::string>& paths) {
  xla::Profiles profiles;
  for (const std::string& path : paths) {
    printWarnings(profiles.load(path));
  }
  return profiles;
}

Registry chosenRegistry(const Invocation& invocation) {
  Registry registry = builtinRegistry(loadProfiles(invocation.all("--profiles")));
  for (const std::string& path : invocation.all("--plugin")) {
    loadPlugin(registry, path);
  }
  for (const std::string& path : invocation.all("--estimators")) {
    fit::loadEstimators(registry, path);
  }
  return registry;
}

Target loadTarget(const Registry& registry, const std::string& nameOrPath) {
  return xla::loadTargetOrDevice(registry, nameOrPath);
}

io::TargetChooser chosenTargets(const Invocation& invocation, const Registry& registry,
                                std::string_view vertex) {
  if (vertex.empty() && !invocation.has("--target")) {
    return {registry, chosenSettings(invocation)};
  }
  const std::string usual(io::usualTarget(registry, vertex));
  return io::TargetChooser(loadTarget(registry, invocation.one("--target", usual)),
                           chosenSettings(invocation), registry);
}

io::TargetOverride chosenOverride(const Invocation& invocation, const Registry& registry) {
  io::TargetOverride wanted{.changes = chosenSettings(invocation)};
  if (invocation.has("--target")) {
    wanted.target = loadTarget(registry, invocation.one("--target"));
  }
  return wanted;
}

std::vector<Target> namedTargets(const Invocation& invocation, const Registry& registry,
                                 std::string_view vertex) {
  std::vector<Target> named;
  for (const std::string& name : listedNames(invocation, "--target")) {
    named.push_back(loadTarget(registry, name));
  }
  return named.empty() ? std::vector{chosenTargets({}, registry, vertex).fallback()} : named;
}

Settings chosenSettings(const Invocation& invocation) {
  Settings settings;
  for (const std::string& assignment : invocation.all("--set")) {
    settings.push_back(io::parseSetting(assignment));
  }
  return settings;
}

void reportDoubts(const Invocation& invocation, Fidelity fidelity,
                  const std::vector<std::string>& warnings) {
  printWarnings(commands::doubtsOfTotal(fidelity, warnings, invocation.has("--strict")));
}

Options batchOptions() {
  return {{"file", Takes::OneRequired, "", "JSON Lines; - is standard input", Role::Input},
          {"-j,--jobs", Takes::One, "N", "Answer on N threads, in the same order"}};
}

Option layoutOption() {
  return {"--layout", Takes::Many, "FIELD=LAYOUT",
          "A field's pointer layout, or one for each level: A=Span,ShortSpan"};
}

void addLayouts(const Invocation& invocation, Fields& fields) {
  for (const std::string& assignment : invocation.all("--layout")) {
    const auto [name, layouts] = io::splitAssignment(assignment);
    io::setLayouts(fields, name, layouts);
  }
}

} // namespace vcost::cli

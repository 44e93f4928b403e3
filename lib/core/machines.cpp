#include "core/machines.hpp"

#include "core/builtin_kinds.hpp"
#include "core/identifier.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "core/tuned_sets.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace vcost {
namespace {

using enum TargetKey::Domain;
using SharedKind = std::shared_ptr<const KnownKind>;

constexpr Category<KnownKind> kKinds{"kind of machine"};
constexpr Category<Target> kTargets{"target"};

/// What a target file holds besides the keys of its machine.
constexpr std::array<std::string_view, 3> kFileKeys{"version", "base", "note"};

/// The keys of every machine.
std::vector<TargetKey> identityKeys() {
  return {{Text, "name", "What results call the machine"},
          {Text, "kind", "The kind of machine"},
          {Text, "architecture", "The instruction set"},
          TargetKey(Real, "clockHz", "Clock frequency").between(1e6, 1e11),
          {Any, "extra.", "A value for a user's own estimators"}};
}

std::vector<TargetKey> commonKeys(std::string_view kind) {
  return withLinkKeys(
      {TargetKey(Text, "architecture", "The instruction set").byDefault(kind),
       TargetKey(Whole, "memoryBytes", "Device memory; 0 if unknown").between(0, 1e18).byDefault(0),
       TargetKey(Real, "memoryBytesPerSecond", "Its bandwidth").between(1e6, 1e18).optional(),
       TargetKey(Whole, "onChipBytes", "Memory on the chip that a compiler manages")
           .between(0, 1e18)
           .optional(),
       TargetKey(Real, kMatrixRateGroup, "Peak of the matrix units for a type of input")
           .between(1e6, 1e21),
       TargetKey(Real, "launchNanoseconds", "Launching a kernel").between(0, 1e9).byDefault(0)});
}

/// `keys` and then `more`, of which any that has a name among `keys` takes its place.
std::vector<TargetKey> merged(std::vector<TargetKey> keys, const std::vector<TargetKey>& more) {
  for (const TargetKey& key : more) {
    if (const auto same = std::ranges::find(keys, key.name, &TargetKey::name); same != keys.end()) {
      *same = key;
    } else {
      keys.push_back(key);
    }
  }
  return keys;
}

/// A target shows its tuned keys last, as there may be hundreds.
std::vector<TargetKey> withTunedKeys(std::vector<TargetKey> keys) {
  keys.emplace_back(Any, detail::kTunedGroup, "A figure that was fitted to this machine's kernels");
  return keys;
}

KnownKind withCommonKeys(MachineKind kind, std::string module) {
  kind.keys = withTunedKeys(merged(merged(identityKeys(), commonKeys(kind.name)), kind.keys));
  return {std::move(kind), std::move(module)};
}

const std::array<SharedKind, 2>& coreKinds() {
  const auto known = [](MachineKind kind) {
    kind.keys = withTunedKeys(merged(identityKeys(), kind.keys));
    return std::make_shared<const KnownKind>(KnownKind{std::move(kind), "core"});
  };
  static const std::array<SharedKind, 2> kCore{known(ipuKind()), known(gpuKind())};
  return kCore;
}

void checkOwnKey(const TargetKey& key, const MachineKind& kind) {
  const std::string stem = isGroup(key) ? key.name.substr(0, key.name.size() - 1) : key.name;
  if (!std::ranges::all_of(split(stem, '.'), isIdentifier)) {
    rejectKey(key.name, "must be named by identifiers, with dots between them");
  }
  if (std::ranges::count(kFileKeys, stem) != 0 || stem == "extra" ||
      findKey(identityKeys(), key.name) != nullptr) {
    rejectKey(key.name, "belongs to every target, and cannot be declared");
  }
  if (std::ranges::count(kind.keys, key.name, &TargetKey::name) != 1) {
    rejectKey(key.name, "is declared twice");
  }
  if (key.least > key.most) {
    rejectKey(key.name, "has an empty range");
  }
  if (key.defaultValue && isGroup(key)) {
    rejectKey(key.name, "is a group, and cannot have a default");
  }
  if (key.defaultValue) {
    checkSetting(key, *key.defaultValue);
  }
}

/// The last `kind` among `settings`.
std::string kindIn(const Settings& settings, std::string_view otherwise) {
  const auto found = std::find_if(settings.rbegin(), settings.rend(),
                                  [](const Setting& setting) { return setting.key == "kind"; });
  return found == settings.rend() ? std::string(otherwise) : valueText(*found);
}

/// Throws if `settings`, which name no kind, have a key that an IPU lacks and another kind has.
void rejectMissingKind(const Settings& settings, const Machines& machines) {
  const std::vector<TargetKey> anyKinds = machines.keys();
  const auto isOfKind = [&](std::string_view kind, const Setting& setting) {
    return findKey(machines.kind(kind)->keys, setting.key) != nullptr;
  };
  const auto foreign = std::ranges::find_if(settings, [&](const Setting& each) {
    return !isOfKind(kIpuKind, each) && findKey(anyKinds, each.key) != nullptr;
  });
  if (foreign != settings.end()) {
    rejectKey("kind",
              fmt::format(R"(is missing; a target without "kind" is an IPU, which has no {}. Add )"
                          R"({}the kind of your own machine, or start from a "base")",
                          inQuotes(foreign->key),
                          isOfKind(kGpuKind, *foreign) ? R"("kind": "gpu" or )" : ""));
  }
}

/// Runs `action`, and blames the current module for its errors.
auto declaring(const Registry& registry, std::string_view what, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    const std::string& module = detail::Declarations::currentModule(registry);
    throw Error(ErrorCode::BadDeclaration, error.what(), error.field())
        .within(fmt::format("module {} declares {}", inQuotes(module), what));
  }
}

} // namespace

std::vector<TargetKey> withLinkKeys(std::vector<TargetKey> keys) {
  const std::array links{
      TargetKey(Real, "linkBytesPerSecond", "What it can send to other devices")
          .between(1e6, 1e18)
          .optional(),
      TargetKey(Whole, "linkDevices", "Most devices that the link joins")
          .between(1, 1 << 20)
          .optional(),
      TargetKey(Real, "networkBytesPerSecond", "What it can send to devices beyond those")
          .between(1e6, 1e18)
          .optional(),
      TargetKey(Real, "hostBytesPerSecond", "What the link to the host carries in one direction")
          .between(1e6, 1e18)
          .optional()};
  for (const TargetKey& key : links) {
    if (findKey(keys, key.name) == nullptr) {
      keys.push_back(key);
    }
  }
  return keys;
}

std::vector<TargetKey> targetKeys(std::string_view kind) { return Machines().kind(kind)->keys; }

Machines::Machines(const Registry& registry) : targets_(declaredIn(registry, kTargets)) {
  for (const Declared<KnownKind>& declared : declaredIn(registry, kKinds)) {
    kinds_.push_back(declared.value);
  }
}

SharedKind Machines::kind(std::string_view name) const {
  const auto hasName = [&](const SharedKind& known) {
    return equalsIgnoringCase(known->name, name);
  };
  if (const auto* core = std::ranges::find_if(coreKinds(), hasName); core != coreKinds().end()) {
    return *core;
  }
  if (const auto declared = std::ranges::find_if(kinds_, hasName); declared != kinds_.end()) {
    return *declared;
  }
  if (!isIdentifier(name)) {
    rejectKey("kind", fmt::format("is {}, but it must be an identifier, such as ipu, gpu or my_npu",
                                  inQuotes(name)));
  }
  return std::make_shared<const KnownKind>(withCommonKeys({.name = std::string(name)}, {}));
}

std::vector<TargetKey> Machines::keys() const {
  std::vector<TargetKey> all;
  const auto add = [&](const SharedKind& known) { all = merged(std::move(all), known->keys); };
  std::ranges::for_each(coreKinds(), add); // Between them, they have the common keys too.
  std::ranges::for_each(kinds_, add);
  return all;
}

Target Machines::make(const Settings& settings) const {
  try {
    return detail::TargetData::make(kind(kindIn(settings, kIpuKind)), settings);
  } catch (const Error& error) {
    const auto tellsKind = [](const Setting& each) {
      return each.key == "kind" || each.key == "tiles";
    };
    if (std::ranges::any_of(settings, tellsKind)) {
      throw;
    }
    rejectMissingKind(settings, *this);
    throw Error(error.code(),
                fmt::format(R"({} (a target without "kind" is an IPU))", error.what()),
                error.field());
  }
}

Target Machines::change(const Target& base, const Settings& changes) const {
  if (changes.empty()) {
    return base;
  }
  SharedKind itsKind = detail::TargetData::of(base).kind;
  if (const std::string wanted = kindIn(changes, base.kind());
      !equalsIgnoringCase(wanted, base.kind())) {
    if (!itsKind->module.empty()) {
      rejectKey("kind", fmt::format("cannot change from {} to {}, since {} has keys of its own; "
                                    "describe the new machine without a base",
                                    inQuotes(base.kind()), inQuotes(wanted), base.kind()));
    }
    itsKind = kind(wanted);
  }
  return detail::TargetData::change(base, std::move(itsKind), changes);
}

void Registry::addKind(MachineKind kind) {
  declaring(*this, fmt::format("the kind of machine {}", inQuotes(kind.name)), [&] {
    if (const std::string earlier = Machines(*this).kind(kind.name)->module; !earlier.empty()) {
      throw Error(ErrorCode::BadDeclaration,
                  fmt::format("module {} has declared it already", inQuotes(earlier)));
    }
    for (const TargetKey& key : kind.keys) {
      checkOwnKey(key, kind);
    }
  });
  std::string name = kind.name;
  declare(*this, kKinds, std::move(name),
          withCommonKeys(std::move(kind), detail::Declarations::currentModule(*this)));
}

void Registry::addTarget(const Settings& settings) {
  const Target added = declaring(*this, "a target", [&] {
    Target made(settings, *this);
    if (std::ranges::count(settings, "name", &Setting::key) == 0 ||
        made.name().find_first_of("./, ") != std::string::npos) {
      rejectKey("name", "must be given, and have no dot, slash, comma or space");
    }
    if (std::ranges::count(Target::builtinNames(), lowercase(made.name())) != 0) {
      rejectKey("name", fmt::format("is {}, which is a built-in target", inQuotes(made.name())));
    }
    return made;
  });
  declare(*this, kTargets, lowercase(added.name()), added);
}

} // namespace vcost

#include "io/target_chooser.hpp"

#include "core/builtin_kinds.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "io/target_file.hpp"

#include <algorithm>
#include <utility>

namespace vcost::io {
namespace {

/// Bounds the memory of a stream in which every line has its own target.
constexpr std::size_t kMostTargetsKept = 256;
constexpr std::size_t kSpellingsSeen = 2048;

constexpr std::string_view kUsualIpu = "ipu2";
constexpr std::string_view kUsualGpu = "h100";

} // namespace

std::string_view usualTarget(const Registry& registry, std::string_view vertex) {
  const auto usualFor = [](std::string_view name) {
    return equalsIgnoringCase(name.substr(0, name.find("::")), kGpuKind) ? kUsualGpu : kUsualIpu;
  };
  if (vertex.find("::") < vertex.find('<')) {
    return usualFor(trimmed(vertex));
  }
  try {
    return usualFor(registry.resolve(vertex).name());
  } catch (const Error&) {
    return kUsualIpu; // Whoever estimates the vertex will say what is wrong with it.
  }
}

TargetChooser::TargetChooser(const Target& fallback, Settings changes, Machines machines)
    : fallbacks_{{fallback, machines.change(fallback, changes)}}, changes_(std::move(changes)),
      machines_(std::move(machines)) {}

TargetChooser::TargetChooser(const Registry& registry, Settings changes)
    : fallbacks_{{Target::named(kUsualIpu)}, {Target::named(kUsualGpu)}}, registry_(&registry),
      changes_(std::move(changes)), machines_(registry) {
  // Changes that suit neither are refused at once, and not for each query.
  const std::vector<TargetKey> ipuKeys = targetKeys(kIpuKind);
  const std::vector<TargetKey> gpuKeys = targetKeys(kGpuKind);
  const auto isOnlyOfGpus = [&](const Setting& change) {
    return findKey(ipuKeys, change.key) == nullptr && findKey(gpuKeys, change.key) != nullptr;
  };
  current_ = std::ranges::any_of(changes_, isOnlyOfGpus) ? 1 : 0;
  static_cast<void>(fallback());
}

void TargetChooser::turnTo(std::string_view vertex) {
  if (registry_ != nullptr && vertex != vertex_) {
    current_ = usualTarget(*registry_, vertex) == kUsualGpu ? 1 : 0;
    vertex_ = vertex;
  }
}

const Target& TargetChooser::fallback() const {
  auto& [original, changed] = fallbacks_[current_];
  return changed ? *changed : changed.emplace(machines_.change(original, changes_));
}

const Target& TargetChooser::choose(std::optional<Json> target) {
  if (!target) {
    return fallback();
  }
  spelling_.clear();
  JsonWriter(spelling_).value(*target);
  spelling_ += original().name(); // The base of an object that names none.
  if (const auto known = bySpelling_.find(spelling_); known != bySpelling_.end()) {
    return known->second;
  }
  std::string spelling = spelling_; // Building it may choose its base.
  const Target& built = latest_.emplace(build(*target));
  seen_.resize(kSpellingsSeen);
  const std::size_t hash = std::hash<std::string>()(spelling);
  // Two slots, so that two targets which share one and take turns are still kept.
  const std::size_t slot = 2 * (hash % (kSpellingsSeen / 2));
  if (seen_[slot] != hash && seen_[slot + 1] != hash) {
    seen_[slot + 1] = std::exchange(seen_[slot], hash);
    return built;
  }
  if (bySpelling_.size() == kMostTargetsKept) {
    bySpelling_.clear();
  }
  return bySpelling_.emplace(std::move(spelling), built).first->second;
}

Target TargetChooser::build(Json target) {
  if (target.is(JsonKind::String)) {
    return namedTarget(target.string(), machines_).with(changes_);
  }
  if (!target.is(JsonKind::Object)) {
    target.reject("the name of a target, or an object");
  }
  const Settings own = readSettings(target);
  if (const auto base = target.find("base")) {
    static_cast<void>(base->string()); // Only a name will do.
    return choose(base).with(own);
  }
  return target.find("kind") ? machines_.make(own) : fallback().with(own);
}

Target TargetOverride::applyTo(std::optional<Json> stored, const Machines& machines) const {
  return machines.change(
      target ? *target : TargetChooser(Target::named(kUsualIpu), {}, machines).choose(stored),
      changes);
}

} // namespace vcost::io

#include "io/target_chooser.hpp"

#include "io/json_writer.hpp"
#include "io/target_file.hpp"

#include <utility>

namespace vcost::io {
namespace {

/// Bounds the memory of a stream in which every line has its own target.
constexpr std::size_t kMostTargetsKept = 256;

} // namespace

TargetChooser::TargetChooser(const Target& fallback, Settings changes, Machines machines)
    : original_(fallback), fallback_(machines.change(fallback, changes)),
      changes_(std::move(changes)), machines_(std::move(machines)) {}

const Target& TargetChooser::choose(std::optional<Json> target) {
  if (!target) {
    return fallback_;
  }
  spelling_.clear();
  JsonWriter(spelling_).value(*target);
  if (const auto known = bySpelling_.find(spelling_); known != bySpelling_.end()) {
    return known->second;
  }
  if (bySpelling_.size() == kMostTargetsKept) {
    bySpelling_.clear();
  }
  return bySpelling_.emplace(spelling_, build(*target)).first->second;
}

Target TargetChooser::build(Json target) const {
  if (target.is(JsonKind::String)) {
    return namedTarget(target.string(), machines_).with(changes_);
  }
  if (!target.is(JsonKind::Object)) {
    target.reject("the name of a target, or an object");
  }
  const Settings own = readSettings(target);
  if (const auto base = target.find("base")) {
    return namedTarget(base->string(), machines_).with(changes_).with(own);
  }
  return target.find("kind") ? machines_.make(own) : fallback_.with(own);
}

Target TargetOverride::applyTo(std::optional<Json> stored, const Machines& machines) const {
  return machines.change(target ? *target
                                : TargetChooser(Target::named("ipu2"), {}, machines).choose(stored),
                         changes);
}

} // namespace vcost::io

#include "machines/ipu/planner/plan_file.hpp"

#include "core/text.hpp"
#include "io/file.hpp"
#include "machines/ipu/planner/plan_json.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::planner {
namespace {

PlanFile costedOn(const Target& target, io::Json saved, const Registry& registry) {
  return {costSavedPlan(Planner(registry, target), saved), target};
}

PlanFile costedByKeys(io::Json saved, io::Json keys, const Registry& registry,
                      const io::TargetOverride& wanted, Speller speller) {
  PlanFile file = costedOn(wanted.applyTo(keys, registry), saved, registry);
  const std::optional<io::Json> name = saved.find("target");
  const std::optional<io::Json> ownName = keys.object().find("name");
  if (name && ownName && name->string() != ownName->string()) {
    file.plan.warnings.push_back(spell(
        {fmt::format("'target' is {}, but the plan is costed on its 'targetKeys', those of {}; to "
                     "cost it on another target, give ",
                     inQuotes(name->string()), inQuotes(ownName->string())),
         Hint{"target"}},
        speller));
  }
  return file;
}

/// The plans of release 0.1.0 hold only the name of their target, and not its keys.
PlanFile costedByName(io::Json saved, const Registry& registry, const io::TargetOverride& wanted,
                      Speller speller) {
  const std::optional<io::Json> stored = saved.find("target");
  const std::string_view name = stored ? stored->string() : "ipu2";
  const std::vector<std::string> names = registry.targets();
  const bool isKnown = std::ranges::any_of(
      names, [&](const std::string& known) { return equalsIgnoringCase(known, name); });
  PlanFile file =
      costedOn(wanted.applyTo(isKnown ? stored : std::nullopt, registry), saved, registry);
  const std::uint64_t before = saved.countOr("cycles", file.plan.cycles());
  if (!isKnown) {
    file.plan.warnings.push_back(spell(
        {fmt::format("the plan holds only the name of its target, {}, which is not built in, so it "
                     "is costed on {}; give the file of that target with ",
                     inQuotes(name), file.target.name()),
         Hint{"target"}},
        speller));
  } else if (wanted.changes.empty() && before != file.plan.cycles()) {
    file.plan.warnings.push_back(spell(
        {fmt::format("the plan took {} cycles when it was saved, and holds only the name of its "
                     "target, {}; if it was made with keys changed, give them again with ",
                     before, inQuotes(name)),
         Hint{"settings"}},
        speller));
  }
  return file;
}

} // namespace

PlanFile readPlanFile(io::Json saved, const Registry& registry, const io::TargetOverride& wanted,
                      Speller speller) {
  const std::optional<io::Json> keys = saved.find("targetKeys");
  if (wanted.target) {
    return costedOn(wanted.applyTo(keys, registry), saved, registry);
  }
  return keys ? costedByKeys(saved, *keys, registry, wanted, speller)
              : costedByName(saved, registry, wanted, speller);
}

PlanFile readPlanFile(const std::string& path, const Registry& registry,
                      const io::TargetOverride& wanted, Speller speller) {
  return io::readJsonFile(
      path, [&](io::Json saved) { return readPlanFile(saved, registry, wanted, speller); });
}

PlanFile PlanFile::fromFile(const std::string& path, const Registry& registry,
                            const std::optional<Target>& instead) {
  return readPlanFile(path, registry, {instead});
}

PlanFile PlanFile::fromJson(std::string_view json, const Registry& registry,
                            const std::optional<Target>& instead) {
  return readPlanFile(io::JsonParser().parse(json), registry, {instead});
}

std::string PlanFile::json() const {
  return io::indented([&](io::JsonWriter& json) {
    writePlan(json.beginObject(), plan, target);
    json.endObject();
  });
}

void PlanFile::save(const std::string& path) const { io::writeFile(path, json()); }

} // namespace vcost::planner

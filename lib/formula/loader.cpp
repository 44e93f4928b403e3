#include "core/catalogue.hpp"
#include "core/machines.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "formula/entry_estimator.hpp"
#include "formula/entry_family.hpp"
#include "io/file.hpp"
#include "vcost/error.hpp"
#include "vcost/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace vcost::formula {
namespace {

/// Catches a mistyped key when the file is read. Whether the target has it shows in a query.
void checkTargetKeys(const Entry& entry, const std::vector<TargetKey>& keys) {
  for (const Formula* formula : formulasOf(entry)) {
    for (const std::string& key : formula->targetKeys()) {
      if (findKey(keys, key) == nullptr) {
        std::vector<std::string> names(keys.size());
        std::ranges::transform(keys, names.begin(), shownName);
        throw Error(ErrorCode::BadInput,
                    fmt::format("the formula {}: no kind of target has a key {}; {}",
                                inQuotes(formula->text()), inQuotes(key),
                                suggest(key, "keys", names)));
      }
    }
  }
}

/// Throws the registry's own account of a name that it does not know, with `advice`.
void rejectUnknown(const Registry& registry, std::string_view vertex, std::string_view advice) {
  try {
    static_cast<void>(registry.resolve(vertex));
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{} ({})", error.what(), advice));
  }
}

void addEntries(Registry& registry, const std::vector<Entry>& entries) {
  const Registry before = registry;
  const std::vector<TargetKey> keys = Machines(registry).keys();
  std::set<std::string> added;
  for (const Entry& entry : entries) {
    try {
      const std::optional<VertexType> replaced = overriddenBy(before, entry.vertex);
      if (!replaced && !entry.fields && isOfKnownFamily(before, entry.vertex)) {
        rejectUnknown(before, entry.vertex, "to add a vertex to this family, declare its 'fields'");
      }
      checkTargetKeys(entry, keys);
      Family family = familyOf(entry, replaced);
      const std::string name = VertexName{family.name, *family.combinations().begin()}.text();
      if (!added.insert(lowercase(name)).second) {
        throw Error(ErrorCode::DuplicateVertex, "the file has two estimators for it; keep one");
      }
      if (replaced) {
        registry.addOverride(std::move(family));
      } else {
        registry.add(std::move(family));
      }
      static_cast<void>(registry.resolve(name)); // Its declaration is checked on first use.
    } catch (const Error& error) {
      throw error.within(inQuotes(entry.vertex));
    }
  }
}

} // namespace

bool isOfKnownFamily(const Registry& registry, std::string_view vertex) {
  return Catalogue::of(registry).isTaken(VertexName::parse(vertex).family);
}

std::optional<VertexType> overriddenBy(const Registry& registry, std::string_view vertex) {
  if (!isOfKnownFamily(registry, vertex)) {
    return std::nullopt;
  }
  if (registry.contains(vertex)) {
    return registry.resolve(vertex);
  }
  if (!Catalogue::of(registry).hasFullName(VertexName::parse(vertex).family)) {
    rejectUnknown(registry, vertex, "a new vertex needs its full name, such as acme::Kernel");
  }
  return std::nullopt;
}

} // namespace vcost::formula

void vcost::fit::loadEstimators(Registry& registry, const std::string& path) {
  const std::string text = io::readText(path);
  try {
    const std::vector<formula::Entry> entries = formula::parseEntries(text);
    registry.addModule(path, [&](Registry& into) { formula::addEntries(into, entries); });
  } catch (const Error& error) {
    throw error.within(printable(path));
  }
}

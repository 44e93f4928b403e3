#include "core/catalogue.hpp"
#include "core/machines.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "formula/entry_estimator.hpp"
#include "io/file.hpp"
#include "vcost/error.hpp"
#include "vcost/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace vcost::formula {
namespace {

const FieldSpec* specNamed(const FieldSpecs& specs, const std::string& name) {
  const auto found = std::find_if(specs.begin(), specs.end(),
                                  [&](const FieldSpec& spec) { return spec.name == name; });
  return found == specs.end() ? nullptr : &*found;
}

bool reads(const Formula& formula, const std::string& field) {
  return std::any_of(formula.inputs().begin(), formula.inputs().end(),
                     [&](const Formula::Input& input) { return input.field == field; });
}

/// The fields that the formulas name, for an entry that declares none.
FieldSpecs impliedFields(const Entry& entry) {
  FieldSpecs specs;
  for (const Formula* formula : formulasOf(entry)) {
    for (const Formula::Input& input : formula->inputs()) {
      if (specNamed(specs, input.field) == nullptr) {
        specs.emplace_back(input.reading == Reading::Itself ? FieldKind::Number : FieldKind::List,
                           input.field, "");
      }
    }
  }
  return specs;
}

/// Decides whether a field is required, and gives it a meaning and an example.
void complete(FieldSpec& spec, const Entry& entry) {
  const bool isRead = reads(entry.cycles, spec.name);
  spec.required = (isRead && (!entry.fallback || reads(*entry.fallback, spec.name))) ||
                  (entry.flops && reads(*entry.flops, spec.name));
  if (spec.meaning.empty()) {
    spec.meaning = isRead || spec.required ? "An input of the formula" : "Not in the formula";
  }
  for (const Range& range : entry.ranges) {
    if (spec.kind == FieldKind::Number &&
        range.quantity.text() == spell(spec.name, Reading::Itself) && range.most >= 0 &&
        range.most < 0x1p64) {
      spec.example = std::floor(range.most);
    }
  }
}

void checkInput(const Formula::Input& input, const FieldSpecs& specs) {
  const auto reject = [&](const std::string& problem) {
    throw Error(ErrorCode::BadInput, fmt::format("field {} {}", inQuotes(input.field), problem),
                input.field);
  };
  const FieldSpec* spec = specNamed(specs, input.field);
  if (spec == nullptr) {
    std::vector<std::string> names;
    for (const FieldSpec& each : specs) {
      names.push_back(each.name);
    }
    reject(names.empty() ? "is unknown; declare it under 'fields'"
                         : "is unknown; " + suggest(input.field, "fields", names));
    return;
  }
  const bool isList = spec->kind == FieldKind::List || spec->kind == FieldKind::Rows ||
                      spec->kind == FieldKind::Extent;
  if (isList && input.reading == Reading::Itself) {
    reject(fmt::format("is a list; write {}, {} or {}", spell(spec->name, Reading::Length),
                       spell(spec->name, Reading::Sum), spell(spec->name, Reading::Max)));
  }
  if (!isList && input.reading != Reading::Itself) {
    reject(fmt::format("is a {}, so there is no {}", spelling(spec->kind),
                       spell(spec->name, input.reading)));
  }
}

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

/// Every machine's Matmul does one product unless `b` says otherwise (docs/machines.md).
void addMatmulDefault(std::string_view family, FieldSpecs& specs) {
  for (FieldSpec& spec : specs) {
    if (family.ends_with("::Matmul") && spec.name == "b" && spec.kind == FieldKind::Number) {
      spec.required = false;
      spec.defaultValue = 1;
    }
  }
}

/// The fields that `entry` adds, having checked its formulas against those and the inherited ones.
FieldSpecs checkedFields(const Entry& entry, const std::optional<VertexType>& replaced) {
  const FieldSpecs* inherited = replaced ? replaced->fields() : nullptr;
  FieldSpecs own =
      entry.fields.value_or(inherited != nullptr ? FieldSpecs() : impliedFields(entry));
  FieldSpecs all = inherited != nullptr ? *inherited : FieldSpecs();
  for (FieldSpec& spec : own) {
    complete(spec, entry);
    all.push_back(spec);
  }
  for (const Formula* formula : formulasOf(entry)) {
    if (formula->usesBuiltin() && !replaced) {
      throw Error(ErrorCode::BadInput,
                  "its formula uses 'builtin', but the vertex has no estimator to correct; check "
                  "its name with `vcost list`, or load the one that it corrects first");
    }
    for (const Formula::Input& input : formula->inputs()) {
      checkInput(input, all);
    }
  }
  return own;
}

Family familyOf(Entry entry, const std::optional<VertexType>& replaced) {
  VertexName name = VertexName::parse(replaced ? replaced->name() : entry.vertex);
  const Combinations combinations({replaced ? replaced->arguments() : name.arguments});
  entry.fidelity = entry.fidelity.value_or(
      entry.ranges.empty() && !entry.fallback ? Fidelity::Rough : Fidelity::Fitted);
  FieldSpecs fields = checkedFields(entry, replaced);
  if (!entry.fallback) {
    addMatmulDefault(name.family, fields);
  }
  Family family{.name = std::move(name.family),
                .summary =
                    entry.summary.empty() ? "cycles = " + entry.cycles.text() : entry.summary,
                .combinations = [combinations] { return Combinations(combinations); },
                .fields = std::move(fields),
                .runsOn = entry.runsOn,
                .fidelity = *entry.fidelity};
  if (replaced) {
    family.parameters = replaced->family().parameters;
    if (entry.cycles.usesBuiltin()) {
      family.slips = replaced->family().slips;
    }
  }
  family.estimator = EntryEstimator(std::move(entry), replaced.has_value());
  return family;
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

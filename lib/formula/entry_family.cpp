#include "formula/entry_family.hpp"

#include "core/text.hpp"
#include "formula/entry_estimator.hpp"
#include "formula/entry_reader.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost::formula {
namespace {

const FieldSpec* specNamed(const FieldSpecs& specs, const std::string& name) {
  const auto found = std::find_if(specs.begin(), specs.end(),
                                  [&](const FieldSpec& spec) { return spec.name == name; });
  return found == specs.end() ? nullptr : &*found;
}

bool needs(const Formula& formula, const std::string& field) {
  return std::ranges::any_of(formula.inputs(), [&](const Formula::Input& input) {
    return input.field == field && !input.hasDefault;
  });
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
  const bool isRead =
      std::ranges::count(entry.cycles.inputs(), spec.name, &Formula::Input::field) != 0;
  const bool isNeeded =
      (needs(entry.cycles, spec.name) && (!entry.fallback || needs(*entry.fallback, spec.name))) ||
      (entry.flops && needs(*entry.flops, spec.name)) ||
      std::ranges::any_of(entry.requirements,
                          [&](const Requirement& each) { return needs(each.formula, spec.name); });
  spec.required = isNeeded && spec.defaultValue.view().kind() == ValueView::Kind::Absent;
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

} // namespace

Family familyOf(Entry entry, const std::optional<VertexType>& replaced) {
  VertexName name = VertexName::parse(replaced ? replaced->name() : entry.vertex);
  if (!entry.parameters.empty()) {
    const std::size_t first = entry.vertex.find('<') + 1;
    const auto texts =
        split(std::string_view(entry.vertex).substr(first, entry.vertex.size() - first - 1), ',');
    if (texts.size() == name.arguments.size()) {
      std::ranges::transform(texts, name.arguments.begin(), listedArgument);
    }
  }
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
  family.parameters = entry.parameters;
  if (replaced) {
    family.parameters = replaced->family().parameters;
    if (entry.cycles.usesBuiltin()) {
      family.slips = replaced->family().slips;
    }
  }
  family.estimator = EntryEstimator(std::move(entry), replaced.has_value());
  return family;
}

} // namespace vcost::formula

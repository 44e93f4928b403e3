#include "commands/describe/example.hpp"

#include "core/argument_advice.hpp"
#include "core/machines.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {
namespace {

using Selection = std::vector<const FieldSpec*>;

bool hasExample(const FieldSpec& spec) {
  return spec.example.view().kind() != ValueView::Kind::Absent;
}

Value exampleValue(const FieldSpec& spec) {
  if (hasExample(spec)) {
    return spec.example;
  }
  const std::uint64_t large = std::clamp<std::uint64_t>(64, spec.minimum, spec.maximum);
  const std::uint64_t small = std::clamp<std::uint64_t>(7, spec.minimum, spec.maximum);
  switch (spec.kind) {
  case FieldKind::Boolean:
    return false;
  case FieldKind::List:
  case FieldKind::Extent:
    return {large, small};
  case FieldKind::Rows:
    return std::vector<std::vector<std::uint64_t>>{{large, small}};
  default:
    return large;
  }
}

bool among(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool excludeEachOther(const FieldSpec& a, const FieldSpec& b) {
  return &a == &b || among(a.replaces, b.name) || among(b.replaces, a.name) ||
         std::any_of(a.replaces.begin(), a.replaces.end(),
                     [&](const std::string& name) { return among(b.replaces, name); });
}

void addIfCompatible(Selection& chosen, const FieldSpec& spec) {
  if (std::none_of(chosen.begin(), chosen.end(),
                   [&](const FieldSpec* other) { return excludeEachOther(spec, *other); })) {
    chosen.push_back(&spec);
  }
}

/// Completes `chosen` with the required fields and the optional ones that have an example.
Fields completed(Selection chosen, const FieldSpecs& specs) {
  for (const FieldSpec& spec : specs) {
    if (spec.required || (hasExample(spec) && spec.replaces.empty() && spec.accompanies.empty())) {
      addIfCompatible(chosen, spec);
    }
  }
  for (const FieldSpec& spec : specs) {
    const auto isAccompanied = [&](const FieldSpec* other) {
      return among(spec.accompanies, other->name);
    };
    if (hasExample(spec) && std::any_of(chosen.begin(), chosen.end(), isAccompanied)) {
      addIfCompatible(chosen, spec);
    }
  }
  std::sort(chosen.begin(), chosen.end());
  Fields fields;
  for (const FieldSpec* spec : chosen) {
    fields.emplace_back(spec->name, exampleValue(*spec));
  }
  return fields;
}

/// An estimator that needs loaded tables throws an Error whose field is "profiles".
bool needsProfiles(const VertexType& vertex, const Fields& fields) {
  try {
    static_cast<void>(vertex.estimate(fields, Target::named(kExampleGpu)));
    return false;
  } catch (const Error& error) {
    return error.field() == "profiles";
  }
}

bool refusesTarget(const VertexType& vertex, const Target& target) {
  try {
    for (const Fields& fields : exampleQueries(vertex)) {
      static_cast<void>(vertex.estimate(fields, target));
    }
    return false;
  } catch (const Error& error) {
    return error.code() == ErrorCode::BadTarget || error.code() == ErrorCode::WrongTarget;
  }
}

/// The default GPU, unless that lacks what the vertex needs, such as units for its type, or the
/// vertex is of another kind.
std::string exampleDevice(const VertexType& vertex) {
  if (const Target usual = Target::named(kExampleGpu); refusesTarget(vertex, usual)) {
    for (const std::string& name : Target::builtinNames()) {
      if (const Target card = Target::named(name);
          (card.kind() == usual.kind() || vertex.name().starts_with(card.kind() + "::")) &&
          !refusesTarget(vertex, card)) {
        return name;
      }
    }
  }
  return std::string(kExampleGpu);
}

} // namespace

std::vector<Fields> exampleQueries(const VertexType& vertex) {
  if (vertex.fields() == nullptr) {
    return {};
  }
  const FieldSpecs& specs = *vertex.fields();
  std::vector<Fields> queries{completed({}, specs)};
  Selection shown;
  for (const FieldSpec& alternative : specs) {
    if (alternative.replaces.empty() ||
        std::find(shown.begin(), shown.end(), &alternative) != shown.end()) {
      continue;
    }
    Selection chosen{&alternative};
    for (const FieldSpec& other : specs) {
      if (!other.replaces.empty()) {
        addIfCompatible(chosen, other);
      }
    }
    shown.insert(shown.end(), chosen.begin(), chosen.end());
    queries.push_back(completed(chosen, specs));
  }
  return queries;
}

std::string exampleTarget(const Registry& registry, const VertexType& vertex) {
  const Machines machines(registry);
  for (const Declared<Target>& added : machines.targets()) {
    if (vertex.name().starts_with(added.value->kind() + "::")) {
      return added.value->name();
    }
  }
  return vertex.runsOn() == RunsOn::Device ? exampleDevice(vertex) : "";
}

std::string exampleCommand(const VertexType& vertex, const Fields& fields,
                           std::string_view target) {
  const Arguments& arguments = vertex.arguments();
  std::string command = fmt::format("vcost estimate '{}{}'", vertex.family().name,
                                    arguments.empty() ? "" : briefly(arguments));
  for (const Field& field : fields) {
    command += ' ' + shellWord(field.name() + '=' + field.view().text());
  }
  if (!target.empty()) {
    command += fmt::format(" --target {}", shellWord(target));
  }
  if (vertex.runsOn() == RunsOn::Device && needsProfiles(vertex, fields)) {
    command += fmt::format(" --profiles {}", kExampleProfiles);
  }
  return command;
}

} // namespace vcost::commands

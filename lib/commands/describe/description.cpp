#include "commands/describe/description.hpp"

#include "commands/describe/example.hpp"
#include "core/argument_advice.hpp"
#include "core/instance.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "render/table.hpp"

#include <fmt/core.h>

#include <limits>

namespace vcost::commands {
namespace {

std::string boundsOf(const FieldSpec& spec) {
  const bool isList = spec.kind == FieldKind::List || spec.kind == FieldKind::Rows;
  const std::string_view each = isList ? "each " : "";
  if (spec.maximum != std::numeric_limits<std::uint64_t>::max()) {
    return fmt::format("{}{} to {}", each, spec.minimum, spec.maximum);
  }
  return spec.minimum == 0 ? "" : fmt::format("{}at least {}", each, spec.minimum);
}

std::vector<std::string> constraintsOf(const FieldSpec& spec) {
  std::vector<std::string> constraints;
  const auto addIf = [&](bool applies, const std::string& text) {
    if (applies) {
      constraints.push_back(text);
    }
  };
  const ValueView fallback = spec.defaultValue.view();
  const bool hasDefault = fallback.kind() != ValueView::Kind::Absent;
  addIf(!spec.required && !hasDefault && spec.replaces.empty(), "optional");
  addIf(hasDefault, "default " + fallback.text());
  addIf(!spec.replaces.empty(), "instead of " + join(spec.replaces, " and "));
  addIf(!spec.accompanies.empty(), "only with " + join(spec.accompanies, " or "));
  addIf(!spec.mirrors.empty(), "must match " + spec.mirrors);
  addIf(!boundsOf(spec).empty(), boundsOf(spec));
  addIf(!spec.mayBeEmpty, "not empty");
  addIf(spec.layoutUse == LayoutUse::Pointer, "its layout counts");
  addIf(spec.layoutUse == LayoutUse::VectorList, "its list layout counts");
  return constraints;
}

std::vector<Description::Parameter> parametersOf(const Registry& registry, const Family& family,
                                                 const std::vector<std::string>& vertices) {
  std::vector<Arguments> lists;
  lists.reserve(vertices.size());
  for (const std::string& vertex : vertices) {
    // Resolved, since parsing alone would respell a family's own f16 as half.
    lists.push_back(registry.resolve(vertex).arguments());
  }
  const Combinations valid(std::move(lists));
  std::vector<Description::Parameter> parameters;
  for (std::size_t i = 0; i < family.parameters.size() || !choicesAt(valid, i).empty(); ++i) {
    parameters.push_back(
        {i < family.parameters.size() ? family.parameters[i] : fmt::format("argument {}", i + 1),
         choicesAt(valid, i)});
  }
  return parameters;
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
}

} // namespace

std::string Description::Field::prose() const {
  return constraints.empty() ? meaning : fmt::format("{} ({})", meaning, join(constraints, "; "));
}

void Description::addToExamples(std::string_view flag, std::string_view value) {
  for (std::string& example : examples) {
    example += fmt::format(" {} {}", flag, shellWord(value));
  }
}

Description describe(const Registry& registry, std::string_view name,
                     const std::optional<Target>& target) {
  const VertexName typed = VertexName::parse(name);
  const std::vector<std::string> vertices = registry.vertices(typed.family);
  const bool namesVertex = !typed.arguments.empty() || vertices.empty();
  const VertexType vertex = registry.resolve(namesVertex ? name : vertices.front());
  const Family& family = vertex.family();

  Description description;
  description.name = namesVertex ? vertex.name() : VertexName::parse(vertex.name()).family;
  description.summary = family.summary;
  description.module = vertex.module();
  const bool followsTarget = target && detail::Instance::of(vertex).frame.takesAnyUnit;
  description.runsOn = followsTarget ? usualUnit(*target) : vertex.runsOn();
  description.fidelity = family.fidelity;
  description.parameters = parametersOf(registry, family, vertices);
  description.vertexCount = vertices.size();
  description.fieldsOf = family.fieldsFor ? vertex.name() : "";
  description.slips = family.slips;
  if (const FieldSpecs* specs = vertex.fields()) {
    description.fields.emplace();
    for (const FieldSpec& spec : *specs) {
      description.fields->push_back({spec.name, std::string(spelling(spec.kind)), spec.required,
                                     spec.meaning, constraintsOf(spec)});
    }
  }
  for (const Fields& fields : exampleQueries(vertex)) {
    description.examples.push_back(
        exampleCommand(vertex, fields, target ? "" : exampleTarget(registry, vertex)));
  }
  return description;
}

std::string descriptionText(const Description& description) {
  render::Table head("w", 2);
  if (!description.summary.empty()) {
    head.add({description.summary});
  }
  head.add({fmt::format("Module {}; runs on {}; fidelity {}", description.module,
                        spelling(description.runsOn), spelling(description.fidelity))});
  render::Table parameters("lw", 2);
  for (const Description::Parameter& parameter : description.parameters) {
    parameters.add({parameter.name, join(parameter.choices, ", ")});
  }
  render::Table fields("llw", 2);
  for (const Description::Field& field :
       description.fields.value_or(std::vector<Description::Field>())) {
    fields.add({field.name, field.kind, field.prose()});
  }
  render::Table slips("w", 2);
  for (const std::string& slip : description.slips) {
    slips.add({slip});
  }
  std::string examples;
  for (const std::string& example : description.examples) {
    examples += fmt::format("  {}\n", printable(example));
  }
  const std::string parametersTitle = fmt::format(
      "Template parameters ({} combinations; `vcost list` shows them)", description.vertexCount);
  const std::string fieldsTitle = description.fieldsOf.empty()
                                      ? "Fields"
                                      : fmt::format("Fields of {} (they depend on the arguments)",
                                                    printable(description.fieldsOf));
  return printable(description.name) + '\n' + head.text() +
         section(parametersTitle, parameters.text()) +
         section(fieldsTitle, description.fields ? fields.text()
                                                 : "  Not declared: they are checked as read.\n") +
         section("Known slips", slips.text()) + section("Example", examples);
}

std::string descriptionJson(const Description& description) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject()
        .member("name", description.name)
        .member("summary", description.summary)
        .member("module", description.module)
        .member("runsOn", spelling(description.runsOn))
        .member("fidelity", spelling(description.fidelity))
        .member("vertexCount", description.vertexCount);
    json.key("parameters").beginArray();
    for (const Description::Parameter& parameter : description.parameters) {
      json.beginObject().member("name", parameter.name).array("choices", parameter.choices);
      json.endObject();
    }
    json.endArray();
    if (description.fields) {
      json.key("fields").beginArray();
      for (const Description::Field& field : *description.fields) {
        json.beginObject().member("name", field.name).member("kind", field.kind);
        json.member("required", field.required).member("meaning", field.meaning);
        json.array("constraints", field.constraints).endObject();
      }
      json.endArray();
    }
    json.array("slips", description.slips).array("examples", description.examples).endObject();
  });
}

} // namespace vcost::commands

#include "commands/describe/reference.hpp"

#include "commands/describe/description.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <set>

namespace vcost::commands {
namespace {

std::string escapeMarkdown(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    escaped.append(std::string_view("|<*").find(letter) == std::string_view::npos ? "" : "\\") +=
        letter;
  }
  return escaped;
}

std::string fieldsAndExamples(const Description& description) {
  std::string text;
  if (!description.fieldsOf.empty()) {
    text += fmt::format("\nFields of `{}` and its like:\n", description.fieldsOf);
  }
  if (description.fields && !description.fields->empty()) {
    text += "\n| Field | Kind | Meaning |\n|---|---|---|\n";
    for (const Description::Field& field : *description.fields) {
      text += fmt::format("| `{}` | {} | {} |\n", field.name, field.kind,
                          escapeMarkdown(field.prose()));
    }
  }
  return text + fmt::format("\n```sh\n{}\n```\n", join(description.examples, "\n"));
}

std::string familySection(const Registry& registry, const Description& family) {
  std::string text =
      fmt::format("\n## {}\n\n{}. Runs on: {}. Fidelity: {}. Vertices: {}.\n",
                  unqualified(family.name), escapeMarkdown(family.summary), spelling(family.runsOn),
                  spelling(family.fidelity), family.vertexCount);
  text += family.parameters.empty() ? "" : "\n| Parameter | Values |\n|---|---|\n";
  for (const Description::Parameter& parameter : family.parameters) {
    text += fmt::format("| `{}` | {} |\n", parameter.name, join(parameter.choices, ", "));
  }
  if (family.fieldsOf.empty()) {
    text += fieldsAndExamples(family);
  } else {
    std::set<std::string> shown;
    for (const std::string& name : registry.vertices(family.name)) {
      std::string signature;
      const VertexType vertex = registry.resolve(name);
      for (const FieldSpec& spec : *vertex.fields()) {
        signature += spec.name + spec.meaning;
      }
      text += shown.insert(signature).second ? fieldsAndExamples(describe(registry, name)) : "";
    }
  }
  text += family.slips.empty() ? "" : "\nKnown slips:\n\n";
  for (const std::string& slip : family.slips) {
    text += fmt::format("- {}\n", escapeMarkdown(slip));
  }
  return text;
}

} // namespace

std::map<std::string, std::string> referencePages(const Registry& registry) {
  std::map<std::string, std::string> pages;
  for (const std::string& name : registry.families()) {
    const Description family = describe(registry, name);
    const std::string heading = fmt::format(
        "# {}\n\n`scripts/reference` generates this page from the family declarations.\n",
        family.module);
    pages.try_emplace(family.module, heading).first->second += familySection(registry, family);
  }
  return pages;
}

} // namespace vcost::commands

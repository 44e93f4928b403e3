#pragma once

#include "vcost/registry.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

/// A family's declaration, in the words that `describe` and the reference pages share.
struct Description {
  struct Parameter {
    std::string name;
    std::vector<std::string> choices;
  };
  struct Field {
    std::string name;
    std::string kind;
    bool required = false;
    std::string meaning;
    std::vector<std::string> constraints;

    /// The meaning and the constraints, as one text.
    [[nodiscard]] std::string prose() const;
  };

  std::string name;
  std::string summary;
  std::string module;
  RunsOn runsOn = RunsOn::Tile;
  Fidelity fidelity = Fidelity::Rough;
  std::vector<Parameter> parameters;
  std::size_t vertexCount = 0;
  /// The vertex whose fields are shown, if they depend on the template arguments.
  std::string fieldsOf;
  /// Nothing if the family declares none.
  std::optional<std::vector<Field>> fields;
  std::vector<std::string> slips;
  std::vector<std::string> examples;

  /// Appends a flag that the examples need in order to run, such as `--plugin`.
  void addToExamples(std::string_view flag, std::string_view value);
};

/// `name` is a family, or one of its vertices.
/// With a `target`, the examples name none, and the caller adds it.
[[nodiscard]] Description describe(const Registry& registry, std::string_view name,
                                   const std::optional<Target>& target = {});

[[nodiscard]] std::string descriptionText(const Description& description);
[[nodiscard]] std::string descriptionJson(const Description& description);

} // namespace vcost::commands

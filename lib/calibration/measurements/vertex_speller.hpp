#pragma once

#include "vcost/registry.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vcost::calibration {

struct SpelledVertex {
  std::string name;
  std::optional<VertexType> type; ///< Nothing if the registry lacks the vertex.

  /// Null if it declares none.
  [[nodiscard]] const FieldSpecs* fields() const { return type ? type->fields() : nullptr; }
};

/// Gives each vertex of a file one spelling: the registry's, or else the first that the file uses,
/// with its arguments in canonical form.
class VertexSpeller {
public:
  explicit VertexSpeller(const Registry& registry) : registry_(&registry) {}

  /// Throws BadName. The result lives as long as this object.
  [[nodiscard]] const SpelledVertex& spell(std::string_view typed);

private:
  const Registry* registry_;
  std::map<std::string, SpelledVertex> byLowercaseName_;
  std::map<std::string, std::string> familyByLowercaseName_;
};

} // namespace vcost::calibration

#include "words/sweeps.hpp"

#include "commands/sweep.hpp"
#include "io/field_reader.hpp"
#include "machines/ipu/planner/problem_json.hpp"

namespace vcost::cli {

using Commas = GridReader::Commas;

void addFields(GridReader& reader, const VertexType& vertex,
               const std::vector<std::string>& assignments) {
  for (const std::string& assignment : assignments) {
    const auto [name, text] = io::splitAssignment(assignment);
    const std::optional<FieldKind> kind = commands::declaredKind(vertex, name);
    const bool takesList = !kind || kind == FieldKind::List || kind == FieldKind::Extent;
    reader.add(name, text, takesList ? Commas::MakeList : Commas::Separate,
               [field = name](io::JsonBuilder& list, std::string_view word) {
                 list.value(io::parseValue(field, word).view());
               });
  }
}

void addProblemKeys(GridReader& reader, const std::vector<std::string>& assignments) {
  for (const std::string& assignment : assignments) {
    const auto [key, text] = io::splitAssignment(assignment);
    if (key == "target") {
      throw Error(ErrorCode::BadInput, "name the target with --target", key);
    }
    const bool isOneList = planner::takesList(key) && text.find('x') == std::string_view::npos;
    reader.add(key, text, isOneList ? Commas::MakeList : Commas::Separate);
  }
}

} // namespace vcost::cli

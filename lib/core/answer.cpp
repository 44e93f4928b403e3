#include "core/answer.hpp"

#include "vcost/error.hpp"

#include <utility>

namespace vcost {

std::vector<std::string> warningsOf(const VertexType& vertex, const Fields& fields,
                                    const Target& target) {
  Explanation explanation;
  explanation.onlyWarns = true;
  const Fidelity fidelity = vertex.estimate(fields, target, &explanation).fidelity;
  if (fidelity == Fidelity::Placeholder && explanation.warnings.empty()) {
    return {"the figure is a placeholder: a constant that stands in for a missing model"};
  }
  return std::move(explanation.warnings);
}

Answer answer(VertexType vertex, const Fields& fields, const Target& target, bool strict) {
  Answer found{std::move(vertex), {}, {}};
  found.result = found.vertex.estimate(fields, target);
  if (!found.result.doubtful) {
    return found;
  }
  // Asking again is rare, and spares every other query the cost of an explanation.
  found.warnings = warningsOf(found.vertex, fields, target);
  if (found.result.fidelity == Fidelity::Placeholder && strict) {
    throw Error(ErrorCode::Placeholder, Message{found.vertex.name() + ": refused by ",
                                                Hint{"strict"}, ": " + found.warnings.front()});
  }
  return found;
}

} // namespace vcost

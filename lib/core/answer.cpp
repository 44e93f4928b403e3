#include "core/answer.hpp"

#include "vcost/error.hpp"

#include <utility>

namespace vcost {

Answer answer(VertexType vertex, const Fields& fields, const Target& target, bool strict) {
  Answer found{std::move(vertex), {}, {}};
  found.result = found.vertex.estimate(fields, target);
  if (!found.result.doubtful) {
    return found;
  }
  // Asking again is rare, and spares every other query the cost of an explanation.
  Explanation explanation;
  found.result = found.vertex.estimate(fields, target, &explanation);
  const Fidelity fidelity = found.result.fidelity;
  found.warnings = std::move(explanation.warnings);
  if (fidelity == Fidelity::Placeholder && found.warnings.empty()) {
    found.warnings.emplace_back("the figure is a placeholder: a constant that stands in for a "
                                "missing model");
  }
  if (fidelity == Fidelity::Placeholder && strict) {
    throw Error(ErrorCode::Placeholder, Message{found.vertex.name() + ": refused by ",
                                                Hint{"strict"}, ": " + found.warnings.front()});
  }
  return found;
}

} // namespace vcost

#include "commands/doubts.hpp"

#include "vcost/error.hpp"

namespace vcost::commands {

std::vector<std::string> doubtsOfTotal(Fidelity fidelity, std::vector<std::string> warnings,
                                       bool strict) {
  if (fidelity != Fidelity::Placeholder) {
    return warnings;
  }
  const std::string problem =
      "the total rests on a placeholder, a constant that stands in for a missing model";
  if (strict) {
    throw Error(ErrorCode::Placeholder, Message{"refused by ", Hint{"strict"}, ": " + problem});
  }
  warnings.insert(warnings.begin(), problem);
  return warnings;
}

} // namespace vcost::commands

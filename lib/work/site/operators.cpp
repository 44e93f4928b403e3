#include "work/site/operators.hpp"

#include "core/declarations.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost {
namespace {

constexpr Category<model::Operator> kOperators{"operator"};

/// `function`, with `culprit` in front of the message of whatever it throws.
template <typename Function> Function blaming(std::string culprit, Function function) {
  return [culprit = std::move(culprit), function = std::move(function)](const model::Site& site) {
    try {
      return function(site);
    } catch (const Error& error) {
      throw error.within(culprit);
    } catch (const std::exception& error) {
      throw Error(ErrorCode::EstimatorFailed, printable(error.what())).within(culprit);
    } catch (...) {
      throw Error(ErrorCode::EstimatorFailed, "it threw something that is not an exception")
          .within(culprit);
    }
  };
}

} // namespace

void Registry::addOperator(model::Operator op) {
  if (op.name.empty() || (!op.shapes && !op.lowering)) {
    throw Error(ErrorCode::BadDeclaration,
                fmt::format("the operator {} needs a name, and a shape rule or a lowering",
                            inQuotes(op.name)));
  }
  const std::string name = op.name;
  declare(*this, kOperators, name, std::move(op));
}

model::OperatorSet model::operatorsIn(const Registry& registry) {
  OperatorSet set;
  for (const auto& [name, module, op] : declaredIn(registry, kOperators)) {
    if (op->shapes) {
      set.shapes[name] = blaming("the shape rule of the module " + inQuotes(module), op->shapes);
    }
    if (op->lowering) {
      set.lowerings[name] = blaming("the lowering of the module " + inQuotes(module), op->lowering);
    }
  }
  return set;
}

} // namespace vcost

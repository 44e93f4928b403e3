#include "work/site/declared.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost {
namespace {

constexpr Category<model::Operator> kOperators{"operator"};

template <typename Rule> void blame(Rule& rule, std::string_view what, const std::string& module) {
  if (rule) {
    rule = [culprit = fmt::format("the {} of the module {}", what, inQuotes(module)),
            inner = std::move(rule)](auto&&... arguments) {
      try {
        return inner(arguments...);
      } catch (...) {
        model::rethrowBlaming(culprit);
      }
    };
  }
}

void requireDeclared(bool isWhole, std::string_view what, const std::string& name,
                     std::string_view needs) {
  if (name.empty() || !isWhole) {
    throw Error(ErrorCode::BadDeclaration,
                fmt::format("the {} {} needs {}", what, inQuotes(name), needs));
  }
}

} // namespace

void Registry::addOperator(model::Operator op) {
  const std::string name = op.name;
  requireDeclared(op.shapes || op.lowering || op.decompose || op.shard, "operator", name,
                  "a name, and a rule such as its shapes or its lowering");
  const std::string& module = detail::Declarations::currentModule(*this);
  blame(op.shapes, "shape rule", module);
  blame(op.lowering, "lowering", module);
  blame(op.decompose, "decomposition", module);
  blame(op.shard, "sharding rule", module);
  blame(op.evaluate, "evaluation", module);
  declare(*this, kOperators, name, std::move(op));
}

void Registry::addPass(model::Pass pass) {
  const std::string name = pass.name;
  requireDeclared(pass.run != nullptr, "pass", name, "a name and a function");
  declare(*this, model::kPasses, name, std::move(pass));
}

void Registry::addSubstitute(model::Substitute substitute) {
  const std::string kind = substitute.kind;
  requireDeclared(substitute.vertex != nullptr, "substitute for", kind, "a kind and a vertex");
  declare(*this, model::kSubstitutes, kind, std::move(substitute));
}

model::Operators model::operatorsIn(const Registry& registry) {
  Operators all;
  for (const Declared<Operator>& declared : declaredIn(registry, kOperators)) {
    all.emplace(declared.name, *declared.value);
  }
  return all;
}

void model::rethrowBlaming(std::string_view culprit) {
  try {
    throw;
  } catch (const Error& error) {
    throw error.within(culprit);
  } catch (const std::exception& error) {
    throw Error(ErrorCode::EstimatorFailed, error.what()).within(culprit);
  } catch (...) {
    throw Error(ErrorCode::EstimatorFailed, "it threw something that is not an exception")
        .within(culprit);
  }
}

} // namespace vcost

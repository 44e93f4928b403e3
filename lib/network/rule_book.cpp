#include "network/rule_book.hpp"

#include "frontends/onnx/operators.hpp"
#include "work/decompose.hpp"
#include "work/kinds/kinds.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

const Operator* builtIn(std::string_view op) {
  const Operator* kind = kinds::find(op);
  return kind != nullptr ? kind : operators::rulesOf(op);
}

Count macsOfVertices(const Work& steps) {
  Count macs;
  forEachStep(steps, [&](const work::Step& step, Count times) {
    const auto* vertex = std::get_if<work::Vertex>(&step);
    macs += vertex == nullptr ? 0 : times * vertex->macs;
  });
  return macs;
}

} // namespace

RuleBook::RuleBook(const Registry& registry, const Lowerings& chosen)
    : own_(operatorsIn(registry)), chosen_(&chosen) {
  for (auto& [op, rules] : own_) {
    rules = kinds::completed(std::move(rules), builtIn(op));
  }
  for (const auto& [op, lowering] : chosen) {
    own_[op] = kinds::completed({.name = op, .lowering = lowering}, find(op));
  }
}

const Operator* RuleBook::find(std::string_view op) const {
  const auto found = own_.find(op);
  return found == own_.end() ? builtIn(op) : &found->second;
}

bool RuleBook::leavesKindsAlone() const {
  return std::ranges::all_of(own_,
                             [](const auto& own) { return kinds::find(own.first) == nullptr; });
}

Count RuleBook::macsAt(const Site& site, const Operator& rules) const {
  const std::string& op = site.node->op;
  if (!own_.contains(op)) {
    const bool mayMultiply = rules.trait != Trait::Elementwise && rules.trait != Trait::Movement;
    return mayMultiply ? macsOf(workOf(site, &rules)) : 0;
  }
  const Operator* standard = builtIn(op);
  if (const Count macs = standard == nullptr ? 0 : macsOf(workOfNode(site, *standard)); macs != 0) {
    return macs;
  }
  const Work own = workOf(site, &rules);
  return chosen_->contains(op) ? macsOfVertices(own) : macsOf(own);
}

} // namespace vcost::model

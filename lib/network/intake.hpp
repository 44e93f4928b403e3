#pragma once

#include "network/rule_book.hpp"
#include "vcost/model.hpp"

namespace vcost::model {

/// Fills an empty Rewriter with the nodes of a valid network, decomposed, and gives their layers.
/// These have their names, shapes and MACs, and are free until something is charged to them.
[[nodiscard]] std::vector<Layer> takeIn(const Network& network, const RuleBook& rules,
                                        Rewriter& graph);

} // namespace vcost::model

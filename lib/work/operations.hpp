#pragma once

// What is true of an operation on any machine.

#include "vcost/element.hpp"
#include "vcost/lowering.hpp"

#include <algorithm>
#include <functional>

namespace vcost::model {

/// The first operation of this kind, or null.
template <typename Kind, typename Operations> [[nodiscard]] auto* firstOf(Operations& operations) {
  decltype(std::get_if<Kind>(operations.data())) found = nullptr;
  for (auto at = operations.begin(); found == nullptr && at != operations.end(); ++at) {
    found = std::get_if<Kind>(&*at);
  }
  return found;
}

/// Whether there are operations, and each is of one of these kinds.
template <typename... Kind> [[nodiscard]] bool isOnly(const Work& operations) {
  return !operations.empty() && std::ranges::all_of(operations, [](const work::Step& operation) {
    return (std::holds_alternative<Kind>(operation) || ...);
  });
}

[[nodiscard]] bool applies(const Work& operations, work::Op op);

/// The nearest type of the other system.
[[nodiscard]] Element elementOf(Type type);
[[nodiscard]] Type typeOf(Element element);

/// Calls `visit(operation, times)` for each operation but the repeats, whose bodies it enters.
void forEachOperation(const Work& operations,
                      const std::function<void(const work::Step&, Count times)>& visit,
                      Count times = 1);

/// Of all products, attention and named vertices. Masked positions count.
[[nodiscard]] Count macsOf(const Work& operations);

/// The same work in reductions and element-wise passes.
[[nodiscard]] Work spelledOut(const work::Rows& rows);
/// The same work as two products around a softmax.
[[nodiscard]] Work spelledOut(const work::Attention& attention);

/// How many experts are expected to get a token, if each token has `chosen` of them at random.
[[nodiscard]] Count busyExperts(Count experts, Count chosen, Count tokens);

/// A convolution is the product of its unrolled input and its weights.
[[nodiscard]] planner::Matmul equivalentMatmul(const work::Product& product);

} // namespace vcost::model

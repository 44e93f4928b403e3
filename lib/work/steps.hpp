#pragma once

// What is true of a step of work on any machine.

#include "vcost/operator.hpp"

#include <algorithm>

namespace vcost::model {

/// It stands for the gradient of an operator that has no rule for one.
inline constexpr std::string_view kNoGradient = "no gradient";

/// The first step of this kind, or null.
template <typename Kind, typename Steps> [[nodiscard]] auto* firstOf(Steps& steps) {
  decltype(std::get_if<Kind>(steps.data())) found = nullptr;
  for (auto at = steps.begin(); found == nullptr && at != steps.end(); ++at) {
    found = std::get_if<Kind>(&*at);
  }
  return found;
}

/// Whether there are steps, and each is of one of these kinds.
template <typename... Kind> [[nodiscard]] bool isOnly(const Work& steps) {
  return !steps.empty() && std::ranges::all_of(steps, [](const work::Step& step) {
    return (std::holds_alternative<Kind>(step) || ...);
  });
}

/// Calls `visit(step, times)` for each step but the repeats, whose bodies it enters.
template <typename Steps, typename Visit>
void forEachStep(Steps& steps, const Visit& visit, Count times = 1) {
  for (auto& step : steps) {
    if (auto* repeat = std::get_if<work::Repeat>(&step)) {
      forEachStep(repeat->body, visit, times * repeat->count);
    } else {
      visit(step, times);
    }
  }
}

namespace work {
[[nodiscard]] Work operator+(Work first, const Work& then);
}

/// Whether those of its inputs and of its first output are known.
[[nodiscard]] bool hasShapes(const Site& site);
/// Whether the node's result is its first input's memory, seen in another way.
[[nodiscard]] bool isView(const Node& node);

/// Whether it is a state-space layer, or the convolution before one. Nothing is fused with those.
[[nodiscard]] inline bool isRecurrence(const Node& node) {
  return node.is("state_space") || node.is("causal_conv");
}

/// The node's lowering, with what passes have chosen for it: the attributes "view", "multiplies"
/// (the type of its products) and "weightBits". None if its rules or its shapes are unknown.
[[nodiscard]] Work workOf(const Site& site, const Operator* rules);

/// Of all products, attention and named vertices. Masked positions count.
[[nodiscard]] Count macsOf(const Work& steps);

[[nodiscard]] work::Product matmulProduct(Element type, Count groups, Count m, Count k, Count n);
/// A convolution is the product of its unrolled input and its weights.
[[nodiscard]] planner::Matmul equivalentMatmul(const work::Product& product);

/// The same work in reductions and element-wise passes.
[[nodiscard]] Work spelledOut(const work::Rows& rows);
/// The same work as two products around a softmax.
[[nodiscard]] Work spelledOut(const work::Attention& attention);
/// With only the keys that a block of queries reaches through the window.
[[nodiscard]] work::Attention withinWindow(work::Attention attention);

/// From real numbers to a narrow type, with so many scales, and back.
[[nodiscard]] Work quantising(Element real, Element narrow, Count elements, Count scales = 1);
[[nodiscard]] Work dequantising(Element narrow, Element real, Count elements, Count scales = 1);

} // namespace vcost::model

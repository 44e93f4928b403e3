#pragma once

#include "poplar/Graph.hpp"
#include "poputil/VertexTemplates.hpp"
#include "poputil/exceptions.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Estimators rely on the SDK's headers to bring these in.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

namespace poputil {
namespace internal {

/// Vertex names, each with its estimator.
using PerfEstimatorTable = std::vector<std::pair<std::string, poplar::PerfEstimateFunc>>;

/// The entry for `family<arguments...>`. `estimator` gets the arguments after the vertex and
/// target.
template <typename Function, typename... Argument>
[[nodiscard]] PerfEstimatorTable::value_type
makePerfEstimatorEntry(std::string_view family, Function estimator, Argument... arguments) {
  return {templateVertex(family, arguments...),
          [=](const poplar::VertexIntrospector& vertex, const poplar::Target& target) {
            // Through std::invoke, a literal 2 reaches an unsigned parameter without a warning.
            return std::invoke(estimator, vertex, target, arguments...);
          }};
}

/// Instructions that turn a stored pointer into an address.
[[nodiscard]] std::uint64_t getUnpackCost(poplar::layout::Vector layout);
[[nodiscard]] std::uint64_t getUnpackCost(poplar::layout::VectorList layout);
/// Instructions that find one row of a vector list.
[[nodiscard]] std::uint64_t getVectorListDeltaUnpackCost(poplar::layout::VectorList layout);

} // namespace internal

// Older SDKs declare these outside `internal`.
// NOLINTBEGIN(misc-unused-using-decls)
using internal::getUnpackCost;
using internal::getVectorListDeltaUnpackCost;
using internal::makePerfEstimatorEntry;
using internal::PerfEstimatorTable;
// NOLINTEND(misc-unused-using-decls)

} // namespace poputil

#define MAKE_PERF_ESTIMATOR_NAME(name) getPerfEstimateFor##name

#define CYCLE_ESTIMATOR_ENTRY(space, name, ...)                                                    \
  ::poputil::makePerfEstimatorEntry(#space "::" #name,                                             \
                                    MAKE_PERF_ESTIMATOR_NAME(name) __VA_OPT__(, ) __VA_ARGS__)
#define CYCLE_ESTIMATOR_ENTRY_NOPARAMS(space, name) CYCLE_ESTIMATOR_ENTRY(space, name, )

// Each declares a local named after the field, from the estimator's parameters `vertex` and
// `target`. Those that read a value bring their own semicolon, since callers may leave it out.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define CODELET_FIELD(name)                                                                        \
  [[maybe_unused]] const ::poplar::FieldData name = vertex.getFieldInfo(#name)
#define CODELET_SCALAR_VAL(name, Scalar)                                                           \
  const auto name = vertex.getFieldInfo(#name).template getInitialValue<Scalar>(target);
#define CODELET_VECTOR_VALS(name, Element)                                                         \
  const auto name = vertex.getFieldInfo(#name).template getInitialValues<Element>(target);
#define CODELET_VECTOR_2D_VALS(name, Element) CODELET_VECTOR_VALS(name, ::std::vector<Element>)
// NOLINTEND(bugprone-macro-parentheses)

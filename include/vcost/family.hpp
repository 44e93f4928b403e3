#pragma once

#include "vcost/argument.hpp"
#include "vcost/estimate.hpp"
#include "vcost/estimator.hpp"
#include "vcost/field_spec.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vcost {

/// A vertex template and its estimator. Validation, `describe` and the reference pages all read
/// this one declaration. Only `name` and `estimator` are needed.
struct Family {
  /// With its namespace: "popnn::NonLinearity1D".
  std::string name;
  std::string summary{};

  /// The names of the template parameters.
  std::vector<std::string> parameters{};
  /// The valid template arguments. It is called only once the family is used.
  std::function<Combinations()> combinations{};
  /// Takes arguments beyond `combinations`: given them as typed, it returns their canonical form,
  /// or nothing to refuse them.
  std::function<std::optional<Arguments>(const Arguments&)> accepts{};

  /// A family that declares no fields at all takes any, and they are checked as they are read.
  std::optional<FieldSpecs> fields{};
  /// Fields that depend on the template arguments, in addition to `fields`.
  std::function<FieldSpecs(const Arguments&)> fieldsFor{};

  /// By default, that of the estimator it overrides. Else Device if `estimator` takes a GpuTarget
  /// or a view; and else Tile on an IPU, and Device on any other machine.
  std::optional<RunsOn> runsOn{};
  Fidelity fidelity = Fidelity::Rough;
  /// Known errors of the model that are kept on purpose.
  std::vector<std::string> slips{};

  Estimator estimator{};

  /// By default, that of the estimator it overrides, and else what `runsOn` says.
  std::optional<Occupies> occupies{};
  /// Works out fields that the vertex stores from a query that gives its work in other terms, for
  /// an override that was written for Poplar and reads only those.
  std::function<Fields(const Vertex&, const Target&)> storedFields{};
};

namespace detail {
[[nodiscard]] Family entry(std::string name, Estimator estimator, Combinations combinations);

template <typename Each> [[nodiscard]] Combinations choicesOf(const Each& each) {
  if constexpr (std::is_same_v<Each, Combinations>) {
    return each;
  } else {
    return only(each);
  }
}

template <typename... Each> [[nodiscard]] Combinations productOf(const Each&... each) {
  return (only() * ... * choicesOf(each));
}
} // namespace detail

} // namespace vcost

/// The Family that estimates the vertex `space::name<...>` with `function`. Each template argument
/// is a value or a `vcost::oneOf(...)`:
///
///     registry.add(VCOST_ESTIMATOR_ENTRY(acme, RmsNorm, rmsNorm, vcost::Type::Half, true));
#define VCOST_ESTIMATOR_ENTRY(space, name, function, ...)                                          \
  ::vcost::detail::entry(#space "::" #name, function, ::vcost::detail::productOf(__VA_ARGS__))

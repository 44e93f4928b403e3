#pragma once

// The body of a Loop or a Scan: inlined once, to run many times, or else once for each turn.

#include "frontends/onnx/import/inlining.hpp"
#include "work/verifier.hpp"

#include <functional>

namespace vcost::model {

/// Of one node, with the loops around its own. Exporters write a larger count for "no limit".
inline constexpr std::int64_t kMostTurns = kMostIterations;
/// Of a loop whose turns differ.
inline constexpr std::int64_t kMostTurnsUnrolled = 2048;
inline constexpr std::size_t kMostNodesUnrolled = 100'000;

/// What a turn gives.
struct Turn {
  /// Nothing if the data decides.
  std::optional<bool> goesOn = true;
  TensorIds carried{};
  /// The results that are stacked over all turns.
  TensorIds collected{};
};

/// Inlines one turn, given its number, what the last one carried, and a name for it.
using AddTurn =
    std::function<Turn(TensorId number, const TensorIds& carried, const std::string& name)>;

/// The tensors from `first` up to `last`. Throws BadInput if there are too few.
[[nodiscard]] TensorIds slice(const TensorIds& ids, std::size_t first, std::size_t last);
/// `results` are those of a body, of which `carried` are passed on after the first `skipped`.
[[nodiscard]] Turn turnFrom(const TensorIds& results, std::size_t skipped, std::size_t carried);
[[nodiscard]] TensorIds resultsOf(Turn turn);
/// A constant, if it has a value.
[[nodiscard]] Tensor scalarOf(const std::string& name, std::int64_t onnxType,
                              std::optional<std::int64_t> value);

/// One turn for all, which knows neither its number nor the values that are carried. Nothing if
/// their shapes change. Throws Limit for too many turns.
[[nodiscard]] std::optional<Turn> repeat(const Inlining& at, const AddTurn& addTurn,
                                         const TensorIds& initial, std::int64_t turns);
/// One turn that knows both.
[[nodiscard]] Turn addNumberedTurn(const Inlining& at, const AddTurn& addTurn, std::int64_t number,
                                   const TensorIds& carried);
/// Repeats the body if that gives all its shapes, and otherwise unrolls it if that does.
[[nodiscard]] Turn repeatOrUnroll(const Inlining& at, const AddTurn& addTurn,
                                  const TensorIds& initial, std::int64_t turns);

} // namespace vcost::model

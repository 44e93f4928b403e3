#pragma once

// The body of a Loop or a Scan: inlined once, to run many times, or else once for each iteration.

#include "frontends/onnx/import/inlining.hpp"
#include "work/verifier.hpp"

#include <functional>

namespace vcost::model {

/// Of one node, over all the loops around it. Exporters write a larger count for "no limit".
inline constexpr std::int64_t kLongestLoop = kMostIterations;
/// Of a loop whose iterations differ.
inline constexpr std::int64_t kLongestUnrolled = 2048;
inline constexpr std::size_t kMostNodesUnrolled = 100'000;

/// What an iteration gives.
struct Iteration {
  /// Whether the loop continues; nothing if the data decides.
  std::optional<bool> continues = true;
  TensorIds carried{};
  /// The results that are stacked over all iterations.
  TensorIds scanOutputs{};
};

struct LoopBody {
  const Inlining& at;
  /// Inlines one iteration, given its number, what the last one carried, and a name for it.
  std::function<Iteration(TensorId, const TensorIds&, const std::string&)> add;

  /// Inlines the body once, as a loop of the graph. Nothing if the carried values change shape.
  /// Throws Limit for too many iterations.
  [[nodiscard]] std::optional<Iteration> repeat(const TensorIds& initial, std::int64_t count) const;
  /// Inlines one iteration, whose number and carried values are known.
  [[nodiscard]] Iteration addNumbered(std::int64_t number, const TensorIds& carried) const;
  [[nodiscard]] Iteration unroll(const TensorIds& initial, std::int64_t count) const;
  /// Repeats the body if that gives all its shapes, and otherwise unrolls it if that does.
  [[nodiscard]] Iteration repeatOrUnroll(const TensorIds& initial, std::int64_t count) const;
};

/// The tensors from `first` up to `last`. Throws BadInput if there are too few.
[[nodiscard]] TensorIds slice(const TensorIds& ids, std::size_t first, std::size_t last);
/// `results` are those of a body, of which `carried` are passed on after the first `skipped`.
[[nodiscard]] Iteration iterationFrom(const TensorIds& results, std::size_t skipped,
                                      std::size_t carried);
[[nodiscard]] TensorIds resultsOf(Iteration iteration);

} // namespace vcost::model

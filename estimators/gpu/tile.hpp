#pragma once

// A matrix product whose tile the caller fixes, in whole or in part, as an autotuner does. A block
// of threads walks along k in steps, and keeps the operands of several steps in shared memory.

#include "gpu/product.hpp"

#include <optional>

namespace vcost::gpu {

/// What such a kernel adds to a card's ProductNumbers.
struct TileNumbers {
  double rateShare = 1;        ///< Its rate, over that of the library's kernels.
  double feedShare = 3;        ///< The same for loads. The library's number also stands for stalls.
  double loadCycles = 250;     ///< The latency of a step's loads, which more stages hide.
  double blockCycles = 250;    ///< To start a block and to end it.
  double stallShare = 0.55;    ///< Waits within a block, over its work. Other blocks hide them.
  double joinMicroseconds = 4; ///< To add up the partial results of a split k.
};

[[nodiscard]] const Tuning<TileNumbers>& tileTuning(const Target& target);

/// The fields tileM, tileN, tileK, stages and splitK. Zero leaves one to the model.
struct Tile {
  /// Nothing if the query has none of them.
  [[nodiscard]] static std::optional<Tile> of(const Vertex& vertex) {
    Vertices<double> v(vertex);
    const Tile tile{numberOr(v, "tileM", 0), numberOr(v, "tileN", 0), numberOr(v, "tileK", 0),
                    numberOr(v, "stages", 0), numberOr(v, "splitK", 0)};
    return tile == Tile{} ? std::nullopt : std::optional(tile);
  }

  friend bool operator==(const Tile&, const Tile&) = default;

  double rows = 0;
  double columns = 0;
  double depth = 0;
  double stages = 0;
  double splits = 0;
};

[[nodiscard]] FieldSpecs withTileFields(FieldSpecs fields);

/// A product with some of its tile fixed.
struct TiledProduct {
  /// The vertex's answer, if no choice of the rest makes the tile fit an SM.
  [[nodiscard, gnu::noinline]] std::optional<Estimate> misfit(const Vertex& v) const;
  /// For how long the SMs are busy with the best such choice, if memory keeps up.
  [[nodiscard, gnu::noinline]] double seconds(const ProductNumbers& numbers,
                                              Explanation* explanation) const;

  const Target& target;
  Element type;
  const Operands& operands;
  Product<double> product;
  Tile fixed;
};

} // namespace vcost::gpu

#pragma once

#include "network/cache_resizer.hpp"

#include <array>

namespace vcost::model {

/// Changes the batch and the tokens of a compiled pass of a language model, as a compiler with
/// dynamic shapes does. Like that, it treats a size of one as a case of its own.
class BatchResizer {
public:
  /// A pass, compiled for one of two probes.
  struct Probe {
    transformer::DecoderPass pass;
    Compiled* compiled;
    CacheResizer* caches;
  };

  /// Two passes like this one whose sizes are primes, and far apart, so that neither a threshold
  /// nor a rounding can pass for a proportion.
  [[nodiscard]] static std::array<transformer::DecoderPass, 2>
  probesFor(const transformer::DecoderPass& pass);
  /// Nothing unless both have the same operations, and each number in them is fixed, or is in
  /// proportion to the batch, to the tokens or to their product. It refers to the first.
  [[nodiscard]] static std::optional<BatchResizer> of(const Probe& first, const Probe& second);

  /// It leaves the work of the tasks as it was.
  void resize(const transformer::DecoderPass& pass);

private:
  struct Term {
    std::uint64_t* number;
    Count coefficient;
    /// Which of the `factorsOf` a pass it follows.
    std::size_t factor;
  };
  using Factors = std::array<Count, 3>;

  [[nodiscard]] static Factors factorsOf(const transformer::DecoderPass& pass) {
    return {pass.batch, pass.tokens, pass.batch * pass.tokens};
  }

  std::vector<Term> terms_;
  /// As the graph now stands.
  std::optional<Factors> factors_;
};

} // namespace vcost::model

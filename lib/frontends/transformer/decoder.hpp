#pragma once

#include "frontends/transformer/architecture.hpp"
#include "vcost/network.hpp"

namespace vcost::model::transformer {

/// One pass through the model, which yields a token for each sequence.
struct DecoderPass {
  Count batch;
  Count tokens;   ///< The new ones of each sequence.
  Count context;  ///< Those with the ones before them.
  Count capacity; ///< The tokens of each sequence that the cache has room for.
  Element cache;
  /// Like layers are one loop. If this is set, only those that follow one another are.
  bool keepsOrder = false;
  /// Zero if devices split every expert. Otherwise each keeps whole experts, or one of so many
  /// slices.
  Count slicesOfExpert = 0;
};

/// Whether tensor parallelism over so many devices gives each the same heads.
[[nodiscard]] bool sharesEvenly(const Architecture& model, Count devices);

/// The passes of one model differ only in their shapes.
[[nodiscard]] Network decoderGraph(const Architecture& model, const DecoderPass& pass);

} // namespace vcost::model::transformer

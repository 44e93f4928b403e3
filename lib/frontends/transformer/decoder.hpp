#pragma once

#include "frontends/transformer/architecture.hpp"
#include "vcost/network.hpp"

namespace vcost::model::transformer {

/// One pass through the model, which yields a token for each sequence.
struct DecoderPass {
  Count batch;
  Count tokens;   ///< The new ones of each sequence.
  Count context;  ///< The new tokens and those in the KV cache.
  Count capacity; ///< The tokens of each sequence that the cache has room for.
  Element cache;
  /// Identical layers become one loop. If this is set, only consecutive ones do.
  bool keepsOrder = false;
  /// The degrees of tensor and of expert parallelism. The second may span several replicas.
  Count devices = 1;
  Count expertDevices = 1;
  /// Whether it keeps no cache, and gives the logits of every token.
  bool trains = false;
  /// Of the replicas that share the experts, those that bring no tokens.
  Count idleReplicas = 0;
};

/// The positions that a cache has room for, and those that a pass reads of it.
struct CacheLengths {
  Count kept;
  Count read;
};
/// `window` is the most keys that a query sees; zero for no limit.
[[nodiscard]] CacheLengths cacheLengths(const DecoderPass& pass, Count window);
/// Whether a pass's capacity, and the context of a pass of one token, decide nothing but those.
[[nodiscard]] bool onlyCachesGrow(const Architecture& model);

/// Whether tensor parallelism over so many devices gives each the same heads.
[[nodiscard]] bool sharesEvenly(const Architecture& model, Count devices);

/// The greatest number that divides each layer's count of experts; zero if there are none.
[[nodiscard]] Count expertsOf(const Architecture& model);

/// The passes of one model differ only in their shapes.
[[nodiscard]] Network decoderGraph(const Architecture& model, const DecoderPass& pass);

} // namespace vcost::model::transformer

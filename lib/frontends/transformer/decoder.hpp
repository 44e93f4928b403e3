#pragma once

#include "frontends/transformer/architecture.hpp"
#include "work/graph.hpp"

namespace vcost::model::transformer {

/// One pass through the model, which yields a token for each sequence.
struct DecoderPass {
  Count batch;
  Count tokens;   ///< The new ones of each sequence.
  Count context;  ///< Those with the ones before them.
  Count capacity; ///< The tokens of each sequence that the cache has room for.
  Element cache;
  /// Whether each layer has steps of its own. Otherwise, like layers share steps that run often.
  bool isUnrolled = false;
};

/// Passes of one model have the same sources, in the same order.
[[nodiscard]] WorkGraph toWork(const Architecture& model, const DecoderPass& pass);

} // namespace vcost::model::transformer

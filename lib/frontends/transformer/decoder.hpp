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
};

/// The passes of one model differ only in their shapes.
[[nodiscard]] Network decoderGraph(const Architecture& model, const DecoderPass& pass);

} // namespace vcost::model::transformer

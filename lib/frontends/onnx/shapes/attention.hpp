#pragma once

#include "frontends/onnx/shapes/operands.hpp"

namespace vcost::model::shapes {

/// What the operators of attention have in common, however each lays out its operands.
struct AttentionSizes {
  std::int64_t batch = 1;
  std::int64_t queries = 1;
  /// Those in the KV cache and the new ones.
  std::int64_t keys = 1;
  std::int64_t heads = 1;
  std::int64_t kvHeads = 1;
  std::int64_t headSize = 1;
  std::int64_t valueSize = 1;
  /// The length of the cache afterwards. A buffer of fixed length may be longer than `keys`.
  std::int64_t capacity = 1;
};

[[nodiscard]] AttentionSizes attentionSizesOf(const Inputs& op);

} // namespace vcost::model::shapes

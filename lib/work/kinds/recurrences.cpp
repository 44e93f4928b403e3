// Layers that carry a state of fixed size along the tokens. Tensors are [batch, tokens, ...].

#include "work/kinds/kinds.hpp"
#include "work/steps.hpp"

namespace vcost::model::kinds {
namespace {

/// x, filters of [channels, width], and perhaps the last inputs and a bias.
Typed inferCausalConv(const Site& site) {
  const Shape& x = site.input(0).extents();
  const Shape& filters = site.input(1).extents();
  requireShapes(x.size() == 3 && filters.size() == 2 && filters[0] == x[2] && filters[1] != 0,
                "[batch, tokens, channels] and [channels, width]", x, filters);
  return likeFirstInput(site);
}

Work lowerCausalConv(const Site& site) {
  const Tensor& x = site.input();
  const Shape& shape = x.extents();
  const std::uint64_t width = site.input(1).extents()[1];
  const planner::Convolution conv{.batch = shape[0],
                                  .field = {shape[1]},
                                  .kernel = {width},
                                  .stride = {1},
                                  .paddingLower = {width - 1},
                                  .paddingUpper = {0},
                                  .dilation = {1},
                                  .groups = shape[2],
                                  .inChannels = shape[2],
                                  .outChannels = shape[2]};
  return {work::Product{conv, x.element, x.elements() * width},
          work::Map{work::Op::Swish, x.element, x.elements()}};
}

bool followsDeltaRule(const Node& node) {
  return !node.has("rule") || choiceIn(node, "rule", {"delta", "mamba2"}) == 0;
}

/// Queries, keys and values, and perhaps the state and gates of [batch, tokens, heads].
Typed inferStateSpace(const Site& site) {
  const Shape& keys = site.input(1).extents();
  Shape values = site.input(2).extents();
  requireShapes(keys.size() == 4 && values.size() == 4 && keys[0] == values[0] &&
                    keys[1] == values[1] && keys[2] != 0 && keys[3] != 0 && values[2] != 0 &&
                    values[2] % keys[2] == 0,
                "the keys and the values, of [batch, tokens, heads, size],", keys, values);
  static_cast<void>(followsDeltaRule(*site.node));
  Shape queries = site.input(0).extents(4);
  values[2] = std::max(values[2], std::exchange(queries[2], keys[2]));
  requireShapes(queries == keys, "the queries and the keys", site.input(0).extents(), keys);
  return {site.input(2).element, std::move(values)};
}

/// A chunk of tokens at a time adds to the state, and reads it with the queries. The delta rule
/// first reads it with the keys.
Work lowerStateSpace(const Site& site) {
  constexpr Count kTokensOfChunk = 64;
  const Tensor& values = site.input(2);
  const Shape& shape = values.extents();
  const Count size = site.input(1).extents()[3];
  const Count rows = min(shape[1], kTokensOfChunk);
  const Count chunks = Count(shape[0]) * shape[2] * ceilDiv(shape[1], kTokensOfChunk);
  work::Product reading = matmulProduct(values.element, chunks, rows, size, shape[3]);
  work::Product adding = matmulProduct(values.element, chunks, size, rows, shape[3]);
  reading.macs = adding.macs = values.elements() * size;
  work::Product asking = reading;
  asking.macs = site.output().elements() * size;
  const Work steps{adding, work::Map{work::Op::Multiply, Element::F32, chunks * size * shape[3]},
                   asking};
  return followsDeltaRule(*site.node) ? Work{reading} + steps : steps;
}

} // namespace

void addRecurrences(Table& table) {
  table.push_back({.name = "causal_conv",
                   .shapes = inferring({2, 4}, inferCausalConv),
                   .lowering = lowerCausalConv,
                   .shard = always({{"b.c", "c.", "b.c", "c"}, {"b.c"}})});
  table.push_back({.name = "state_space",
                   .shapes = inferring({3, 6, "rule"}, inferStateSpace),
                   .lowering = lowerStateSpace,
                   .shard = always({{"b.h.", "b.h.", "b.h.", "bh..", "b.h", "b.h"}, {"b.h."}})});
}

} // namespace vcost::model::kinds

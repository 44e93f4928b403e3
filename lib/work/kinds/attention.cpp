// Attention, its rotary embedding and its cache. Tensors are [batch, heads, positions, size].

#include "work/kinds/kinds.hpp"
#include "work/steps.hpp"

namespace vcost::model::kinds {
namespace {

/// Queries, keys and values. Any further operand is a mask or a bias of the scores.
constexpr std::size_t kAttended = 3;

const Shape& headsAt(const Site& site, std::size_t input) {
  const Shape& shape = site.input(input).extents();
  if (shape.size() != 4) {
    rejectNode("an operand is " + listText(shape) +
               ", but must be [batch, heads, positions, size]");
  }
  return shape;
}

Typed inferAttention(const Site& site) {
  const Shape& queries = headsAt(site, 0);
  const Shape& keys = headsAt(site, 1);
  const Shape& values = headsAt(site, 2);
  requireShapes((keys[0] == queries[0] || keys[0] == 1) && keys[1] != 0 &&
                    queries[1] % keys[1] == 0 && keys[3] == queries[3],
                "the queries and the keys", queries, keys);
  requireShapes(std::equal(keys.begin(), keys.end() - 1, values.begin()), "the keys and the values",
                keys, values);
  const Shape scores{queries[0], queries[1], queries[2], keys[2]};
  for (std::size_t index = kAttended; index < site.node->inputs.size(); ++index) {
    const Shape& bias = site.input(index).extents();
    requireShapes(broadcastShapes(scores, bias) == scores, "the scores and their bias", scores,
                  bias);
  }
  requireOfNode(site.node->integer("window", 0) >= 0, "'window' must not be negative");
  return {site.input().element, {queries[0], queries[1], queries[2], values[3]}};
}

Work lowerAttention(const Site& site) {
  const Shape& queries = site.input(0).extents();
  const Shape& values = site.input(2).extents();
  if (site.input(1).elements() == 0) {
    return {work::Move{site.output().bytes()}};
  }
  // Sequences that share their keys read them as the heads of a group do.
  const Count sharing = queries[0] / std::max<std::uint64_t>(values[0], 1);
  return {work::Attention{.type = site.input().element,
                          .batch = values[0],
                          .queries = queries[2],
                          .keys = values[2],
                          .heads = sharing * queries[1],
                          .kvHeads = values[1],
                          .headSize = queries[3],
                          .valueSize = values[3],
                          .causal = site.node->integer("causal", 0) != 0,
                          .window = site.node->integer("window", 0)}};
}

Indices attentionIndices(const Site& site) {
  Indices indices{{"bhq.", "bh..", "bh.."}, {"bhq."}, 'h'};
  for (std::size_t index = kAttended; index < site.node->inputs.size(); ++index) {
    indices.inputs.push_back(
        indices.outputs.front().substr(4 - site.input(index).extents().size()));
  }
  return indices;
}

/// Its operands are the gradient of attention's result, and then attention's own.
struct Attended {
  explicit Attended(const Site& gradient) : node(*gradient.node), site{gradient.network, &node} {
    node.inputs.erase(node.inputs.begin());
  }
  Attended(const Attended&) = delete;
  Attended& operator=(const Attended&) = delete;
  ~Attended() = default;

  Node node;
  Site site;
};

/// The gradients of the queries, the keys and the values.
std::vector<Tensor> inferAttentionGradient(const Site& site) {
  requireOfNode(site.hasInput(0), "the gradient of the result is missing");
  const Attended forward(site);
  const Shape result = find("attention")->shapes(forward.site).front().extents();
  requireShapes(result == site.input().extents(), "attention's result and its gradient", result,
                site.input().extents());
  return {site.input(1), site.input(2), site.input(3)};
}

/// Each product has two gradients.
Work lowerAttentionGradient(const Site& site) {
  const Work once = lowerAttention(Attended(site).site);
  return once + once;
}

Indices attentionGradientIndices(const Site& site) {
  Indices indices = attentionIndices(Attended(site).site);
  indices.inputs.insert(indices.inputs.begin(), "bhq.");
  indices.outputs = {"bhq.", "bh..", "bh.."};
  return without(std::move(indices), 2);
}

/// All heads share each key, and its first "latent" elements are its value too.
Typed inferLatentAttention(const Site& site) {
  Shape shape = headsAt(site, 0);
  const Shape& cache = headsAt(site, 1);
  requireShapes(cache[0] == shape[0] && cache[1] == 1 && cache[2] != 0 && cache[3] == shape[3],
                "the queries and the cache", shape, cache);
  const std::int64_t latent = site.node->integer("latent", 0);
  requireOfNode(latent > 0 && Count(latent) <= shape[3],
                "'latent' must be from 1 to the size of a key");
  requireOfNode(site.node->integer("selected", 0) >= 0, "'selected' must not be negative");
  shape[3] = static_cast<std::uint64_t>(latent);
  return {site.input().element, std::move(shape)};
}

Work lowerLatentAttention(const Site& site) {
  const Shape& queries = site.input(0).extents();
  return {work::Attention{.type = site.input().element,
                          .batch = queries[0],
                          .queries = queries[2],
                          .keys = site.input(1).extents()[2],
                          .heads = queries[1],
                          .headSize = queries[3],
                          .valueSize = site.node->integer("latent", 0),
                          .causal = true,
                          .window = site.node->integer("selected", 0)}};
}

/// Any further operands are tables of angles, and positions in them.
Typed inferRotary(const Site& site) { return {site.input().element, headsAt(site, 0)}; }

/// Each element times a cosine, plus its partner times a sine.
Work lowerRotary(const Site& site) {
  const Tensor& x = site.input();
  const work::Map byAngle{work::Op::Multiply, x.element, x.elements(),
                          Count(x.extents()[2]) * x.extents()[3], site.hasInput(1)};
  return {work::Move{x.bytes()}, byAngle, byAngle,
          work::Map{work::Op::Add, x.element, x.elements(), x.elements()}};
}

std::size_t appendedAxis(const Site& site) {
  return dimensionOf(site.node->integer("axis", -2), site.input().extents().size());
}

Typed inferAppend(const Site& site) {
  Typed result = likeFirstInput(site);
  const Shape& fresh = site.input(1).extents();
  if (site.node->attributes.empty()) { // It writes anywhere.
    return result;
  }
  const std::size_t axis = appendedAxis(site);
  result.shape[axis] = fresh.size() > axis ? fresh[axis] : 0;
  requireShapes(fresh == result.shape, "the state and what is appended", site.input().extents(),
                fresh);
  const std::int64_t length = site.node->integer("length", -1);
  requireOfNode(length >= 0, "'length' must say how many positions the state then holds");
  // A state that is full may go round, and overwrite its oldest positions.
  requireOfNode(!site.input().state || length <= Count(site.input().extents()[axis]) + fresh[axis],
                "'length' is more than the state and what is appended hold together");
  result.shape[axis] = static_cast<std::uint64_t>(length);
  return result;
}

Work lowerAppend(const Site& site) {
  return {work::Move{bytesOf(site.input(1).elements(), site.output().element)}};
}

} // namespace

void addAttention(Table& table) {
  constexpr std::size_t kMostOperands = 16;
  table.push_back(
      {.name = "attention",
       .shapes = inferring({kAttended, kMostOperands, "causal window multiplies"}, inferAttention),
       .lowering = lowerAttention,
       .shard = attentionIndices,
       .title = "Attention"});
  table.push_back({.name = "attention_gradient",
                   .shapes = inferAttentionGradient,
                   .lowering = lowerAttentionGradient,
                   .shard = attentionGradientIndices});
  table.push_back({.name = "latent_attention",
                   .shapes = inferring({2, 2, "latent selected multiplies"}, inferLatentAttention),
                   .lowering = lowerLatentAttention,
                   .shard = always({{"bhq.", "b..."}, {"bhq."}})});
  table.push_back({.name = "rotary",
                   .shapes = inferring({1, 4}, inferRotary),
                   .lowering = lowerRotary,
                   .shard = always({{"bh.."}, {"bh.."}})});
  table.push_back({.name = "append",
                   .shapes = inferring({2, 2, "axis length"}, inferAppend),
                   .lowering = lowerAppend,
                   .shard = [](const Site& site) {
                     return site.node->attributes.empty()
                                ? Indices()
                                : without(alignedIndices(site), appendedAxis(site));
                   }});
}

} // namespace vcost::model::kinds

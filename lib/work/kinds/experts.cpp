// A mixture of experts: each token goes through the few networks that score best for it. Its
// "routes" are [tokens, k], and say which those are.

#include "work/kinds/kinds.hpp"

#include <cmath>

namespace vcost::model::kinds {
namespace {

/// The operands of "experts". Those from the gate on may be left out.
enum ExpertsInput : std::uint8_t { Tokens, Scores, Up, Down, Gate, UpBias, DownBias, GateBias };

const Shape& shapeOfRank(const Site& site, std::size_t input, std::size_t rank) {
  const Shape& shape = site.input(input).extents(rank);
  if (shape.size() != rank) {
    rejectNode("an operand is " + listText(shape) + ", which has too many dimensions");
  }
  return shape;
}

std::uint64_t chosenOf(const Site& site, std::uint64_t experts) {
  const std::int64_t k = site.node->integer("k", 1);
  requireOfNode(k >= 1 && Count(k) <= experts, "'k' must be from 1 to the number of experts");
  return static_cast<std::uint64_t>(k);
}

Typed inferRoute(const Site& site) {
  const Shape& scores = shapeOfRank(site, 0, 2);
  return {site.input().element, {scores[0], chosenOf(site, scores[1])}};
}

Work lowerRoute(const Site& site) {
  const Element type = site.input().element;
  const Shape& scores = site.input().extents();
  return {
      work::Rows{.type = type, .rows = scores[0], .columns = scores[1]},
      work::Reduce{work::Reduce::Kind::IndexOfExtreme, type, site.output().elements(), scores[1]}};
}

Typed inferDispatch(const Site& site) {
  const Shape& tokens = shapeOfRank(site, 0, 2);
  const Shape& routes = shapeOfRank(site, 1, 2);
  requireShapes(tokens[0] == routes[0], "the tokens and their routes", tokens, routes);
  return {site.input().element, {site.input(1).elements().value(), tokens[1]}};
}

Work lowerDispatch(const Site& site) {
  const Shape& tokens = site.input().extents();
  return {work::Gather{site.input().element, site.input(1).elements(), tokens[1], tokens[0]}};
}

/// The dispatched rows, and which input has their routes.
const Shape& routedRows(const Site& site, std::size_t routes) {
  const Shape& rows = shapeOfRank(site, 0, 2);
  requireShapes(rows[0] == volumeOf(shapeOfRank(site, routes, 2)), "the rows and their routes",
                rows, site.input(routes).extents());
  return rows;
}

/// On all devices together.
Count allExperts(const Site& site) {
  const std::uint64_t own = site.input(1).extents()[0];
  const std::int64_t all = site.node->integer("experts", integerOf(own));
  requireOfNode(all >= integerOf(own), "'experts' must include those of the weights");
  return all;
}

/// Rows, [experts, k, n] weights, routes and perhaps a bias.
Typed inferExpertMatmul(const Site& site) {
  const Shape& rows = routedRows(site, 2);
  const Shape& weights = shapeOfRank(site, 1, 3);
  requireShapes(rows[1] == weights[1] && allExperts(site) >= site.input(2).extents()[1],
                "the rows and the experts' weights", rows, weights);
  return {site.input().element, {rows[0], weights[2]}};
}

/// How many experts are expected to get a token, if each token has `chosen` of them at random.
Count busyExperts(Count experts, Count chosen, Count tokens) {
  const double idle = std::pow(1 - (chosen.real() / experts.real()), tokens.real());
  return max(Count::round(experts.real() * (1 - idle)), max(chosen, 1));
}

Work lowerExpertMatmul(const Site& site) {
  const Element type = site.input().element;
  const Shape& weights = site.input(1).extents();
  const Shape& routes = site.input(2).extents();
  const Count all = allExperts(site);
  const Count rows = ceilDiv(Count(site.input().extents()[0]) * weights[0], all);
  const Count busy = ceilDiv(busyExperts(all, routes[1], routes[0]) * weights[0], all);
  work::Product product = matmulProduct(type, busy, ceilDiv(rows, busy), weights[1], weights[2]);
  product.macs = rows * weights[1] * weights[2];
  const work::Map bias{work::Op::Add, type, rows * weights[2], busy * weights[2], true};
  return site.hasInput(3) ? Work{product, bias} : Work{product};
}

Typed inferCombine(const Site& site) {
  return {site.input().element, {shapeOfRank(site, 1, 2)[0], routedRows(site, 1)[1]}};
}

Work lowerCombine(const Site& site) {
  const Tensor& rows = site.input();
  return {work::Map{work::Op::Multiply, rows.element, rows.elements(), site.input(1).elements()},
          work::Reduce{work::Reduce::Kind::Sum, rows.element, site.output().elements(),
                       site.input(1).extents()[1]}};
}

Typed inferExperts(const Site& site) {
  const Shape& x = site.input(Tokens).extents(1);
  const Shape& up = shapeOfRank(site, Up, 3);
  const Shape& down = shapeOfRank(site, Down, 3);
  requireShapes(up[1] == x.back(), "the tokens and the first weights", x, up);
  requireShapes(down[0] == up[0] && down[2] == up[1] &&
                    (up[2] == down[1] || (up[2] == 2 * down[1] && !site.hasInput(Gate))),
                "the first and the last weights", up, down);
  if (site.hasInput(Gate)) {
    requireShapes(site.input(Gate).shape == up, "the first weights and the gate's", up,
                  site.input(Gate).extents());
  }
  requireShapes(site.input(Scores).elements() * up[1] == site.input(Tokens).elements() * up[0],
                "the tokens and their scores", x, site.input(Scores).extents());
  static_cast<void>(chosenOf(site, up[0]));
  return likeFirstInput(site);
}

TensorIds decomposeExperts(const Site& site, Builder& b) {
  const Node& node = *site.node;
  const Shape& down = site.input(Down).extents();
  const std::uint64_t tokens = (site.input(Scores).elements() / down[0]).value();
  const TensorId routes = b.apply("route", {b.reshape(node.input(Scores), {tokens, down[0]})},
                                  {{"k", node.integer("k", 1)}});
  const auto layer = [&](TensorId rows, std::size_t weights, std::size_t bias) {
    return b.apply("expert_matmul", {rows, node.input(weights), routes,
                                     site.hasInput(bias) ? node.inputs[bias] : std::nullopt});
  };
  const auto activated = [&](TensorId x) {
    const std::string function = node.text("activation", "swish");
    return function.empty() ? x : b.map(function, {x});
  };
  const TensorId rows =
      b.apply("dispatch", {b.reshape(node.input(Tokens), {tokens, down[2]}), routes});
  TensorId inner = 0;
  if (site.hasInput(Gate)) {
    const TensorId gate = activated(layer(rows, Gate, GateBias));
    inner = b.map("multiply", {gate, layer(rows, Up, UpBias)});
  } else if (site.input(Up).extents()[2] != down[1]) { // One half gates the other.
    const TensorId both = layer(rows, Up, UpBias);
    const TensorId gate = activated(b.slice(both, 1, 0, down[1]));
    inner = b.map("multiply", {gate, b.slice(both, 1, down[1], down[1])});
  } else {
    inner = activated(layer(rows, Up, UpBias));
  }
  return {b.reshape(b.apply("combine", {layer(inner, Down, DownBias), routes}),
                    site.input(Tokens).extents())};
}

} // namespace

void addExperts(Table& table) {
  table.push_back({.name = "experts",
                   .shapes = inferring({Gate, GateBias + 1, "k activation"}, inferExperts),
                   .decompose = decomposeExperts});
  table.push_back({.name = "route",
                   .shapes = inferring({1, 1, "k"}, inferRoute),
                   .lowering = lowerRoute,
                   .shard = always({{"t."}, {"t."}})});
  table.push_back({.name = "dispatch",
                   .shapes = inferring({2, 2}, inferDispatch),
                   .lowering = lowerDispatch,
                   .shard = always({{"th", "t."}, {"th"}})});
  table.push_back(
      {.name = "expert_matmul",
       .shapes = inferring({3, 4, "experts multiplies weightBits whole"}, inferExpertMatmul),
       .lowering = lowerExpertMatmul,
       .shard = [](const Site& site) {
         // One that names all the experts has been dealt its own already.
         const char preferred = site.node->has("whole") ? 'e' : 'n';
         return Indices{
             {"tk", "ekn", "t.", "en"}, {"tn"}, site.node->has("experts") ? '\0' : preferred};
       }});
  table.push_back({.name = "combine",
                   .shapes = inferring({2, 2}, inferCombine),
                   .lowering = lowerCombine,
                   .shard = always({{"th", "t."}, {"th"}})});
}

} // namespace vcost::model::kinds

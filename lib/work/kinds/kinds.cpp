#include "work/kinds/kinds.hpp"

#include "core/text.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace vcost::model::kinds {
namespace {

const Table& allKinds() {
  static const Table kKinds = [] {
    Table table;
    for (const auto add : {addAttention, addCollectives, addElementwise, addExperts, addMovements,
                           addProducts, addRecurrences, addReductions}) {
      add(table);
    }
    addGradients(table);
    return table;
  }();
  return kKinds;
}

void checkInputs(const Node& node, const Signature& signature) {
  if (node.inputs.size() < signature.leastInputs || node.inputs.size() > signature.mostInputs) {
    const bool isShort = node.inputs.size() < signature.leastInputs;
    rejectNode(fmt::format("it has {} operands, but takes at {} {}", node.inputs.size(),
                           isShort ? "least" : "most",
                           isShort ? signature.leastInputs : signature.mostInputs));
  }
  for (std::size_t index = 0; index != signature.leastInputs; ++index) {
    static_cast<void>(node.input(index));
  }
}

void checkAttributes(const Node& node, const std::vector<std::string>& known) {
  for (const auto& [name, value] : node.attributes) {
    if (std::ranges::count(known, name) == 0) {
      rejectNode(fmt::format("it has no attribute {}{}", inQuotes(name),
                             known.empty() ? "" : "; " + suggest(name, "attributes", known)));
    }
  }
}

} // namespace

const Operator* find(std::string_view name) {
  static const auto kByName = [] {
    boost::unordered_flat_map<std::string_view, const Operator*, std::hash<std::string_view>> map;
    for (const Operator& kind : allKinds()) {
      map.emplace(kind.name, &kind);
    }
    return map;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

std::vector<std::string> names() {
  std::vector<std::string> all;
  std::ranges::transform(allKinds(), std::back_inserter(all), &Operator::name);
  std::ranges::sort(all);
  return all;
}

Operator completed(Operator own, const Operator* base) {
  if (base == nullptr) {
    return own;
  }
  const auto inherit = [&](auto rule) { own.*rule = own.*rule ? own.*rule : base->*rule; };
  if (!own.lowering && !own.decompose) {
    inherit(&Operator::lowering);
    inherit(&Operator::decompose);
  }
  inherit(&Operator::shapes);
  inherit(&Operator::shard);
  inherit(&Operator::evaluate);
  inherit(&Operator::gradient);
  own.trait = own.trait == Trait::None ? base->trait : own.trait;
  own.title = own.title.empty() ? base->title : own.title;
  return own;
}

ShapeRule inferring(Signature signature, std::function<Typed(const Site&)> infer) {
  std::vector<std::string> known;
  for (const std::string_view name : split(signature.attributes, ' ')) {
    if (!name.empty()) {
      known.emplace_back(name);
    }
  }
  return [signature, known = std::move(known), infer = std::move(infer)](const Site& site) {
    checkInputs(*site.node, signature);
    checkAttributes(*site.node, known);
    Typed typed = infer(site);
    std::vector<Tensor> results(1);
    results.front().element = typed.element;
    results.front().shape = std::move(typed.shape);
    return results;
  };
}

Typed likeFirstInput(const Site& site) { return {site.input().element, site.input().extents()}; }

Shape broadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() < b.size() ? b : a;
  const Shape& shorter = a.size() < b.size() ? a : b;
  auto extent = result.end() - std::ssize(shorter);
  for (const std::uint64_t other : shorter) {
    requireShapes(*extent == other || *extent == 1 || other == 1, "the shapes to broadcast", a, b);
    *extent = *extent == 1 ? other : *extent;
    ++extent;
  }
  return result;
}

Shape coordinatesOf(std::uint64_t position, const Shape& shape) {
  Shape coordinates(shape.size());
  for (std::size_t dim = shape.size(); dim != 0 && shape[dim - 1] != 0;) {
    --dim;
    coordinates[dim] = position % shape[dim];
    position /= shape[dim];
  }
  return coordinates;
}

std::uint64_t positionOf(const Shape& coordinates, const Shape& shape) {
  std::uint64_t position = 0;
  std::size_t dim = coordinates.size() - shape.size();
  for (const std::uint64_t extent : shape) {
    position = (position * extent) + (extent == 1 ? 0 : coordinates.at(dim));
    ++dim;
  }
  return position;
}

std::string lettersOf(std::size_t rank, std::size_t allRank) {
  std::string letters;
  for (std::size_t dim = allRank - rank; dim != allRank; ++dim) {
    letters += static_cast<char>('A' + dim);
  }
  return letters;
}

Indices alignedIndices(const Site& site) {
  const std::size_t all = site.output().extents().size();
  Indices indices{.outputs = {lettersOf(all, all)}};
  for (std::size_t index = 0; index != site.node->inputs.size(); ++index) {
    const std::size_t rank = site.hasInput(index) ? site.input(index).extents().size() : 0;
    indices.inputs.push_back(rank > all ? "" : lettersOf(rank, all));
  }
  return indices;
}

ShardRule always(const Indices& indices) {
  return [indices](const Site& /*site*/) { return indices; };
}

Indices without(Indices indices, std::size_t dimension) {
  const char letter = indices.outputs.front().at(dimension);
  for (auto* side : {&indices.inputs, &indices.outputs}) {
    for (std::string& letters : *side) {
      std::ranges::replace(letters, letter, '.');
    }
  }
  return indices;
}

} // namespace vcost::model::kinds

#include "network/batch_resizer.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

bool haveOneStructure(const Compiled& first, const Compiled& second) {
  const auto isSameOperation = [](const Operation* a, const Operation* b) {
    return a->op == b->op && a->inputs == b->inputs && a->outputs == b->outputs &&
           a->sources == b->sources;
  };
  const auto isSameTask = [](const Task& a, const Task& b) {
    return a.main->position == b.main->position && a.reads == b.reads && a.writes == b.writes;
  };
  return std::ranges::equal(first.graph.operations(), second.graph.operations(), isSameOperation) &&
         std::ranges::equal(first.tasks.all(), second.tasks.all(), isSameTask);
}

/// All that a size may reach: extents, attributes and the figures of layers.
std::vector<std::uint64_t*> numbersIn(const BatchResizer::Probe& probe) {
  std::vector<std::uint64_t*> numbers = probe.caches->macs();
  const auto addAll = [&](auto* list) {
    for (std::size_t index = 0; list != nullptr && index != list->size(); ++index) {
      numbers.push_back(reinterpret_cast<std::uint64_t*>(&(*list)[index])); // It may be signed.
    }
  };
  const auto addShape = [&](std::optional<Shape>& shape) { addAll(shape ? &*shape : nullptr); };
  Rewriter& graph = probe.compiled->graph;
  for (TensorId id = 0; id != graph.tensorCount(); ++id) {
    addShape(graph.edit(id).shape);
  }
  for (Operation* operation : graph.operations()) {
    for (auto& [name, value] : operation->attributes) {
      addAll(std::get_if<std::vector<std::int64_t>>(&value));
      if (auto* integer = std::get_if<std::int64_t>(&value)) {
        numbers.push_back(reinterpret_cast<std::uint64_t*>(integer));
      }
    }
  }
  for (Layer& layer : probe.compiled->layers) {
    addShape(layer.outputShape);
    numbers.insert(numbers.end(), {&layer.macs, &layer.bytesBefore, &layer.bytesAfter});
  }
  return numbers;
}

} // namespace

std::array<transformer::DecoderPass, 2>
BatchResizer::probesFor(const transformer::DecoderPass& pass) {
  const auto probe = [&](Count batch, Count tokens) {
    transformer::DecoderPass like = pass;
    like.batch = pass.batch == 1 ? 1 : batch;
    like.tokens = pass.tokens == 1 ? 1 : tokens;
    like.context = like.capacity = 2;
    return like;
  };
  return {probe(2, 3), probe(pass.tokens == 1 ? 65521 : 13, 65521)};
}

std::optional<BatchResizer> BatchResizer::of(const Probe& first, const Probe& second) {
  const std::vector<std::uint64_t*> numbers = numbersIn(first);
  const std::vector<std::uint64_t*> others = numbersIn(second);
  if (!haveOneStructure(*first.compiled, *second.compiled) || numbers.size() != others.size()) {
    return std::nullopt;
  }
  const Factors small = factorsOf(first.pass);
  const Factors large = factorsOf(second.pass);
  BatchResizer resizer;
  for (std::size_t index = 0; index != numbers.size(); ++index) {
    const Count own = *numbers[index];
    const Count other = *others[index];
    if (own == other) {
      continue;
    }
    std::size_t factor = 0;
    while (own % small[factor] != 0 || other % large[factor] != 0 ||
           own / small[factor] != other / large[factor]) {
      if (++factor == small.size()) {
        return std::nullopt;
      }
    }
    resizer.terms_.push_back({numbers[index], own / small[factor], factor});
  }
  return resizer;
}

void BatchResizer::resize(const transformer::DecoderPass& pass) {
  const Factors factors = factorsOf(pass);
  if (factors_ != factors) {
    factors_.reset(); // A product may overflow.
    for (const Term& term : terms_) {
      *term.number = (term.coefficient * factors[term.factor]).value();
    }
    factors_ = factors;
  }
}

} // namespace vcost::model

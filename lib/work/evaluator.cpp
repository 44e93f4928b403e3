#include "work/evaluator.hpp"

#include <cmath>

namespace vcost::model {
namespace {

constexpr std::size_t kDeepestEvaluation = 200;

double storedElement(const Tensor& tensor, std::uint64_t position) {
  if (tensor.reals && tensor.reals->size() == 1) {
    return tensor.reals->front();
  }
  if (tensor.reals && position < tensor.reals->size()) {
    return (*tensor.reals)[position];
  }
  if (tensor.integers && position < tensor.integers->size()) {
    return static_cast<double>((*tensor.integers)[position]);
  }
  return kUnknown;
}

} // namespace

std::optional<double> scalarIn(const Rewriter& graph, TensorId id) {
  if (!graph[id].constant || !graph[id].shape || graph[id].elements() != 1) {
    return std::nullopt;
  }
  const double value = Evaluator(graph).at(id, 0);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

void Evaluator::assume(TensorId id, double value) {
  assumed_ = id;
  assumedValue_ = value;
  assuming_.clear();
  lasting_.erase(lasting_.lower_bound({id, 0}), lasting_.lower_bound({id + 1, 0}));
}

double Evaluator::at(TensorId id, std::uint64_t position) {
  if (id == assumed_) {
    ++assumptionsUsed_;
    return assumedValue_;
  }
  const Tensor& tensor = (*graph_)[id];
  const Operation* producer = graph_->producer(id);
  if (tensor.reals || tensor.integers) {
    return storedElement(tensor, position);
  }
  if (producer == nullptr) {
    return tensor.constant || isFloating(tensor.element) ? kUnknown : 1;
  }
  if (producer->rules == nullptr || !producer->rules->evaluate || producer->outputs.front() != id ||
      !tensor.shape || depth_ == kDeepestEvaluation) {
    return kUnknown;
  }
  const std::pair key(id, position);
  if (const auto found = lasting_.find(key); found != lasting_.end()) {
    return found->second;
  }
  if (const auto found = assuming_.find(key); found != assuming_.end()) {
    ++assumptionsUsed_;
    return found->second;
  }
  const std::size_t usedBefore = assumptionsUsed_;
  ++depth_;
  const double value = producer->rules->evaluate(
      graph_->site(*producer), position,
      [&](std::size_t input, std::uint64_t from) { return at(producer->input(input), from); });
  --depth_;
  (assumptionsUsed_ == usedBefore ? lasting_ : assuming_).emplace(key, value);
  return value;
}

} // namespace vcost::model

#include "network/cache_resizer.hpp"

#include "work/attributes.hpp"
#include "work/steps.hpp"

#include <algorithm>
#include <ranges>

namespace vcost::model {
namespace {

/// Of [batch, heads, positions, size].
constexpr std::size_t kHeadsDimension = 1;
constexpr std::size_t kPositionsDimension = 2;

void setPositions(Rewriter& graph, TensorId id, Count positions) {
  if (std::optional<Shape>& shape = graph.edit(id).shape) {
    shape->at(kPositionsDimension) = positions.value();
  }
}

} // namespace

std::optional<CacheResizer> CacheResizer::of(Compiled& compiled, const Network& written) {
  CacheResizer resizer(compiled);
  const std::vector<Task>& tasks = compiled.tasks.all();
  std::ptrdiff_t appends = 0;
  for (std::size_t at = 0; at != tasks.size(); ++at) {
    if (tasks[at].main->is("attention") || tasks[at].main->is("latent_attention")) {
      if (!resizer.addReader(at, written)) {
        return std::nullopt;
      }
      appends += std::ssize(resizer.readers_.back().appends);
    }
  }
  const bool areAll =
      appends == std::ranges::count_if(compiled.graph.operations(),
                                       [](const Operation* each) { return each->is("append"); });
  return areAll ? std::optional(std::move(resizer)) : std::nullopt;
}

bool CacheResizer::addReader(std::size_t task, const Network& written) {
  const Rewriter& graph = compiled_->graph;
  const Task& kernel = compiled_->tasks.all()[task];
  const Operation& attention = *kernel.main;
  std::vector<Operation*> appends;
  for (const std::optional<TensorId> id : attention.inputs | std::views::drop(1)) {
    Operation* append = id ? graph.producer(*id) : nullptr;
    if (append == nullptr || !append->is("append") || append->parent != kernel.operation ||
        graph.soleConsumer(append->output()) != &attention ||
        graph.soleConsumer(append->input()) != append) {
      return false;
    }
    appends.push_back(append);
  }
  if (attention.output() >= written.tensors.size()) {
    return false;
  }
  const Count keys = graph.shapeOf(attention.input(1))[kPositionsDimension];
  const Count ofHead = macsOf(workOf(graph.site(attention), attention.rules)) /
                       graph.shapeOf(attention.output())[kHeadsDimension];
  const Count macs =
      kernel.runs * ofHead * written.tensor(attention.output()).extents()[kHeadsDimension];
  const std::size_t layer = layers_.emplace_back(kernel.sources.front());
  readers_.push_back({attention.integer("window", 0), (macs / keys).value(),
                      (compiled_->layers[layer].macs - macs).value(), std::move(appends)});
  return true;
}

std::vector<std::uint64_t*> CacheResizer::macs() {
  std::vector<std::uint64_t*> all;
  for (Reader& reader : readers_) {
    all.insert(all.end(), {&reader.macsOfKey, &reader.otherMacs});
  }
  return all;
}

void CacheResizer::resize(const transformer::DecoderPass& pass) {
  for (std::size_t index = 0; index != readers_.size(); ++index) {
    const Reader& reader = readers_[index];
    const auto [kept, read] = transformer::cacheLengths(pass, reader.window);
    for (Operation* append : reader.appends) {
      setPositions(compiled_->graph, append->input(), kept);
      setPositions(compiled_->graph, append->output(), read);
      append->attributes["length"] = integerOf(read.value());
    }
    compiled_->layers[layers_[index]].macs = (reader.otherMacs + read * reader.macsOfKey).value();
  }
}

} // namespace vcost::model

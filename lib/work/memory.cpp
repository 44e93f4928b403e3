#include "work/memory.hpp"

#include "work/steps.hpp"

#include <algorithm>
#include <ranges>

namespace vcost::model {
namespace {

/// The bytes of the activations that are alive at each place.
std::vector<Count> liveBytes(const Rewriter& graph, const std::vector<Life>& lives,
                             std::size_t places) {
  std::vector<std::uint64_t> changes(places + 1); // They wrap, but their sums do not.
  Count all;
  for (TensorId id = 0; id != lives.size(); ++id) {
    if (lives[id].first < lives[id].end && !graph[id].constant && !graph[id].state) {
      const Count bytes = graph[id].bytes();
      all += bytes;
      changes[lives[id].first] += bytes.value();
      changes[lives[id].end] -= bytes.value();
    }
  }
  std::vector<Count> live(places);
  std::uint64_t sum = 0;
  for (std::size_t place = 0; place != places; ++place) {
    live[place] = sum += changes[place];
  }
  return live;
}

/// What is made before a loop and read in it must last to its end.
void outliveLoops(const std::vector<Task>& tasks, const Tasks& owner, std::vector<Life>& lives) {
  struct Loop {
    std::size_t begin;
    std::vector<TensorId> needed;
  };
  std::vector<Loop> open;
  for (std::size_t at = 0; at != tasks.size(); ++at) {
    for (const TensorId id :
         std::span(tasks[at].reads.data(), open.empty() ? 0 : tasks[at].reads.size())) {
      const Life& life = lives[owner.rootOf(id)];
      const auto outermost = std::ranges::find_if(
          open, [&](const Loop& loop) { return !life.isWritten || life.first < loop.begin; });
      if (outermost != open.end()) {
        outermost->needed.push_back(owner.rootOf(id));
      }
    }
    if (tasks[at].beginsLoop()) {
      open.push_back({at, {}});
    } else if (tasks[at].endsLoop()) {
      const bool repeats = tasks[open.back().begin].operation->integer("count", 1) > 1;
      for (const TensorId root : repeats ? open.back().needed : std::vector<TensorId>()) {
        lives[root].read(at);
      }
      open.pop_back();
    }
  }
}

/// A tensor that takes the memory of another only makes that one live longer.
void shareInPlace(const Tasks& tasks, std::vector<Life>& lives) {
  for (const Operation* operation : std::views::reverse(tasks.graph().operations())) {
    if (!operation->is("in_place")) {
      continue;
    }
    const Life fresh = std::exchange(lives[tasks.rootOf(operation->input(0))], {});
    Life& old = lives[tasks.rootOf(operation->input(1))];
    if (old.end == 0) { // It was never stored.
      old = fresh;
    }
    old.end = std::max(old.end, fresh.end);
  }
}

} // namespace

MemoryUse::MemoryUse(const Tasks& tasks, Count capacity, CacheCopies copies,
                     std::vector<Occupancy> occupancies)
    : tasks_(&tasks), capacity_(capacity), copies_(copies), occupancies_(std::move(occupancies)) {
  const std::vector<Task>& all = tasks.all();
  for (std::size_t at = occupancies_.size(); at != all.size(); ++at) {
    occupancies_.push_back({0, at, at});
  }
  std::vector<Life> lives(tasks.graph().tensorCount());
  for (std::size_t at = 0; at != all.size(); ++at) {
    for (const TensorId id : all[at].reads) {
      lives[tasks.rootOf(id)].read(occupancies_[at].last);
    }
    for (const TensorId id : all[at].writes) {
      lives[tasks.rootOf(id)].write(occupancies_[at].first);
      lives[tasks.rootOf(id)].read(occupancies_[at].last);
    }
  }
  outliveLoops(all, tasks, lives);
  for (TensorId id = 0; id != lives.size(); ++id) {
    lives[id].end = tasks.rootOf(id) == id && tasks.isKept(id) ? all.size() : lives[id].end;
  }
  shareInPlace(tasks, lives);
  live_ = liveBytes(tasks.graph(), lives, all.size());
  lives_ = std::move(lives);
}

void MemoryUse::Tally::add(std::size_t task) {
  const Task& added = use_->tasks_->all().at(task);
  for (const auto* ids : {&added.reads, &added.writes}) {
    for (const TensorId id : *ids) {
      keep(use_->tasks_->rootOf(id));
    }
  }
  const Count live = use_->live_[task];
  const Count temporaries = use_->occupancies_[task].temporaries;
  if (!added.sources.empty() &&
      live + temporaries > Count(memory_.activations) + memory_.temporaries) {
    memory_.activations = live.value();
    memory_.temporaries = temporaries.value();
    peakSource_ = added.sources.front();
  }
}

/// A constant counts as the weights that it is computed from. A known scalar is part of the code.
void MemoryUse::Tally::keep(TensorId tensor) {
  const Rewriter& graph = use_->tasks_->graph();
  TensorIds pending;
  for (std::optional<TensorId> id = tensor; id || !pending.empty();) {
    if (!id) {
      id = pending.back();
      pending.pop_back();
      continue;
    }
    const TensorId at = std::exchange(id, std::nullopt).value_or(0);
    const Tensor& kept = graph[at];
    if (counted_[at] || !(kept.constant || kept.state)) {
      continue;
    }
    counted_[at] = true;
    const Operation* producer = graph.producer(at);
    if (producer != nullptr && !producer->is("loop")) {
      pending.insert(pending.end(), producer->inputs.begin(), producer->inputs.end());
    } else if (kept.shape != Shape() || !(kept.reals || kept.integers)) {
      count(kept, producer);
    }
  }
}

void MemoryUse::Tally::count(const Tensor& stored, const Operation* loop) {
  const Count copies = loop == nullptr ? 1 : runsOf(*loop) * loop->integer("count", 1);
  const auto [held, inGraph] = stored.state ? use_->copies_ : CacheCopies();
  const Count bytes = ceilDiv(stored.bytes(), inGraph) * held * copies;
  std::uint64_t& total = stored.state ? memory_.cache : memory_.weights;
  total = (total + bytes).value();
  (stored.state ? ofIterations_.second : ofIterations_.first) += loop == nullptr ? 0 : bytes;
}

Memory MemoryUse::Tally::memory(std::span<const Layer> layers) const {
  Memory named = memory_;
  if (peakSource_) {
    named.peakLayer = layers[*peakSource_].name;
  }
  return named;
}

MemoryUse::Tally MemoryUse::whole() const {
  Tally tally(*this);
  for (std::size_t task = 0; task != live_.size(); ++task) {
    tally.add(task);
  }
  return tally;
}

void measureCuts(const Rewriter& graph, std::span<Layer> layers) {
  // Cut i lies just before layer i.
  std::vector<Life> lives(graph.tensorCount());
  std::vector<TensorId> roots(lives.size());
  for (TensorId id = 0; id != roots.size(); ++id) {
    roots[id] = id;
  }
  std::size_t place = 0;
  for (const Operation* operation : graph.operations()) {
    place = operation->sources.empty() ? place : operation->sources.front();
    const bool isLoop = operation->is("loop");
    const bool aliases = isLoop || isView(*operation) || operation->is("append");
    for (std::size_t index = 0; index != operation->outputs.size(); ++index) {
      const std::optional<TensorId> id = operation->outputs[index];
      if (id && aliases && index < operation->inputs.size()) {
        roots[*id] = roots[operation->input(index)];
      } else if (id) {
        lives[*id].write(place + 1);
      }
    }
    for (const std::optional<TensorId> id : operation->inputs) {
      if (id && !isView(*operation)) {
        lives[roots[*id]].read(place);
      }
    }
  }
  for (TensorId id = 0; id != roots.size(); ++id) {
    if (graph.isOutput(id) && graph.producer(id) != nullptr) { // An argument stays where it is.
      lives[roots[id]].read(layers.size());
    }
  }
  const std::vector<Count> cuts = liveBytes(graph, lives, layers.size() + 1);
  for (std::size_t index = 0; index != layers.size(); ++index) {
    layers[index].bytesBefore = cuts[index].value();
    layers[index].bytesAfter = cuts[index + 1].value();
  }
}

} // namespace vcost::model

#include "work/memory.hpp"

#include <algorithm>
#include <functional>

namespace vcost::model {
namespace {

/// The bytes of the activations that are alive at each of `places` places. A tensor lives from
/// `placeOf` the step that writes it, plus `delay`, to that of the last one that reads it.
std::vector<Count> liveBytes(const WorkGraph& graph, std::size_t places, std::size_t delay,
                             const std::function<std::size_t(const WorkStep&)>& placeOf) {
  struct Life {
    std::size_t first = 0;
    std::size_t end = 0;
    bool isWritten = false;
  };
  std::vector<Life> lives(graph.tensors.size());
  const auto lifeOf = [&](DataId id) -> Life& {
    return lives[static_cast<std::size_t>(graph.rootOf(id))];
  };
  for (const WorkStep& step : graph.steps) {
    const std::size_t place = placeOf(step);
    for (const DataId id : step.reads) {
      lifeOf(id).end = std::max(lifeOf(id).end, place + 1);
    }
    for (const DataId id : step.writes) {
      // A further result that nothing reads is not written.
      Life& life = lifeOf(id);
      life = {life.isWritten ? life.first : place + delay,
              std::max(life.end, id == step.writes.front() ? place + 1 : 0), true};
    }
  }
  for (const DataId id : graph.outputs) {
    lifeOf(id).end = places;
  }
  std::vector<Count> taken(places + 1);
  std::vector<Count> released(places + 1);
  for (std::size_t id = 0; id != lives.size(); ++id) {
    const WorkTensor& tensor = graph.tensors[id];
    if (!tensor.constant && !tensor.isCache && lives[id].first < lives[id].end) {
      taken[lives[id].first] += tensor.bytes();
      released[lives[id].end] += tensor.bytes();
    }
  }
  std::vector<Count> live(places);
  for (std::size_t place = 0; place != places; ++place) {
    live[place] = (place == 0 ? 0 : live[place - 1]) + taken[place] - released[place];
  }
  return live;
}

} // namespace

MemoryUse::MemoryUse(const WorkGraph& graph, std::vector<Count> temporaries, Count capacity)
    : graph_(&graph), temporaries_(std::move(temporaries)), capacity_(capacity),
      live_(liveBytes(graph, graph.steps.size(), 0, [&](const WorkStep& step) {
        return static_cast<std::size_t>(&step - graph.steps.data());
      })) {}

void MemoryUse::Tally::add(std::size_t step) {
  const WorkGraph& graph = *use_->graph_;
  const WorkStep& added = graph.steps.at(step);
  for (const auto* ids : {&added.reads, &added.writes}) {
    for (const DataId id : *ids) {
      keep(id);
    }
  }
  const Count live = use_->live_[step];
  const Count temporaries = use_->temporaries_[step];
  if (live + temporaries > Count(memory_.activations) + memory_.temporaries) {
    memory_.activations = live.value();
    memory_.temporaries = temporaries.value();
    memory_.peakLayer = graph[added.sources.front()].name;
  }
}

void MemoryUse::Tally::keep(DataId tensor) {
  const WorkGraph& graph = *use_->graph_;
  for (std::vector<DataId> pending{tensor}; !pending.empty();) {
    const DataId id = graph.rootOf(pending.back());
    pending.pop_back();
    const WorkTensor& kept = graph[id];
    if (counted_[static_cast<std::size_t>(id)] || !(kept.constant || kept.isCache)) {
      continue;
    }
    counted_[static_cast<std::size_t>(id)] = true;
    pending.insert(pending.end(), kept.madeFrom.begin(), kept.madeFrom.end());
    if (kept.madeFrom.empty()) {
      std::uint64_t& total = kept.isCache ? memory_.cache : memory_.weights;
      total = (total + kept.bytes() * kept.copies).value();
    }
  }
}

Memory MemoryUse::whole() const {
  Tally tally(*this);
  for (std::size_t step = 0; step != live_.size(); ++step) {
    tally.add(step);
  }
  return tally.memory();
}

void measureCuts(WorkGraph& graph) {
  // Cut i lies just before source i.
  const std::vector<Count> cuts =
      liveBytes(graph, graph.sources.size() + 1, 1, [](const WorkStep& step) {
        return static_cast<std::size_t>(step.sources.front());
      });
  for (std::size_t source = 0; source != graph.sources.size(); ++source) {
    graph.sources[source].bytesBefore = cuts[source].value();
    graph.sources[source].bytesAfter = cuts[source + 1].value();
  }
}

} // namespace vcost::model

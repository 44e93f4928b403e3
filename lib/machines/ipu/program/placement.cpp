#include "machines/ipu/program/tile_load.hpp"
#include "machines/ipu/program/walk.hpp"
#include "vcost/error.hpp"
#include "vcost/graph.hpp"

#include <fmt/core.h>

#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

namespace vcost::graph {
namespace {

constexpr std::size_t kMostLiveVertices = std::size_t{1} << 24;

void checkLiveVertices(Count vertices) {
  if (vertices > kMostLiveVertices) {
    throw Error(ErrorCode::Limit,
                fmt::format("a placement may hold at most {} vertices", kMostLiveVertices));
  }
}

struct LiveTile {
  TileLoad load;
  Count cycles;
  std::vector<VertexId> vertices;
};

/// The slowest tile first, and of equals the lowest.
struct SlowerFirst {
  using Entry = std::pair<Count, std::uint64_t>;
  bool operator()(const Entry& a, const Entry& b) const {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  }
};

struct LiveSet {
  Count runs;
  std::unordered_map<std::uint64_t, LiveTile> tiles{};
  std::set<SlowerFirst::Entry, SlowerFirst> ranking{{0, 0}};

  [[nodiscard]] Count slowest() const { return ranking.begin()->first; }
};

struct LiveVertex {
  Result estimate;
  std::size_t step = 0;
  std::uint64_t tile = 0;
  std::size_t position = 0; ///< In its tile's list.
};

} // namespace

struct Placement::State {
  LiveSet& set(std::size_t step) {
    if (step < sets.size()) {
      if (std::optional<LiveSet>& found = sets[step]) {
        return *found;
      }
    }
    throw Error(ErrorCode::BadInput, fmt::format("step {} is not a compute set", step), "step");
  }

  const LiveTile* findTile(std::size_t step, std::uint64_t tile) {
    checkTiles({tile, 1}, ipu);
    const auto found = set(step).tiles.find(tile);
    return found == set(step).tiles.end() ? nullptr : &found->second;
  }

  LiveVertex& placed(VertexId id) {
    const auto index = static_cast<std::size_t>(id);
    if (index < vertices.size()) {
      if (std::optional<LiveVertex>& found = vertices[index]) {
        return *found;
      }
    }
    throw Error(ErrorCode::BadInput, fmt::format("vertex {} is not placed", index), "vertex");
  }

  VertexId create(std::size_t step, const Result& estimate, std::uint64_t tile) {
    if (unused.empty()) {
      checkLiveVertices(vertices.size() + 1);
      unused.push_back(static_cast<VertexId>(vertices.size()));
      vertices.emplace_back();
    }
    const VertexId id = unused.back();
    LiveVertex vertex{estimate, step, tile};
    attach(id, vertex);
    unused.pop_back();
    vertices[static_cast<std::size_t>(id)] = vertex;
    return id;
  }

  void attach(VertexId id, LiveVertex& vertex) {
    LiveTile& tile = set(vertex.step).tiles[vertex.tile];
    tile.load.add(vertex.estimate, 1, ipu.workerContexts);
    vertex.position = tile.vertices.size();
    tile.vertices.push_back(id);
  }

  void detach(const LiveVertex& vertex) {
    LiveTile& tile = set(vertex.step).tiles[vertex.tile];
    tile.load.remove(vertex.estimate, 1, ipu.workerContexts);
    placed(tile.vertices.back()).position = vertex.position;
    tile.vertices[vertex.position] = tile.vertices.back();
    tile.vertices.pop_back();
    reprice(vertex.step, vertex.tile);
  }

  void reprice(std::size_t step, std::uint64_t index) {
    LiveSet& live = set(step);
    LiveTile& tile = live.tiles[index];
    const Count before = live.slowest();
    const Count now = tile.load.cycles(ipu.workerContexts);
    live.ranking.erase({tile.cycles, index});
    live.ranking.emplace(now, index);
    tile.cycles = now;
    cycles = cycles - live.runs * before + live.runs * live.slowest();
  }

  IpuTarget ipu;
  Count cycles;
  std::vector<std::optional<LiveSet>> sets;
  std::vector<std::optional<LiveVertex>> vertices;
  std::vector<VertexId> unused;
};

Placement::Placement(const Program& program, const Registry& registry, const Target& target)
    : state_(std::make_unique<State>()) {
  const ProgramCost cost = costOf(program, registry, target);
  checkLiveVertices(vertexCount(program)); // Before they take a gigabyte.
  state_->ipu = target.ipu();
  forEachStep(program, [&](const Step& step, Count runs) {
    const std::size_t index = state_->sets.size();
    const auto* set = std::get_if<ComputeSet>(&step);
    state_->sets.push_back(set != nullptr ? std::optional(LiveSet{runs}) : std::nullopt);
    state_->cycles +=
        runs * (set != nullptr ? cost.steps[index].overhead : cost.steps[index].cycles);
    if (set == nullptr) {
      return;
    }
    for (const PlacedVertex& placed : set->vertices) {
      const Result estimate = estimateOf(placed, registry, target);
      for (Count i = 0; i != Count(placed.tiles.count) * placed.copies; i += 1) {
        state_->create(index, estimate, placed.tiles.first + i.value() / placed.copies);
      }
    }
    for (const auto& [tile, live] : state_->set(index).tiles) {
      state_->reprice(index, tile);
    }
  });
}

Placement::Placement(Placement&& other) noexcept = default;

Placement& Placement::operator=(Placement&& other) noexcept = default;

Placement::~Placement() = default;

std::uint64_t Placement::cycles() const { return state_->cycles.value(); }

std::uint64_t Placement::criticalTile(std::size_t step) const {
  return state_->set(step).ranking.begin()->second;
}

std::uint64_t Placement::tileCycles(std::size_t step, std::uint64_t tile) const {
  const LiveTile* live = state_->findTile(step, tile);
  return live == nullptr ? 0 : live->cycles.value();
}

std::vector<VertexId> Placement::verticesOn(std::size_t step, std::uint64_t tile) const {
  const LiveTile* live = state_->findTile(step, tile);
  return live == nullptr ? std::vector<VertexId>() : live->vertices;
}

VertexId Placement::add(std::size_t step, const Result& estimate, std::uint64_t tile) {
  checkTiles({tile, 1}, state_->ipu);
  const VertexId id = state_->create(step, estimate, tile);
  state_->reprice(step, tile);
  return id;
}

void Placement::move(VertexId vertex, std::uint64_t tile) {
  checkTiles({tile, 1}, state_->ipu);
  LiveVertex& live = state_->placed(vertex);
  state_->detach(live);
  live.tile = tile;
  state_->attach(vertex, live);
  state_->reprice(live.step, tile);
}

void Placement::remove(VertexId vertex) {
  state_->detach(state_->placed(vertex));
  state_->vertices[static_cast<std::size_t>(vertex)].reset();
  state_->unused.push_back(vertex);
}

} // namespace vcost::graph

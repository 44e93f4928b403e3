#include "network/stages.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace vcost::model {
namespace {

/// The search takes the square of their number, for each stage.
constexpr std::size_t kMostPieces = kMostDevices;

/// Layers that no cut may part, since steps have merged them.
struct Piece {
  std::size_t firstLayer = 0;
  std::vector<std::size_t> steps{};
};

/// Each piece has a step. In a long network, only the cuts that carry least of those near them
/// stay.
std::vector<Piece> piecesOf(const WorkGraph& graph) {
  const std::size_t layers = graph.sources.size();
  std::vector<std::size_t> reach(layers);
  std::vector<std::vector<std::size_t>> starting(layers);
  for (std::size_t at = 0; at != graph.steps.size(); ++at) {
    const auto [first, last] = std::ranges::minmax(graph.steps[at].sources);
    const auto start = static_cast<std::size_t>(first);
    reach[start] = std::max(reach[start], static_cast<std::size_t>(last) + 1);
    starting[start].push_back(at);
  }
  std::vector<std::size_t> cuts;
  for (std::size_t layer = 0, bound = 0; layer != layers; bound = std::max(bound, reach[layer++])) {
    if (!starting[layer].empty() && layer >= bound && bound != 0) {
      cuts.push_back(layer);
    }
  }
  std::vector<Piece> pieces(1);
  const std::size_t kept = std::min(cuts.size(), kMostPieces - 1);
  for (std::size_t i = 0; i != kept; ++i) {
    const std::span near(cuts.data() + i * cuts.size() / kept,
                         cuts.data() + (i + 1) * cuts.size() / kept);
    pieces.push_back({std::ranges::min(
        near, {}, [&](std::size_t cut) { return graph.sources[cut].bytesBefore; })});
  }
  for (std::size_t layer = 0, piece = 0; layer != layers; ++layer) {
    piece += piece + 1 != pieces.size() && pieces[piece + 1].firstLayer == layer ? 1U : 0U;
    pieces[piece].steps.insert(pieces[piece].steps.end(), starting[layer].begin(),
                               starting[layer].end());
  }
  return pieces;
}

void addPiece(MemoryUse::Tally& tally, const Piece& piece) {
  std::ranges::for_each(piece.steps, [&](std::size_t step) { tally.add(step); });
}

/// The bytes by which a stage overflows, and then its cycles: less is better.
using Burden = std::pair<Count, Count>;

} // namespace

std::vector<Stage> bestStages(const WorkGraph& graph, const MemoryUse& use, const NetworkCost& cost,
                              std::size_t count,
                              const std::function<Count(std::size_t)>& transferCycles) {
  const std::vector<Piece> pieces = piecesOf(graph);
  const std::size_t all = pieces.size();
  if (all < count) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("'stages' is {}, but the network can be cut into at most {}", count, all),
        "stages");
  }
  const auto layerAt = [&](std::size_t piece) {
    return piece == all ? cost.layers.size() : pieces[piece].firstLayer;
  };
  std::vector<Count> elapsed(all + 1);
  std::vector<Count> sending(all + 1);
  for (std::size_t end = 1; end <= all; ++end) {
    elapsed[end] = elapsed[end - 1] +
                   cost.range(layerAt(end - 1), layerAt(end) - layerAt(end - 1)).phases.total();
    sending[end] = end == all ? 0 : transferCycles(layerAt(end));
  }
  const auto cyclesOf = [&](std::size_t first, std::size_t end) {
    return elapsed[end] - elapsed[first] + sending[end];
  };

  // best[end][n] is for the pieces before `end` in n stages: the worst burden, and where the last
  // starts.
  using Choice = std::pair<Burden, std::size_t>;
  std::vector best(all + 1, std::vector<std::optional<Choice>>(count + 1));
  best[0][0] = Choice();
  for (std::size_t first = 0; first != all; ++first) {
    MemoryUse::Tally tally(use);
    for (std::size_t end = first + 1; end <= all; ++end) {
      addPiece(tally, pieces[end - 1]);
      const Memory& memory = tally.memory();
      const Burden own{memory.fits() ? 0 : memory.total() - memory.capacity, cyclesOf(first, end)};
      // Each later stage needs a piece of its own.
      const std::size_t fewest = count - 1 - std::min(count - 1, all - end);
      for (std::size_t stages = fewest; stages < std::min(count, first + 1); ++stages) {
        if (const std::optional<Choice>& before = best[first][stages]) {
          const Choice choice{
              {max(own.first, before->first.first), max(own.second, before->first.second)}, first};
          best[end][stages + 1] = std::min(choice, best[end][stages + 1].value_or(choice));
        }
      }
    }
  }

  std::vector<Stage> stages(count);
  for (std::size_t end = all; count != 0; --count) {
    const std::size_t first = best[end][count].value_or(Choice()).second;
    MemoryUse::Tally tally(use);
    std::ranges::for_each(std::span(pieces).subspan(first, end - first),
                          [&](const Piece& piece) { addPiece(tally, piece); });
    stages[count - 1] = {.firstLayer = layerAt(first),
                         .layers = layerAt(end) - layerAt(first),
                         .cycles = cyclesOf(first, end).value(),
                         .memory = tally.memory()};
    end = first;
  }
  return stages;
}

std::uint64_t fewestStages(const WorkGraph& graph, const MemoryUse& use) {
  std::uint64_t stages = 1;
  MemoryUse::Tally tally(use);
  for (const Piece& piece : piecesOf(graph)) {
    addPiece(tally, piece);
    if (!tally.memory().fits()) {
      ++stages;
      tally = MemoryUse::Tally(use);
      addPiece(tally, piece);
    }
    if (!tally.memory().fits()) {
      return 0;
    }
  }
  return stages;
}

} // namespace vcost::model

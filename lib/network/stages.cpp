#include "network/stages.hpp"

#include "vcost/error.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <span>

namespace vcost::model {
namespace {

/// The search takes the square of their number, for each stage.
constexpr std::size_t kMostPieces = kMostDevices;

/// The starts of pieces that stay whole, and then the end of the last. In a long network, only the
/// cuts that carry least of those near them stay.
std::vector<Cut> piecesOf(const Tasks& tasks, std::span<const Layer> layers) {
  const std::vector<Cut> cuts = cutsIn(tasks);
  std::vector<Cut> pieces(1);
  const std::size_t kept = std::min(cuts.size(), kMostPieces - 1);
  for (std::size_t i = 0; i != kept; ++i) {
    const std::span near(cuts.data() + i * cuts.size() / kept,
                         cuts.data() + (i + 1) * cuts.size() / kept);
    pieces.push_back(
        std::ranges::min(near, {}, [&](const Cut& cut) { return layers[cut.layer].bytesBefore; }));
  }
  pieces.push_back({layers.size(), tasks.all().size()});
  return pieces;
}

void addTasks(MemoryUse::Tally& tally, const Cut& from, const Cut& to) {
  for (std::size_t task = from.task; task != to.task; ++task) {
    tally.add(task);
  }
}

/// The bytes by which a stage overflows, and then its cycles: less is better.
using Burden = std::pair<Count, Count>;

} // namespace

std::vector<Cut> cutsIn(const Tasks& tasks) {
  const std::vector<Task>& all = tasks.all();
  constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();
  std::vector<std::size_t> earliestFrom(all.size() + 1, kNone);
  for (std::size_t at = all.size(); at-- != 0;) {
    earliestFrom[at] = earliestFrom[at + 1];
    for (const std::size_t source : all[at].sources) {
      earliestFrom[at] = std::min(earliestFrom[at], source);
    }
  }
  std::vector<Cut> cuts;
  std::size_t reached = 0;
  for (std::size_t at = 0; at != all.size() && earliestFrom[at] != kNone; ++at) {
    const bool isNew = cuts.empty() || cuts.back().layer != earliestFrom[at];
    if (reached != 0 && reached <= earliestFrom[at] && all[at].operation->parent == nullptr &&
        isNew) {
      cuts.push_back({earliestFrom[at], at});
    }
    for (const std::size_t source : all[at].sources) {
      reached = std::max(reached, source + 1);
    }
  }
  return cuts;
}

std::vector<Stage> bestStages(const MemoryUse& use, std::span<const Layer> layers,
                              std::size_t count,
                              const std::function<Count(std::size_t)>& transferCycles) {
  const std::vector<Cut> pieces = piecesOf(use.tasks(), layers);
  const std::size_t all = pieces.size() - 1;
  if (all < count) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("'stages' is {}, but the network can be cut into at most {}", count, all),
        "stages");
  }
  const auto layerAt = [&](std::size_t piece) { return pieces[piece].layer; };
  std::vector<Count> elapsed(all + 1);
  std::vector<Count> sending(all + 1);
  for (std::size_t end = 1; end <= all; ++end) {
    elapsed[end] = elapsed[end - 1];
    for (std::size_t layer = layerAt(end - 1); layer != layerAt(end); ++layer) {
      elapsed[end] += layers[layer].cycles();
    }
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
      addTasks(tally, pieces[end - 1], pieces[end]);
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
    addTasks(tally, pieces[first], pieces[end]);
    stages[count - 1] = {.firstLayer = layerAt(first),
                         .layers = layerAt(end) - layerAt(first),
                         .memory = tally.memory(layers)};
    end = first;
  }
  return stages;
}

std::uint64_t fewestStages(const MemoryUse& use, std::span<const Layer> layers) {
  std::uint64_t stages = 1;
  MemoryUse::Tally tally(use);
  const std::vector<Cut> pieces = piecesOf(use.tasks(), layers);
  for (auto piece = pieces.begin(); piece + 1 != pieces.end(); ++piece) {
    addTasks(tally, piece[0], piece[1]);
    if (!tally.memory().fits()) {
      ++stages;
      tally = MemoryUse::Tally(use);
      addTasks(tally, piece[0], piece[1]);
    }
    if (!tally.memory().fits()) {
      return 0;
    }
  }
  return stages;
}

} // namespace vcost::model

#include "network/stages.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace vcost::model {
namespace {

/// The bytes by which a stage overflows, and then its cycles: less is better.
using Burden = std::pair<Count, Count>;

/// The worst burden of some stages, and the piece at which the last starts.
using Choice = std::pair<Burden, std::size_t>;

/// The best way to have one stage more, from each way with one fewer.
void extend(std::span<const std::optional<Choice>> before, const Choice& last,
            std::span<std::optional<Choice>> after) {
  for (std::size_t index = 0; index != before.size(); ++index) {
    if (const std::optional<Choice>& earlier = before[index]) {
      const Choice choice{{max(last.first.first, earlier->first.first),
                           max(last.first.second, earlier->first.second)},
                          last.second};
      after[index] = std::min(choice, after[index].value_or(choice));
    }
  }
}

} // namespace

StagePieces bestStages(std::span<const Piece> pieces, std::span<const Layer> layers,
                       std::size_t count, const MemoryUse* use,
                       const std::function<Count(std::size_t)>& transferCycles) {
  const std::size_t all = pieces.size();
  if (all < count) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("'stages' is {}, but the network can be cut into at most {}", count, all),
        "stages");
  }
  std::vector<Count> elapsed(all + 1);
  std::vector<Count> sending(all + 1);
  for (std::size_t end = 1; end <= all; ++end) {
    elapsed[end] = elapsed[end - 1] + pieces[end - 1].cyclesIn(layers);
    if (end != all) {
      const bool isAsBefore = end != 1 && pieces[end].firstLayer == pieces[end - 1].firstLayer;
      sending[end] = isAsBefore ? sending[end - 1] : transferCycles(pieces[end].firstLayer);
    }
  }

  // best[end][n] is for the pieces before `end` in n stages.
  std::vector best(all + 1, std::vector<std::optional<Choice>>(count + 1));
  best[0][0] = Choice();
  for (std::size_t first = 0; first != all; ++first) {
    std::optional<PieceTally> tally =
        use == nullptr ? std::nullopt : std::optional(PieceTally(*use));
    for (std::size_t end = first + 1; end <= all; ++end) {
      Burden own{0, elapsed[end] - elapsed[first] + sending[end]};
      if (tally) {
        tally->add(pieces[end - 1]);
        const Memory memory = tally->memory();
        own.first = memory.fits() ? 0 : memory.total() - memory.capacity;
      }
      // Each later stage needs a piece of its own.
      const std::size_t most = std::min(count, first + 1);
      const std::size_t fewest = std::min(most, count - 1 - std::min(count - 1, all - end));
      extend(std::span(best[first]).subspan(fewest, most - fewest), {own, first},
             std::span(best[end]).subspan(fewest + 1));
    }
  }

  StagePieces stages(count);
  for (std::size_t end = all; count != 0; --count) {
    const std::size_t first = best[end][count].value_or(Choice()).second;
    stages[count - 1] = joined(pieces.subspan(first, end - first));
    end = first;
  }
  return stages;
}

StagePieces evenStages(std::span<const Piece> pieces, std::size_t count) {
  const auto isIteration = [](const Piece& piece) { return piece.loop != nullptr; };
  const auto iterations = static_cast<std::size_t>(std::ranges::count_if(pieces, isIteration));
  const std::size_t firstLarger = (count - (iterations % count)) / 2;
  StagePieces stages;
  auto first = pieces.begin();
  for (std::size_t stage = 0; stage != count; ++stage) {
    const bool isLarger = stage >= firstLarger && stage < firstLarger + (iterations % count);
    auto end = first;
    for (std::size_t left = (iterations / count) + (isLarger ? 1 : 0); left != 0; --left) {
      end = std::find_if(end, pieces.end(), isIteration) + 1;
    }
    end = stage + 1 == count ? pieces.end() : end;
    stages.push_back(joined({std::exchange(first, end), end}));
  }
  return stages;
}

std::uint64_t fewestStages(const MemoryUse& use, std::span<const Layer> layers) {
  std::uint64_t stages = 1;
  PieceTally tally(use);
  for (const Piece& piece : piecesOf(use.tasks().all(), layers)) {
    tally.add(piece);
    if (!tally.memory().fits()) {
      ++stages;
      tally = PieceTally(use);
      tally.add(piece);
    }
    if (!tally.memory().fits()) {
      return 0;
    }
  }
  return stages;
}

Price sendToStage(Machine& machine, const CostOptions& options, Count bytes, std::size_t next) {
  const Count domain = Count::floor(machine.target().number("linkDevices").value_or(0));
  const Count stride = Count(options.devices) * options.replicas;
  const bool leavesDomain = domain != 0 && (next == 0 ? stride * options.stages > domain
                                                      : next * stride % domain < stride);
  try {
    return bytes == 0 ? Price()
                      : machine.price({work::Collective::Kind::Send, bytes, 2, "pipeline",
                                       leavesDomain ? 1 : 0});
  } catch (const Error& error) {
    return {
        .launches = {{.activity = "send", .stream = "link:pipeline", .fidelity = Fidelity::Rough}},
        .warnings = {"not costed: " + error.text(options.speller)}};
  }
}

} // namespace vcost::model

#include "network/stages.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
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

/// The piece at which each stage starts, and then the number of pieces.
using Starts = std::vector<std::size_t>;

class StageChooser {
public:
  StageChooser(std::span<const Piece> pieces, std::span<const Charge> charges, std::size_t count,
               const std::function<Count(std::size_t)>& transferCycles)
      : pieces_(pieces), count_(count), elapsed_(pieces.size() + 1), sending_(pieces.size() + 1) {
    for (std::size_t end = 1; end <= pieces.size(); ++end) {
      elapsed_[end] = elapsed_[end - 1] + pieces[end - 1].cyclesIn(charges);
      if (end != pieces.size()) {
        const bool isAsBefore = end != 1 && pieces[end].firstLayer == pieces[end - 1].firstLayer;
        sending_[end] = isAsBefore ? sending_[end - 1] : transferCycles(pieces[end].firstLayer);
      }
    }
  }

  /// Memory takes far longer to sum than time, and seldom decides.
  [[nodiscard]] Starts best(const MemoryUse* use) const {
    const Starts quickest = bestWithin(worstOf(proportional(), nullptr), nullptr);
    const Burden worst = worstOf(quickest, use);
    return worst.first == 0 ? quickest : bestWithin(worst, use);
  }

private:
  [[nodiscard]] Count cyclesOf(std::size_t first, std::size_t end) const {
    return elapsed_[end] - elapsed_[first] + sending_[end];
  }

  [[nodiscard]] Starts proportional() const {
    Starts starts{0};
    for (std::size_t stage = 1; stage != count_; ++stage) {
      const auto reached = std::ranges::lower_bound(elapsed_, elapsed_.back() / count_ * stage);
      starts.push_back(std::clamp(static_cast<std::size_t>(reached - elapsed_.begin()),
                                  starts.back() + 1, pieces_.size() - (count_ - stage)));
    }
    starts.push_back(pieces_.size());
    return starts;
  }

  [[nodiscard]] Burden worstOf(const Starts& starts, const MemoryUse* use) const {
    Burden worst;
    for (std::size_t stage = 0; stage != count_; ++stage) {
      const auto [first, end] = std::pair(starts[stage], starts[stage + 1]);
      worst.second = max(worst.second, cyclesOf(first, end));
      if (use != nullptr) {
        PieceTally tally(*use);
        std::ranges::for_each(pieces_.subspan(first, end - first),
                              [&](const Piece& piece) { tally.add(piece); });
        worst.first = max(worst.first, tally.overflow());
      }
    }
    return worst;
  }

  /// Like iterations of a loop need the same memory.
  [[nodiscard]] bool isLikeTheOneBefore(std::size_t at) const {
    return at != 0 && pieces_[at].loop != nullptr && pieces_[at].loop == pieces_[at - 1].loop &&
           pieces_[at].iterations == pieces_[at - 1].iterations;
  }

  /// Some split is known to stay within `bound`, so no stage beyond it is tried: beyond its
  /// overflow if there is a `use`, and else beyond its cycles.
  [[nodiscard]] Starts bestWithin(Burden bound, const MemoryUse* use) const {
    const std::size_t all = pieces_.size();
    std::vector<std::optional<Choice>> table((all + 1) * (count_ + 1));
    // best(end)[n] is for the pieces before `end` in n stages.
    const auto best = [&](std::size_t end) {
      return std::span(table).subspan(end * (count_ + 1), count_ + 1);
    };
    best(0)[0] = Choice();
    std::optional<PieceTally> ofFirst;
    for (std::size_t first = 0; first != all; ++first) {
      if (use != nullptr && !isLikeTheOneBefore(first)) {
        ofFirst.emplace(*use).add(pieces_[first]);
      }
      std::optional<PieceTally> tally = ofFirst;
      for (std::size_t end = first + 1; end <= all; ++end) {
        if (tally && end != first + 1) {
          tally->add(pieces_[end - 1]);
        }
        const Burden own{tally ? tally->overflow() : 0, cyclesOf(first, end)};
        if (tally ? own.first > bound.first : own.second - sending_[end] > bound.second) {
          break;
        }
        // Each later stage needs a piece of its own.
        const std::size_t most = std::min(count_, first + 1);
        const std::size_t fewest = std::min(most, count_ - 1 - std::min(count_ - 1, all - end));
        extend(best(first).subspan(fewest, most - fewest), {own, first},
               best(end).subspan(fewest + 1));
      }
    }
    Starts starts(count_ + 1, all);
    for (std::size_t stage = count_; stage != 0; --stage) {
      starts[stage - 1] = best(starts[stage])[stage].value_or(Choice()).second;
    }
    return starts;
  }

  std::span<const Piece> pieces_;
  std::size_t count_;
  /// The cycles of the pieces before each cut, and of sending what crosses it.
  std::vector<Count> elapsed_;
  std::vector<Count> sending_;
};

} // namespace

std::size_t layersIn(const StagePieces& stages) {
  std::size_t layers = 0;
  for (const Piece& piece : stages | std::views::join) {
    layers += piece.endLayer - piece.firstLayer;
  }
  return layers;
}

StagePieces bestStages(std::span<const Piece> pieces, std::span<const Charge> charges,
                       std::size_t count, const MemoryUse* use,
                       const std::function<Count(std::size_t)>& transferCycles) {
  if (pieces.size() < count) {
    throw Error(ErrorCode::BadInput,
                fmt::format("'stages' is {}, but the network can be cut into at most {}", count,
                            pieces.size()),
                "stages");
  }
  const Starts starts = StageChooser(pieces, charges, count, transferCycles).best(use);
  StagePieces stages;
  for (std::size_t stage = 0; stage != count; ++stage) {
    stages.push_back(joined(pieces.subspan(starts[stage], starts[stage + 1] - starts[stage])));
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
    if (tally.overflow() != 0) {
      ++stages;
      tally = PieceTally(use);
      tally.add(piece);
    }
    if (tally.overflow() != 0) {
      return 0;
    }
  }
  return stages;
}

StageLinks::StageLinks(Machine& machine, const CostOptions& options, Count devices)
    : machine_(&machine), options_(&options), devicesOfStage_(devices * options.replicas) {}

const Price& StageLinks::send(Count bytes, std::size_t next) {
  const Count domain = Count::floor(machine_->target().number("linkDevices").value_or(0));
  const Count stride = devicesOfStage_;
  const bool leavesDomain = domain != 0 && (next == 0 ? stride * options_->stages > domain
                                                      : next * stride % domain < stride);
  const std::pair key(bytes, leavesDomain);
  const auto known = prices_.find(key);
  return (known != prices_.end() ? known : prices_.emplace(key, price(bytes, leavesDomain)).first)
      ->second;
}

Price StageLinks::price(Count bytes, bool leavesDomain) const {
  try {
    return bytes == 0 ? Price()
                      : machine_->price({work::Collective::Kind::Send, bytes, 2, "pipeline",
                                         leavesDomain ? 1 : 0});
  } catch (const Error& error) {
    return {
        .launches = {{.activity = "send", .stream = "link:pipeline", .fidelity = Fidelity::Rough}},
        .warnings = {"not costed: " + error.text(options_->speller)}};
  }
}

} // namespace vcost::model

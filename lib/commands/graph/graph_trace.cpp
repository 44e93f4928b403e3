#include "commands/graph/graph_report.hpp"
#include "commands/trace_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostTileTracks = 32;
constexpr std::uint64_t kMostRunsTraced = 16;

/// The critical tiles, and then others spread over the chip.
std::set<std::uint64_t> tilesToTrace(const graph::ProgramCost& cost) {
  std::set<std::uint64_t> tiles;
  std::uint64_t used = 0;
  for (const graph::StepCost& step : cost.steps) {
    if (tiles.size() < kMostTileTracks / 2) {
      tiles.insert(step.criticalTile);
    }
    used = std::max(
        used, step.busy.empty() ? 0 : step.busy.back().tiles.first + step.busy.back().tiles.count);
  }
  const std::uint64_t others = used <= kMostTileTracks ? used : kMostTileTracks - tiles.size();
  for (std::uint64_t i = 0; i != others; ++i) {
    tiles.insert(i * used / others);
  }
  return tiles;
}

std::uint64_t workOf(const graph::StepCost& step, std::uint64_t tile) {
  const auto span = std::partition_point(step.busy.begin(), step.busy.end(), [&](const auto& each) {
    return each.tiles.first + each.tiles.count <= tile;
  });
  return span != step.busy.end() && span->tiles.first <= tile ? span->cycles : 0;
}

class TraceWriter {
public:
  TraceWriter(io::JsonWriter& json, const graph::ProgramCost& cost, const Target& target)
      : events_(json, 1, target.name(), target.clockHz()), cost_(&cost),
        tiles_(tilesToTrace(cost)) {
    events_.nameTrack(0, "steps");
    for (const std::uint64_t tile : tiles_) {
      events_.nameTrack(tile + 1, fmt::format("tile {}", tile));
    }
  }

  /// Traces one run of `program` or, unless `runs`, only passes over its steps.
  void trace(const graph::Program& program, bool runs) {
    for (const graph::Step& step : program) {
      if (const auto* repeat = std::get_if<graph::Repeat>(&step)) {
        traceRepeat(*repeat, runs && repeat->count != 0);
      } else if (const std::size_t index = next_++; runs) {
        traceStep(index);
      }
    }
  }

private:
  void traceStep(std::size_t index) {
    const graph::StepCost& step = cost_->steps[index];
    const std::string name =
        step.name.empty() ? fmt::format("{} {}", spelling(step.kind), index) : step.name;
    events_.add(0, name, now_, step.cycles, [&](io::JsonWriter& json) {
      json.member("kind", spelling(step.kind)).member("criticalTile", step.criticalTile);
      json.member("balance", step.balance);
    });
    for (const std::uint64_t tile : tiles_) {
      if (const std::uint64_t cycles = workOf(step, tile); cycles != 0) {
        events_.add(tile + 1, name, now_ + step.overhead, cycles);
      }
    }
    now_ += step.cycles;
  }

  void traceRepeat(const graph::Repeat& repeat, bool runs) {
    const std::size_t first = next_;
    const std::uint64_t start = now_;
    trace(repeat.body, runs);
    const std::uint64_t each = now_ - start;
    std::uint64_t left = runs && each != 0 ? repeat.count - 1 : 0;
    for (; left != 0 && repeat.count - left != kMostRunsTraced && !events_.isFull(); --left) {
      next_ = first;
      trace(repeat.body, true);
    }
    if (left != 0) {
      events_.add(
          0,
          fmt::format("{} more runs of {}", left, repeat.name.empty() ? "the repeat" : repeat.name),
          now_, left * each);
      now_ += left * each;
    }
  }

  TraceEvents events_;
  const graph::ProgramCost* cost_;
  std::set<std::uint64_t> tiles_;
  std::size_t next_ = 0;
  std::uint64_t now_ = 0;
};

} // namespace

std::string graphTrace(const graph::Program& program, const graph::ProgramCost& cost,
                       const Target& target) {
  return traceOf(
      [&](io::JsonWriter& json) { TraceWriter(json, cost, target).trace(program, true); });
}

} // namespace vcost::commands

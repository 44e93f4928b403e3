#include "commands/graph/graph_report.hpp"
#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostTileTracks = 32;
constexpr std::uint64_t kMostRunsTraced = 16;
/// Beyond this many events, a repeat shows only its first run.
constexpr std::size_t kEnoughEvents = 200'000;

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
      : json_(&json), cost_(&cost), microsecondsPerCycle_(1e6 / target.clockHz()),
        tiles_(tilesToTrace(cost)) {
    label("process_name", 0, target.name());
    label("thread_name", 0, "steps");
    for (const std::uint64_t tile : tiles_) {
      label("thread_name", tile + 1, fmt::format("tile {}", tile));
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
  void label(std::string_view what, std::uint64_t track, std::string_view name) {
    json_->beginObject()
        .member("ph", "M")
        .member("name", what)
        .member("pid", 1)
        .member("tid", track + 1);
    json_->key("args").beginObject().member("name", name).endObject().endObject();
  }

  /// Leaves the event's arguments open.
  void beginEvent(std::uint64_t track, std::string_view name, std::uint64_t start,
                  std::uint64_t cycles) {
    ++events_;
    // Viewers work in whole nanoseconds; rounding both ends keeps neighbours from overlapping.
    const auto nanoseconds = [&](std::uint64_t at) {
      return std::round(static_cast<double>(at) * microsecondsPerCycle_ * 1000);
    };
    json_->beginObject()
        .member("ph", "X")
        .member("name", name)
        .member("pid", 1)
        .member("tid", track + 1);
    json_->member("ts", nanoseconds(start) / 1000)
        .member("dur", (nanoseconds(start + cycles) - nanoseconds(start)) / 1000);
    json_->key("args").beginObject().member("cycles", cycles);
  }

  void traceStep(std::size_t index) {
    const graph::StepCost& step = cost_->steps[index];
    const std::string name =
        step.name.empty() ? fmt::format("{} {}", spelling(step.kind), index) : step.name;
    beginEvent(0, name, now_, step.cycles);
    json_->member("kind", spelling(step.kind)).member("criticalTile", step.criticalTile);
    json_->member("balance", step.balance).endObject().endObject();
    for (const std::uint64_t tile : tiles_) {
      if (const std::uint64_t cycles = workOf(step, tile); cycles != 0) {
        beginEvent(tile + 1, name, now_ + step.overhead, cycles);
        json_->endObject().endObject();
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
    for (; left != 0 && repeat.count - left != kMostRunsTraced && events_ < kEnoughEvents; --left) {
      next_ = first;
      trace(repeat.body, true);
    }
    if (left != 0) {
      beginEvent(
          0,
          fmt::format("{} more runs of {}", left, repeat.name.empty() ? "the repeat" : repeat.name),
          now_, left * each);
      json_->endObject().endObject();
      now_ += left * each;
    }
  }

  io::JsonWriter* json_;
  const graph::ProgramCost* cost_;
  double microsecondsPerCycle_;
  std::set<std::uint64_t> tiles_;
  std::size_t next_ = 0;
  std::uint64_t now_ = 0;
  std::size_t events_ = 0;
};

} // namespace

std::string graphTrace(const graph::Program& program, const graph::ProgramCost& cost,
                       const Target& target) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject().member("displayTimeUnit", "ns").key("traceEvents").beginArray();
    TraceWriter(json, cost, target).trace(program, true);
    json.endArray().endObject();
  });
}

} // namespace vcost::commands

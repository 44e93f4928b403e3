#include "machines/ipu/program/walk.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <limits>

namespace vcost::graph {
namespace {

using StepVisitor = std::function<void(const Step&, Count)>;

Count runsOfBody(const Repeat& repeat, Count runs) {
  if (repeat.count != 0 && runs > std::numeric_limits<std::uint64_t>::max() / repeat.count) {
    throw Error(ErrorCode::Overflow,
                fmt::format("'repeat' is {} inside others that run {} times, but a step may run at "
                            "most 2^64 - 1 times",
                            repeat.count, runs.value()),
                "repeat");
  }
  return runs * repeat.count;
}

void walkSteps(const Program& program, Count runs, std::size_t& index, const StepVisitor& visit) {
  for (const Step& step : program) {
    if (const auto* repeat = std::get_if<Repeat>(&step)) {
      walkSteps(repeat->body, runsOfBody(*repeat, runs), index, visit);
      continue;
    }
    try {
      visit(step, runs);
    } catch (const Error& error) {
      const std::string name = std::visit([](const auto& each) { return each.name; }, step);
      const bool blamesRuns = error.code() == ErrorCode::Overflow && runs > 1;
      throw error.within(
          fmt::format("step {}{}", name.empty() ? std::to_string(index) : inQuotes(name),
                      blamesRuns ? fmt::format(", repeated {} times", runs.value()) : ""));
    }
    ++index;
  }
}

} // namespace

void forEachStep(const Program& program, const StepVisitor& visit) {
  std::size_t index = 0;
  walkSteps(program, 1, index, visit);
}

void checkTiles(Tiles tiles, const IpuTarget& ipu) {
  if (tiles.count == 0) {
    throw Error(ErrorCode::BadInput, "'tiles' is an empty range", "tiles");
  }
  if (tiles.first >= ipu.tiles || tiles.count > ipu.tiles - tiles.first) {
    const std::string key = tiles.count == 1 ? "tile" : "tiles";
    const std::string given = tiles.count == 1
                                  ? std::to_string(tiles.first)
                                  : fmt::format("{} from {} on", tiles.count, tiles.first);
    throw Error(ErrorCode::BadInput,
                fmt::format("'{}' is {}, but the target's tiles are 0 to {}", key, given,
                            ipu.tiles.value() - 1),
                key);
  }
}

Result estimateOf(const PlacedVertex& placed, const Registry& registry, const Target& target) {
  if (!placed.stated) {
    return registry.estimate(placed.vertex, placed.fields, target);
  }
  if (!placed.fields.empty()) {
    throw Error(ErrorCode::BadInput, "a vertex that states its cycles takes no 'fields'", "fields");
  }
  if (placed.stated->runsOn == RunsOn::Device) {
    throw Error(ErrorCode::BadInput, "'runsOn' must be tile or worker", "runsOn");
  }
  return *placed.stated;
}

Count vertexCount(const Program& program) {
  Count count;
  forEachStep(program, [&](const Step& step, Count /*runs*/) {
    if (const auto* set = std::get_if<ComputeSet>(&step)) {
      for (const PlacedVertex& placed : set->vertices) {
        count += Count(placed.tiles.count) * placed.copies;
      }
    }
  });
  return count;
}

} // namespace vcost::graph

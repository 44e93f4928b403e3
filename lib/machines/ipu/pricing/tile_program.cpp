#include "machines/ipu/pricing/tile_program.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

TileProgram::Share TileProgram::spread(Count items, Count grain) const {
  const Count each = max(1, min(items, roundUp(ceilDiv(items, ipu().tiles), grain)));
  return {each, max(1, ceilDiv(items, each))};
}

std::string TileProgram::typed(const std::string& stem, Type type) const {
  const auto name = [&](Type tried) { return fmt::format("{}{}>", stem, spelling(tried)); };
  for (const Type tried : {type, isFloating(type) ? Type::Half : Type::Int, Type::Float}) {
    if (has(name(tried))) {
      return name(tried);
    }
  }
  return name(type);
}

void TileProgram::add(graph::Step step, planner::Phase phase, std::string name, Count tiles) {
  program_.push_back(std::move(step));
  phases_.push_back(phase);
  names_.push_back(std::move(name));
  tiles_ = max(tiles_, tiles);
}

void TileProgram::deliver(Count tiles, Count bytesEach) {
  const std::uint64_t bytes = bytesEach.value();
  add(graph::Exchange{"exchange",
                      {{.tiles = {0, tiles.value()}, .sent = bytes, .received = bytes}}},
      &planner::Phases::exchange, "exchange", tiles);
}

void TileProgram::exchange(Count tiles, Count bytesEach) {
  deliver(tiles, bytesEach);
  needs(tiles * bytesEach);
}

void TileProgram::copy(Count tiles, Count bytesEach, graph::CopyPattern pattern) {
  add(graph::Copy{"copy", {{{0, tiles.value()}, bytesEach.value(), pattern}}},
      &planner::Phases::rearrangement,
      pattern == graph::CopyPattern::Transpose ? "transpose" : "copy", tiles);
}

void TileProgram::compute(const work::Vertex& vertex, Count copies, planner::Phase phase) {
  add(graph::ComputeSet{vertex.name,
                        {{vertex.name, vertex.fields, {0, vertex.tiles.value()}, copies.value()}}},
      phase, vertex.name, vertex.tiles);
}

void TileProgram::chargeTo(Price& price, const CostOptions& options) {
  if (program_.empty()) {
    return;
  }
  addLaunches(price, program_, phases_, *registry_, *target_, options.keepsLaunches);
  std::ranges::for_each(names_, [&](const std::string& name) { price.mention(name); });
  price.plan += fmt::format(" on {} {}", tiles_.value(), tiles_ == 1 ? "tile" : "tiles");
  price.tempBytes = max(price.tempBytes, tempBytes_);
  if (options.keepsPrograms) {
    price.program.insert(price.program.end(), program_.begin(), program_.end());
  }
  *this = TileProgram(*registry_, *target_);
}

} // namespace vcost::model

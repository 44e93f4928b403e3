#include "network/pieces.hpp"

#include "work/verifier.hpp"

#include <algorithm>
#include <limits>

namespace vcost::model {
namespace {

/// The search for stages takes the square of their number, for each stage.
constexpr std::size_t kMostPieces = kMostDevices;

/// Adds the piece, or its iterations if it is a loop and nothing else.
void addPieces(std::vector<Piece>& pieces, Piece piece, std::span<const Task> tasks, Count most) {
  const auto hasOwn = [](const Task& task) {
    return task.beginsLoop() && task.operation->outputs.size() != task.operation->inputs.size();
  };
  const Operation* loop = tasks.empty() ? nullptr : tasks.front().operation;
  if (loop == nullptr || !loop->is("loop") || std::ranges::none_of(tasks, hasOwn) ||
      tasks.back().operation->parent != loop || loop->integer("count", 1) == 0) {
    pieces.push_back(piece);
    return;
  }
  std::pair inner(piece.endLayer, piece.firstLayer);
  for (const Task& task : tasks) {
    for (const std::size_t source : task.sources) {
      inner = {std::min(inner.first, source), std::max(inner.second, source + 1)};
    }
  }
  inner.first = std::min(inner.first, inner.second);
  piece.loop = loop;
  piece.of = loop->integer("count", 1);
  for (; piece.first != piece.of; piece.first += piece.iterations) {
    piece.iterations = min(ceilDiv(piece.of, most), piece.of - piece.first);
    piece.firstLayer = piece.first == 0 ? piece.from.layer : inner.first;
    piece.endLayer = piece.first + piece.iterations == piece.of ? piece.to.layer : inner.second;
    pieces.push_back(piece);
  }
}

} // namespace

std::vector<Cut> cutsIn(std::span<const Task> tasks) {
  constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();
  std::vector<std::size_t> earliestFrom(tasks.size() + 1, kNone);
  for (std::size_t at = tasks.size(); at-- != 0;) {
    earliestFrom[at] = earliestFrom[at + 1];
    for (const std::size_t source : tasks[at].sources) {
      earliestFrom[at] = std::min(earliestFrom[at], source);
    }
  }
  std::vector<Cut> cuts;
  std::size_t reached = 0;
  for (std::size_t at = 0; at != tasks.size() && earliestFrom[at] != kNone; ++at) {
    const bool isNew = cuts.empty() || cuts.back().layer != earliestFrom[at];
    if (reached != 0 && reached <= earliestFrom[at] && tasks[at].operation->parent == nullptr &&
        isNew) {
      cuts.push_back({earliestFrom[at], at});
    }
    for (const std::size_t source : tasks[at].sources) {
      reached = std::max(reached, source + 1);
    }
  }
  return cuts;
}

Count Piece::cyclesIn(std::span<const Charge> charges) const {
  Count cycles;
  for (const Charge& charge : charges.subspan(firstLayer, endLayer - firstLayer)) {
    cycles += charge.cycles();
  }
  return share(cycles);
}

std::vector<Piece> piecesOf(std::span<const Task> tasks, std::span<const Layer> layers) {
  const std::vector<Cut> all = cutsIn(tasks);
  std::vector<Cut> cuts(1);
  const std::size_t kept = std::min(all.size(), kMostPieces - 1);
  for (std::size_t i = 0; i != kept; ++i) {
    const std::span near(all.data() + i * all.size() / kept,
                         all.data() + (i + 1) * all.size() / kept);
    cuts.push_back(
        std::ranges::min(near, {}, [&](const Cut& cut) { return layers[cut.layer].bytesBefore; }));
  }
  cuts.push_back({layers.size(), tasks.size()});
  const Count loops = std::ranges::count_if(tasks, &Task::beginsLoop);
  std::vector<Piece> pieces;
  for (auto cut = cuts.begin(); cut + 1 != cuts.end(); ++cut) {
    addPieces(pieces, {cut[0], cut[1], cut[0].layer, cut[1].layer},
              tasks.subspan(cut[0].task, cut[1].task - cut[0].task),
              ceilDiv(kMostPieces, max(loops, 1)));
  }
  return pieces;
}

std::vector<Piece> joined(std::span<const Piece> pieces) {
  std::vector<Piece> all;
  for (const Piece& piece : pieces) {
    if (all.empty() || piece.loop == nullptr || all.back().loop != piece.loop) {
      all.push_back(piece);
    } else {
      all.back().iterations += piece.iterations;
      all.back().endLayer = piece.endLayer;
    }
  }
  return all;
}

void appendLayers(std::vector<Layer>& report, std::span<const Layer> layers, const Piece& piece) {
  const std::span own = layers.subspan(piece.firstLayer, piece.endLayer - piece.firstLayer);
  report.insert(report.end(), own.begin(), own.end());
  if (piece.isWhole()) {
    return;
  }
  const Count first = piece.loop->integer("first", 0);
  const std::string all = iterationsName(*piece.loop, first, piece.of);
  const std::string some = iterationsName(*piece.loop, first + piece.first, piece.iterations);
  for (Layer& layer : std::span(report).last(own.size())) {
    if (layer.name.starts_with(all)) {
      layer.name.replace(0, all.size(), some);
    }
  }
}

void appendCharges(std::vector<Charge>& report, std::span<const Charge> charges,
                   const Piece& piece) {
  const std::span own = charges.subspan(piece.firstLayer, piece.endLayer - piece.firstLayer);
  report.insert(report.end(), own.begin(), own.end());
  for (Charge& charge : std::span(report).last(piece.isWhole() ? 0 : own.size())) {
    for (std::uint64_t* amount : {&charge.macs, &charge.flops, &charge.bytes}) {
      *amount = piece.share(*amount).value();
    }
    charge.phases = mapPhases(charge.phases, [&](Count all) { return piece.share(all); });
  }
}

void PieceTally::add(const Piece& piece) {
  if (piece.loop == nullptr || std::exchange(loop_, piece.loop) != piece.loop) {
    const auto [weights, cache] = tally_.ofIterations();
    for (std::size_t task = piece.from.task; task != piece.to.task; ++task) {
      tally_.add(task);
    }
    ofLoop_ = {tally_.ofIterations().first - weights, tally_.ofIterations().second - cache};
    elsewhere_ = {elsewhere_.first + ofLoop_.first, elsewhere_.second + ofLoop_.second};
  }
  elsewhere_ = {elsewhere_.first - piece.share(ofLoop_.first),
                elsewhere_.second - piece.share(ofLoop_.second)};
}

Memory PieceTally::memory(std::span<const Layer> layers) const {
  Memory memory = layers.empty() ? tally_.memory() : tally_.memory(layers);
  memory.weights -= elsewhere_.first.value();
  memory.cache -= elsewhere_.second.value();
  return memory;
}

Count PieceTally::overflow() const {
  const Memory& all = tally_.memory();
  const Count own = all.total() - elsewhere_.first - elsewhere_.second;
  return all.capacity == 0 ? 0 : minusOrZero(own, all.capacity);
}

} // namespace vcost::model

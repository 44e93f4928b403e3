#include "gpu/tile.hpp"

#include "gpu/sm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

namespace vcost::gpu {
namespace {

constexpr auto kTileSpecs = std::to_array<NumberSpec<TileNumbers>>({
    {&TileNumbers::rateShare, {"rateShare", 0.05, 2, 0.3}},
    {&TileNumbers::feedShare, {"feedShare", 0.1, 20, 0.7}},
    {&TileNumbers::loadCycles, {"loadCycles", 10, 5000, 0.7}},
    {&TileNumbers::blockCycles, {"blockCycles", 10, 10000, 1}},
    {&TileNumbers::stallShare, {"stallShare", 0.02, 4, 0.7}},
    {&TileNumbers::joinMicroseconds, {"joinMicroseconds", 0.2, 50, 0.7}},
});
constexpr NumberSet<TileNumbers> kTileSet{.name = "tile", .specs = kTileSpecs};

// What the model tries for a field that is left out, the least first.
constexpr std::array kTileSides{16.0, 32.0, 64.0, 128.0, 256.0};
constexpr std::array kTileDepthBytes{32.0, 64.0, 128.0, 256.0};
constexpr std::array kTileStages{1.0, 2.0, 3.0, 4.0};
constexpr std::array kTileSplits{1.0, 2.0, 4.0, 8.0, 16.0};

/// 32 banks of 4 bytes.
constexpr double kSharedBytesPerCycle = 128;
/// What a block keeps in registers beside its sums: 64 for each of 128 threads.
constexpr double kOtherRegisterBytes = 32 * 1024;
/// The rate of a tile that is too small for the matrix units' own instruction.
constexpr double kSmallTileRate = 0.6;

std::span<const double> choicesOf(const double& fixed, std::span<const double> usual) {
  return fixed != 0 ? std::span(&fixed, 1) : usual;
}

/// What one block takes of an SM.
struct Footprint {
  Footprint(const TiledProduct& p, const Tile& tile)
      : sharedBytes(std::ceil(tile.stages * tile.depth *
                              (tile.rows * p.operands.input + tile.columns * p.operands.weight))),
        sumBytes(tile.rows * tile.columns * (p.type == Element::F64 ? 8 : 4)) {}

  [[nodiscard]] static double roomForSums(const Sm& sm) {
    return std::max(sm.registerBytes - kOtherRegisterBytes, sm.tensorMemoryBytes);
  }
  /// How many such blocks an SM holds at once; zero if one does not fit.
  [[nodiscard]] double occupancy(const Sm& sm) const {
    const double bySums = std::max(sm.registerBytes / (sumBytes + kOtherRegisterBytes),
                                   sm.tensorMemoryBytes / sumBytes);
    return std::floor(std::min({sm.sharedBytes / sharedBytes, bySums, sm.mostBlocks}));
  }

  double sharedBytes;
  double sumBytes;
};

/// The tile as the matrix units work on it.
struct PaddedTile {
  PaddedTile(const TiledProduct& p, const Card& card, const Tile& tile)
      : rows(tile.rows), columns(tile.columns) {
    if (p.operands.units.areFpus) {
      return;
    }
    constexpr double kHopperRows = 64;
    constexpr double kAmdBlockElements = 4 * 16 * 16; // An instruction for each of four warps.
    rows = roundedUp(rows, 16);
    columns = roundedUp(columns, 8);
    if (card.capability == kHopper && rows < kHopperRows) {
      rate = kSmallTileRate;
      rows = p.type == Element::F8 ? kHopperRows : rows; // Its older instruction only emulates f8.
    } else if (card.isAmd && rows * columns < kAmdBlockElements) {
      rate = kSmallTileRate;
      rows = kAmdBlockElements / columns;
    }
  }

  double rows;
  double columns;
  double rate = 1;
};

/// Finds the quickest of the tiles that agree with the fixed fields. Times are in cycles of an SM.
class TileSearch {
public:
  TileSearch(const TiledProduct& p, const ProductNumbers& numbers)
      : p_(&p), card_(&p.target.view<Card>()), sm_(&p.target.view<Sm>()), numbers_(&numbers),
        own_(&tileTuning(p.target).numbers()) {
    std::ranges::transform(kTileDepthBytes, depths_.begin(),
                           [&](double bytes) { return bytes / bytesOf(p.type); });
    for (const double rows : choicesOf(p.fixed.rows, kTileSides)) {
      for (const double columns : choicesOf(p.fixed.columns, kTileSides)) {
        tryShape({.rows = rows, .columns = columns});
      }
    }
  }

  [[nodiscard]] double seconds() const { return numbers_->throttled(least_ / card_->clockHz); }

  [[gnu::cold]] void explain(Explanation& explanation) const {
    const Footprint footprint(*p_, best_);
    const double occupancy = footprint.occupancy(*sm_);
    const double waves = tilesOf(best_) * best_.splits / (card_->sms * occupancy);
    explanation.choices = {{"tileM", best_.rows},    {"tileN", best_.columns},
                           {"tileK", best_.depth},   {"stages", best_.stages},
                           {"splitK", best_.splits}, {"sharedBytes", footprint.sharedBytes},
                           {"occupancy", occupancy}, {"waves", waves}};
  }

private:
  /// What a block of one shape does.
  struct Work {
    double perDepth; ///< For each element of k.
    double ending;
  };

  [[nodiscard]] double tilesOf(const Tile& tile) const {
    const Product<double>& product = p_->product;
    return product.batch * std::ceil(product.m / tile.rows) * std::ceil(product.n / tile.columns);
  }

  [[nodiscard]] Work workOf(const Tile& tile) const {
    const Operands& operands = p_->operands;
    const Product<double>& product = p_->product;
    const PaddedTile padded(*p_, *card_, tile);
    // Masks spare the loads and stores beyond the edge, but not the arithmetic.
    const double usedRows = product.m / std::ceil(product.m / tile.rows);
    const double usedColumns = product.n / std::ceil(product.n / tile.columns);
    const double arithmetic = padded.rows * padded.columns *
                              numbers_->cyclesPerMac(*card_, operands.units) /
                              (own_->rateShare * padded.rate);
    const double reading = (padded.rows * operands.input + padded.columns * operands.weight) /
                           (kSharedBytesPerCycle * padded.rate);
    const double feed = (usedRows * operands.input + usedColumns * operands.weight) /
                        (numbers_->feedBytesPerCycle * own_->feedShare);
    return {std::sqrt(arithmetic * arithmetic + reading * reading + feed * feed),
            usedRows * usedColumns * operands.output / numbers_->storeBytesPerCycle +
                own_->blockCycles};
  }

  void tryShape(Tile tile) {
    const Work work = workOf(tile);
    const double tiles = tilesOf(tile);
    for (const double splits : choicesOf(p_->fixed.splits, kTileSplits)) {
      tile.splits = splits;
      tryPipelines(tile, work, std::ceil(tiles * splits / card_->sms));
      if (tiles * splits >= card_->sms || p_->product.k / splits < 2 * kLeastSplit) {
        return; // No SM is idle, or there is too little to share.
      }
    }
  }

  /// `blocks` are those of the busiest SM.
  void tryPipelines(Tile tile, const Work& work, double blocks) {
    const double joining = tile.splits == 1
                               ? 0
                               : own_->joinMicroseconds * kMicrosecond * card_->clockHz +
                                     tile.splits * numbers_->cyclesPerSplit(*card_, p_->product);
    for (const double depth : choicesOf(p_->fixed.depth, depths_)) {
      tile.depth = depth;
      const double steps = std::ceil(p_->product.k / (depth * tile.splits));
      // An instruction is as deep as the least of the usual depths.
      const double padded = p_->operands.units.areFpus ? depth : roundedUp(depth, depths_.front());
      const double busy = steps * padded * work.perDepth + work.ending;
      for (const double stages : choicesOf(p_->fixed.stages, kTileStages)) {
        tile.stages = stages;
        const double resident = std::min(Footprint(*p_, tile).occupancy(*sm_), blocks);
        if (resident == 0) {
          break;
        }
        // With one stage, a block loads and multiplies by turns.
        const double stalled = (1 + steps / std::min(stages, steps)) * own_->loadCycles +
                               (own_->stallShare + (stages == 1 ? 1 : 0)) * busy;
        // The blocks of an SM share its units, but they wait side by side.
        const double waiting = stalled / resident;
        const double cycles = blocks * std::sqrt(busy * busy + waiting * waiting) + joining;
        if (cycles < least_) {
          least_ = cycles;
          best_ = tile;
        }
      }
    }
  }

  const TiledProduct* p_;
  const Card* card_;
  const Sm* sm_;
  const ProductNumbers* numbers_;
  const TileNumbers* own_;
  std::array<double, kTileDepthBytes.size()> depths_{};
  Tile best_;
  double least_ = std::numeric_limits<double>::infinity();
};

} // namespace

const Tuning<TileNumbers>& tileTuning(const Target& target) { return tuningOf<kTileSet>(target); }

FieldSpecs withTileFields(FieldSpecs fields) {
  const auto fixing = [](std::string_view name, std::string_view meaning) {
    return FieldSpec(field::number(name, meaning).atLeast(1).optional());
  };
  fields.insert(
      fields.end(),
      {fixing("tileM",
              "Rows of the tile that one block of threads computes. With any of these five "
              "fields the kernel is your own, and the model chooses the rest"),
       fixing("tileN", "Columns of that tile"),
       fixing("tileK", "Elements of k in one step of a block"),
       fixing("stages", "Steps whose operands are in shared memory at once"),
       fixing("splitK", "Blocks that share the k of one tile")});
  return fields;
}

std::optional<Estimate> TiledProduct::misfit(const Vertex& v) const {
  const Sm& sm = target.view<Sm>();
  const auto orLeast = [](double given, double least) { return given != 0 ? given : least; };
  const Tile least{orLeast(fixed.rows, kTileSides.front()),
                   orLeast(fixed.columns, kTileSides.front()),
                   orLeast(fixed.depth, kTileDepthBytes.front() / bytesOf(type)),
                   orLeast(fixed.stages, kTileStages.front())};
  const Footprint needed(*this, least);
  if (needed.occupancy(sm) != 0) {
    return std::nullopt;
  }
  const std::string_view side = fixed.rows >= fixed.columns ? "tileM" : "tileN";
  if (needed.sharedBytes <= sm.sharedBytes) {
    return v.infeasible(side, [&] {
      return fmt::format(
          "the sums of a tile of {} x {} need {} bytes, and an SM of {} has room for {}",
          least.rows, least.columns, needed.sumBytes, target.name(), Footprint::roomForSums(sm));
    });
  }
  const std::string_view extent = fixed.depth != 0 ? "tileK" : side;
  const bool stageFits = needed.sharedBytes / least.stages <= sm.sharedBytes;
  return v.infeasible(stageFits ? "stages" : extent, [&] {
    return fmt::format("a tile of {} x {} x {} with stages={} needs {} bytes of shared memory, and "
                       "an SM of {} has {}",
                       least.rows, least.columns, least.depth, least.stages, needed.sharedBytes,
                       target.name(), sm.sharedBytes);
  });
}

double TiledProduct::seconds(const ProductNumbers& numbers, Explanation* explanation) const {
  const TileSearch search(*this, numbers);
  if (explanation != nullptr) {
    search.explain(*explanation);
  }
  return search.seconds();
}

} // namespace vcost::gpu

// Gathers and scatters on an IPU. No tile knows beforehand which rows of the table are wanted, so
// each looks at every index of its share, whether or not it holds that row.

#include "machines/ipu/pricing/tile_program.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

using Access = work::Gather::Access;

constexpr Count kIndexBytes = 4;

/// Over how many tiles the columns, the rows and the indices are split, and what one tile has.
struct TableSplit {
  Count columnTiles = 1;
  Count rowTiles = 1;
  Count indexTiles = 1;
  Count columns = 0;
  Count tableBytes = 0;
  Count indices = 0;
  Count sliceBytes = 0;

  [[nodiscard]] Count tiles() const { return columnTiles * rowTiles * indexTiles; }

  /// Split indices need a copy of the table, and split rows a second buffer for the candidates.
  [[nodiscard]] Count tempBytes() const {
    return (indexTiles > 1 ? tableBytes : 0) + indices * kIndexBytes +
           sliceBytes * (rowTiles > 1 ? 2 : 1);
  }
};

/// The split that takes the least memory on a tile, which is what PopLibs' planner looks for.
TableSplit leanestSplit(const work::Gather& gather, const IpuTarget& ipu) {
  const Count size = sizeOf(poplarType(gather.type));
  const Count width = max(1, gather.sliceElements);
  const Count grain = min(width, ceilDiv(ipu.atomicStoreGranularity, size));
  const Count rows = max(1, gather.tableSlices);
  const Count indices = max(1, gather.slices);
  // Copies of a table that were overwritten apart could not be joined.
  const Count mostIndexTiles = gather.access == Access::Write ? 1 : indices;
  // Large numbers of tiles are tried in steps of an eighth.
  const auto next = [](Count tiles) { return tiles + 1 + tiles / 8; };
  std::optional<TableSplit> best;
  for (Count across = 1;; across = next(across)) {
    const Count columns = roundUp(ceilDiv(width, min(across, ipu.tiles)), grain);
    const Count columnTiles = ceilDiv(width, columns);
    const Count left = ipu.tiles / columnTiles;
    for (Count down = 1; down <= next(left); down = next(down)) {
      const Count rowTiles = min(min(down, left), rows);
      const Count indexTiles = min(left / rowTiles, mostIndexTiles);
      const Count each = ceilDiv(indices, indexTiles);
      const TableSplit split{columnTiles,
                             rowTiles,
                             indexTiles,
                             columns,
                             ceilDiv(rows, rowTiles) * columns * size,
                             each,
                             each * columns * size};
      if (!best || split.tableBytes + split.tempBytes() < best->tableBytes + best->tempBytes()) {
        best = split;
      }
    }
    if (columns == grain || across >= ipu.tiles) {
      return best.value_or(TableSplit());
    }
  }
}

/// The workers share the indices, and the vertex's formula takes those of the busiest.
void copySlices(std::string_view family, const work::Gather& gather, const TableSplit& split,
                Count indices, TileProgram& program) {
  program.compute({program.typed(fmt::format("popops::{}<", family), poplarType(gather.type)),
                   {{"regionSize", split.columns * wordsIn(poplarType(gather.type))},
                    {"offsets", ceilDiv(indices, program.ipu().workerContexts)}},
                   split.tiles()});
}

/// Workers must not add to one row at once, so each of them looks at every index.
void addSlices(const work::Gather& gather, const TableSplit& split, TileProgram& program) {
  const Type type = isFloating(poplarType(gather.type)) ? poplarType(gather.type) : Type::Int;
  const bool storesParts = split.columns * sizeOf(type) % program.ipu().atomicStoreGranularity != 0;
  const bool isSubword = storesParts && type == Type::Half;
  const Count perStore =
      isSubword ? 1 : ceilDiv(program.ipu().atomicStoreGranularity, sizeOf(type));
  program.compute(
      {fmt::format("popops::ScaledMultiUpdateOp<{0},{0},{1},ADD>", spelling(type), isSubword),
       {{"regionSize", roundUp(split.columns, perStore)}, {"offsets", split.indices}},
       split.tiles()});
  if (split.indexTiles > 1) {
    const Count elements = max(1, gather.tableSlices) * max(1, gather.sliceElements);
    program.exchange(split.tiles(), split.tableBytes);
    spread(work::Map{work::Op::Add, isFloating(type) ? gather.type : Element::S32,
                     elements * split.indexTiles, elements * split.indexTiles},
           program);
  }
}

} // namespace

void spread(const work::Gather& gather, TileProgram& program) {
  const TableSplit split = leanestSplit(gather, program.ipu());
  program.needs(split.tiles() * split.tempBytes());
  const Count received =
      split.indices * kIndexBytes + (split.indexTiles > 1 ? split.tableBytes : 0);
  program.exchange(split.tiles(),
                   received + (gather.access == Access::Read ? 0 : split.sliceBytes));
  if (gather.access == Access::Add) {
    addSlices(gather, split, program);
    return;
  }
  copySlices(gather.access == Access::Read ? "MultiSlice" : "MultiUpdate", gather, split,
             split.indices, program);
  if (gather.access == Access::Read && split.rowTiles > 1) {
    // Each tile of a column has offered a candidate for each index, and a second stage chooses.
    program.exchange(split.tiles(), split.sliceBytes);
    copySlices("MultiSlice", gather, split, ceilDiv(split.indices, split.rowTiles), program);
  }
}

} // namespace vcost::model

#pragma once

// The work of a convolution vertex. Each worker has some runs: stretches of adjacent output
// positions that it computes with one set of weights. A vertex stores them in worklists; a query
// may instead say in plain terms what there is to do.

#include "common/loops.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace vcost::poplin {

inline constexpr Count kFlopsPerConvMac = 2;

/// The groups of channels that the supervisor loops over.
struct ConvGroups {
  Count conv = 1;
  Count in = 1;
  Count out = 1;

  [[nodiscard]] constexpr Count all() const { return conv * in * out; }
};

/// The price of a whole vertex, in tile cycles.
struct ConvCost {
  Count zeroing = 0;    ///< Nothing if the first pass overwrites the partials.
  Count supervisor = 0; ///< Its loops, and loading the weights.
  Count workers = 0;
  Count flops = 0;

  [[nodiscard]] constexpr Count cycles() const { return zeroing + supervisor + workers; }
};

/// Worker cycles of a run by its length. Short runs have code paths of their own.
template <std::size_t Listed> struct RunCost {
  std::array<Count, Listed> byLength;
  Count next; ///< Each position beyond the longest run listed.

  [[nodiscard]] constexpr Count operator()(Count length) const {
    return length < Listed ? byLength[length.value()]
                           : byLength.back() + next * (length - (Listed - 1));
  }
};

/// The cycles of the idlest and the busiest worker.
struct WorkerLoads {
  Count least = std::numeric_limits<std::uint64_t>::max();
  Count most = 0;

  constexpr void add(Count cycles) {
    least = min(least, cycles);
    most = max(most, cycles);
  }
};

/// Tile cycles to clear the partials of all output groups, `elements` in each.
[[nodiscard]] inline Count zeroPartialsCycles(const IpuTarget& ipu, Type partials, Count elements,
                                              ConvGroups groups) {
  constexpr Count kPerGroup = 5;
  const Count perStore = partials == Type::Float ? ipu.dataPathWidth / 32 : ipu.dataPathWidth / 16;
  const Count stores = ceilDiv(elements, ipu.workerContexts * perStore);
  return groups.conv * groups.out * ipu.workerContexts * (kPerGroup + stores);
}

/// Worker cycles, paid once, to work out the state that the zeroing of every group reuses.
[[nodiscard]] constexpr Count zeroPartialsSetup(Type partials) {
  return partials == Type::Float ? 9 : 10;
}

/// Output positions in plain terms. The workers take consecutive stretches of them.
struct PlainWork {
  Count positions;
  Count rowLength;   ///< At least 1.
  List byWorker{};   ///< Each worker's stretch, in units; if empty, the split is even.
  Count perUnit = 1; ///< Positions in one unit of `byWorker`.

  /// The positions of one worker.
  [[nodiscard]] Count shareOf(Count worker, Count workers) const {
    return byWorker.empty() ? positions * (worker + 1) / workers - positions * worker / workers
                            : listed(worker);
  }

  /// For a kernel that gives each worker exactly one run, even an empty one.
  template <typename Cost> [[nodiscard]] WorkerLoads uncut(Count workers, const Cost& cost) const {
    WorkerLoads loads;
    if (byWorker.empty()) {
      loads.add(cost(positions / workers));
      loads.add(cost(ceilDiv(positions, workers)));
      return loads;
    }
    for (Count worker = 0; worker != workers; worker += 1) {
      loads.add(cost(listed(worker)));
    }
    return loads;
  }

  /// For a kernel whose runs end with the row. Worker i of n starts at position `positions * i / n`
  /// of an even split, as in PopLibs; that is stepped to here, since dividing is slow.
  template <typename Cost>
  [[nodiscard]] WorkerLoads cutAtRows(Count workers, const Cost& cost) const {
    const Count perRow = cost(rowLength);
    const ipu::Run even = ipu::inVectors(positions, workers);
    const ipu::Run evenRows = ipu::inVectors(even.vectors, rowLength);
    WorkerLoads loads;
    Count column;
    Count owed;
    for (Count worker = 0; worker != workers; worker += 1) {
      ipu::Run stretch = evenRows;
      if (!byWorker.empty()) {
        stretch = ipu::inVectors(listed(worker), rowLength);
      } else if (owed += even.leftover; owed >= workers) {
        owed -= workers;
        stretch.leftover += 1;
      }
      const Count restOfRow = rowLength - column;
      const bool wraps = stretch.leftover >= restOfRow;
      const Count rowEnds = stretch.vectors + ipu::when(wraps, 1);
      column = wraps ? stretch.leftover - restOfRow : column + stretch.leftover;
      const Count lastRun = rowEnds == 0 ? stretch.leftover : column;
      loads.add((rowEnds == 0 ? 0 : cost(restOfRow) + (rowEnds - 1) * perRow) +
                (lastRun == 0 ? 0 : cost(lastRun)));
    }
    return loads;
  }

private:
  [[nodiscard]] Count listed(Count worker) const {
    return worker < byWorker.size() ? byWorker[worker] * perUnit : 0;
  }
};

/// How a worklist stores a run.
struct RunFormat {
  std::size_t numbers;
  std::size_t lengthAt;
  std::string_view contents;
};

// These throw BadField for 'worklists'.
[[noreturn, gnu::cold]] void rejectWorklists(std::string_view problem);
[[noreturn, gnu::cold]] void rejectPartialRun(const RunFormat& format, std::size_t numbers);
[[noreturn, gnu::cold]] void rejectWorklistRows(std::size_t rows, Count kernelPositions,
                                                Count workers);
[[noreturn, gnu::cold]] void rejectSingleRuns(const RunFormat& format, std::size_t numbers,
                                              Count workers);

/// The sum of `cost(stored length)` over the runs in one row of a worklist.
template <typename Cost>
[[nodiscard]] Count sumOverRuns(List row, const RunFormat& format, const Cost& cost) {
  if (row.size() % format.numbers != 0) {
    rejectPartialRun(format, row.size());
  }
  Count total;
  for (std::size_t at = format.lengthAt; at < row.size(); at += format.numbers) {
    total += cost(row[at]);
  }
  return total;
}

/// The loads of a flat worklist, which holds one run for each worker.
template <typename Cost>
[[nodiscard]] WorkerLoads singleRunLoads(List worklists, const RunFormat& format, Count workers,
                                         const Cost& cost) {
  if (worklists.size() != workers * format.numbers) {
    rejectSingleRuns(format, worklists.size(), workers);
  }
  WorkerLoads loads;
  for (std::size_t at = format.lengthAt; at < worklists.size(); at += format.numbers) {
    loads.add(cost(worklists[at]));
  }
  return loads;
}

/// How many workers have rows in worklists that are laid out as [kernel position][worker].
[[nodiscard]] inline Count listedWorkers(Rows worklists, Count kernelPositions, Count workers) {
  const ipu::Run listed = ipu::inVectors(worklists.size(), kernelPositions);
  if (listed.leftover != 0 || listed.vectors == 0 || listed.vectors > workers) {
    rejectWorklistRows(worklists.size(), kernelPositions, workers);
  }
  return listed.vectors;
}

} // namespace vcost::poplin

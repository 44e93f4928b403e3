#pragma once

// When each part of a network runs (docs/networks.md). Cycles are those of the target's clock.

#include "vcost/planner.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace vcost::model {

/// A kernel, a collective, or a step of an IPU's program.
struct Launch {
  /// With `fields`, a query of the registry. Empty for what no vertex prices: an IPU's exchange or
  /// copy, and the host's work.
  std::string vertex{};
  Fields fields{};
  /// What it does, if it has no vertex.
  std::string activity{};
  /// "compute", "host", or "link:" and an axis of the mesh.
  std::string stream = "compute";
  /// Of one run. On a machine that runs kernels, `exchange` is time that waits for memory,
  /// `reduction` is collectives, and `sync` is launches and waiting for the host.
  planner::Phases phases{};
  /// Its time over the vertex's own. A runtime changes it, and so do several copies on a tile.
  double factor = 1;
  Fidelity fidelity = Fidelity::Detailed;
  std::uint64_t runs = 1;
  std::uint64_t start = 0; ///< Of its first run.
  /// Over all its runs, the cycles in which an earlier stream is busy too.
  std::uint64_t hidden = 0;
  /// The layers that it stands for. Its cost is charged to the first.
  std::vector<std::size_t> sources{};
  /// The launches whose results it needs. It also follows those before it on its stream.
  std::vector<std::size_t> waitsFor{};

  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
};

struct Timeline {
  /// The launches from `first` up to `end` run `count` times, each `period` after the last.
  struct Loop {
    std::size_t first = 0;
    std::size_t end = 0;
    std::uint64_t count = 1;
    std::uint64_t period = 0;
  };

  std::vector<Launch> launches{};
  /// In the order in which they begin. Any runs of a launch beyond its loops' follow one another.
  std::vector<Loop> loops{};
  /// When the last launch ends.
  std::uint64_t cycles = 0;
};

} // namespace vcost::model

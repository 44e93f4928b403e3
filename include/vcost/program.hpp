#pragma once

// Work that is placed on the tiles of an IPU. "vcost/graph.hpp" gives its cost.

#include "vcost/estimate.hpp"
#include "vcost/value.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vcost::graph {

/// `count` consecutive tiles.
struct Tiles {
  std::uint64_t first = 0;
  std::uint64_t count = 1;
};

/// `copies` vertices with the same fields, on each of some tiles.
struct PlacedVertex {
  std::string vertex; ///< Its name.
  Fields fields{};
  Tiles tiles{};
  std::uint64_t copies = 1;
  /// The cost of one copy, for a vertex that has no estimator. Its name is then only a label.
  std::optional<Result> stated{};
};

/// Vertices that run side by side. A tile runs its tile vertices in turn, and shares its worker
/// vertices among its workers.
struct ComputeSet {
  std::string name;
  std::vector<PlacedVertex> vertices{};
};

/// The bytes that each of some tiles exchanges. Transfers on the same tile add up.
struct Transfer {
  Tiles tiles{};
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  /// Further bytes that it receives together with the other tiles on its bus, and so faster.
  std::uint64_t receivedJointly = 0;
};

/// Transfers between tiles, all at once.
struct Exchange {
  std::string name;
  std::vector<Transfer> transfers{};
};

/// Which of the target's rates a copy runs at.
enum class CopyPattern : std::uint8_t {
  Contiguous, ///< Long runs, at `memcpyBytesPerCycle`.
  Gather,     ///< Short runs, at `gatherCyclesPerByte`.
  Transpose,  ///< Single elements, at `transposeCyclesPerByte`.
};

/// The bytes that each of some tiles moves within its own memory.
struct TileCopy {
  Tiles tiles{};
  std::uint64_t bytes = 0;
  CopyPattern pattern = CopyPattern::Contiguous;
};

/// Copies that run side by side. Those on the same tile add up.
struct Copy {
  std::string name;
  std::vector<TileCopy> copies{};
};

struct Repeat;

/// A later release may add kinds of step.
using Step = std::variant<ComputeSet, Exchange, Copy, Repeat>;

/// Steps that run one after another. Each lasts as long as its slowest tile.
using Program = std::vector<Step>;

/// Runs `body` `count` times.
struct Repeat {
  std::string name;
  std::uint64_t count = 1;
  Program body{};
};

} // namespace vcost::graph

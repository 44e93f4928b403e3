#pragma once

// The cost of a whole network. Link `vcost::model`.

#include "vcost/lowering.hpp"
#include "vcost/network.hpp"
#include "vcost/planner.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vcost::model {

/// The cost of one node. Cycles are those of the target's clock.
struct Layer {
  enum class Status : std::uint8_t {
    Costed,
    Free,      ///< A view, a constant, or folded into another layer; `plan` says which.
    Unmodelled ///< It has no cost here, and `plan` says why.
  };

  std::string name;
  std::string op;
  Status status = Status::Costed;
  /// Of its first output; nothing if unknown.
  std::optional<Shape> outputShape{};
  /// Of Conv, ConvTranspose, Gemm and MatMul: no bias, and padded positions counted.
  std::uint64_t macs = 0;
  std::uint64_t flops = 0;
  /// Its inputs, weights and outputs.
  std::uint64_t bytes = 0;
  std::uint64_t tempBytes = 0; ///< Over the whole chip.
  /// On a GPU, `exchange` is time that waits for memory and `sync` is kernel launches.
  planner::Phases phases{};
  Fidelity fidelity = Fidelity::Detailed;
  /// How it runs, in a line: its vertices and its partition.
  std::string plan{};

  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
};

/// In bytes, over the whole chip.
struct Memory {
  /// The constants that some layer reads.
  std::uint64_t weights = 0;
  /// The live activations and the temporaries at the layer where their sum is largest.
  std::uint64_t activations = 0;
  std::uint64_t temporaries = 0;
  std::string peakLayer{};
  std::uint64_t capacity = 0; ///< Zero if unknown.
  /// The first layer for which no plan fits a tile; empty if there is none.
  std::string oversizedLayer{};

  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] bool fits() const {
    return oversizedLayer.empty() && (capacity == 0 || total() <= capacity);
  }
};

struct NetworkCost {
  Target target;
  /// One for each node, in order.
  std::vector<Layer> layers{};
  Memory memory{};
  /// The machine's peaks for the network's main type, for a roofline. On an IPU the bytes are the
  /// exchange's.
  double peakFlopsPerSecond = 0;
  double peakBytesPerSecond = 0;
  std::vector<std::string> warnings{};

  [[nodiscard]] planner::Phases phases() const;
  [[nodiscard]] std::uint64_t cycles() const { return phases().total(); }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::uint64_t macs() const;
  /// Twice the costed multiply-accumulates, over what the peak would do in the time.
  [[nodiscard]] double shareOfPeak() const;
  /// The worst of the costed layers'.
  [[nodiscard]] Fidelity fidelity() const;
  /// Whether some layer is unmodelled.
  [[nodiscard]] bool isLowerBound() const;
};

struct CostOptions {
  /// The type of every floating-point tensor; by default, the file's own.
  std::optional<Type> type{};
  /// These two are as in a planner::Problem.
  std::optional<Type> partialsType{};
  double memoryProportion = 0.6;
  /// For planning; zero is one for each core.
  unsigned threads = 0;
  /// Called as each distinct shape has been planned, by one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> progress{};
  /// These add to the standard lowerings, or replace them.
  Lowerings lowerings{};
};

/// The target may be an IPU or a GPU. A node that cannot run on it is unmodelled, not an error.
[[nodiscard]] NetworkCost costOf(const Network& network, const Registry& registry,
                                 const Target& target, const CostOptions& options = {});

} // namespace vcost::model

#pragma once

// The cost of a whole network. Link `vcost::model`.

#include "vcost/element.hpp"
#include "vcost/lowering.hpp"
#include "vcost/network.hpp"
#include "vcost/planner.hpp"

#include <functional>
#include <memory>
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
  /// Of all its products: no bias, and padded and masked positions counted.
  std::uint64_t macs = 0;
  std::uint64_t flops = 0;
  /// Its inputs, weights and outputs.
  std::uint64_t bytes = 0;
  std::uint64_t tempBytes = 0; ///< Over the whole chip.
  /// On a machine that runs kernels, `exchange` is time that waits for memory, `reduction` is
  /// collectives, and `sync` is launches and waiting for the host.
  planner::Phases phases{};
  Fidelity fidelity = Fidelity::Detailed;
  /// How it runs, in a line: its vertices and its partition.
  std::string plan{};
  /// The activations that are alive as it starts and as it ends: what a cut there must carry.
  std::uint64_t bytesBefore = 0;
  std::uint64_t bytesAfter = 0;
  /// On an IPU, if `keepsPrograms` is set: the partition of each product, and all the steps.
  std::vector<planner::Partition> partitions{};
  graph::Program program{};
  /// The operator that this node spells out together with others, such as "Attention" or "Gelu".
  /// Empty if it stands for itself.
  std::string partOf{};

  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
};

/// In bytes, over the whole chip.
struct Memory {
  /// The constants that some layer needs, as they are stored.
  std::uint64_t weights = 0;
  /// The live activations and the temporaries at the layer where their sum is largest.
  std::uint64_t activations = 0;
  std::uint64_t temporaries = 0;
  std::string peakLayer{};
  std::uint64_t capacity = 0; ///< Zero if unknown.
  /// The first layer for which no plan fits a tile; empty if there is none.
  std::string oversizedLayer{};
  /// The keys and values that attention keeps from one run to the next.
  std::uint64_t cache = 0;

  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] bool fits() const {
    return oversizedLayer.empty() && (capacity == 0 || total() <= capacity);
  }
};

/// Consecutive layers, such as a stage of a pipeline.
struct RangeCost {
  planner::Phases phases{};
  std::uint64_t macs = 0;
  /// The activations that cross its two ends.
  std::uint64_t bytesIn = 0;
  std::uint64_t bytesOut = 0;
};

struct NetworkCost {
  Target target;
  /// One for each node, in order.
  std::vector<Layer> layers{};
  Memory memory{};
  /// The machine's peaks for the network's mix of types, for a roofline. On an IPU the bytes are
  /// the exchange's.
  double peakFlopsPerSecond = 0;
  double peakBytesPerSecond = 0;
  std::vector<std::string> warnings{};
  /// Those among the layers' flops that belong to no product.
  std::uint64_t elementwiseFlops = 0;

  [[nodiscard]] planner::Phases phases() const;
  [[nodiscard]] std::uint64_t cycles() const { return phases().total(); }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] std::uint64_t macs() const;
  /// Twice the multiply-accumulates that are done, over what the peak would do in the time.
  [[nodiscard]] double shareOfPeak() const;
  /// The worst of the costed layers'.
  [[nodiscard]] Fidelity fidelity() const;
  /// Whether some layer is unmodelled.
  [[nodiscard]] bool isLowerBound() const;
  /// Throws BadInput unless these are one layer or more of the network.
  [[nodiscard]] RangeCost range(std::size_t first, std::size_t count) const;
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
  /// These add to the operators' own lowerings, or replace them. They change how a node is priced,
  /// and not its `macs`, unless a work::Vertex states them.
  Lowerings lowerings{};
  /// As `type`, which it replaces: F32, F16 or Bf16; or F8 or S8 for products, with the rest F16.
  std::optional<Element> element{};
  /// The software that runs the network: a built-in name or a file (docs/runtimes.md).
  std::string runtime{};
  bool useBounds = true; ///< As in planner::SearchOptions.
  bool keepsPrograms = false;
};

/// A node that cannot run on the target is unmodelled, not an error.
[[nodiscard]] NetworkCost costOf(const Network& network, const Registry& registry,
                                 const Target& target, const CostOptions& options = {});

/// Costs one network after another, and keeps its plans from each for the next. It has its own copy
/// of the registry, and may be shared between threads.
class Coster {
public:
  Coster(const Registry& registry, const Target& target);

  [[nodiscard]] NetworkCost costOf(const Network& network, const CostOptions& options = {}) const;

private:
  struct State;

  std::shared_ptr<State> state_;
};

} // namespace vcost::model

#pragma once

// The best way to split a matmul or a convolution over the tiles of an IPU (docs/planning.md). All
// cycles here are tile cycles. Link `vcost::planner`.

#include "vcost/error.hpp"
#include "vcost/program.hpp"
#include "vcost/registry.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vcost::planner {

/// `groups` products of [m, k] by [k, n]. The second operand is the weights.
struct Matmul {
  std::uint64_t m = 0;
  std::uint64_t k = 0;
  std::uint64_t n = 0;
  std::uint64_t groups = 1;
};

/// A convolution in one to three dimensions. An empty list means ones, or for padding zeros.
struct Convolution {
  std::uint64_t batch = 1;
  std::vector<std::uint64_t> field{}; ///< The input's extents, without its batch and channels.
  std::vector<std::uint64_t> kernel{};
  std::vector<std::uint64_t> stride{};
  std::vector<std::uint64_t> paddingLower{};
  std::vector<std::uint64_t> paddingUpper{};
  std::vector<std::uint64_t> dilation{}; ///< Of the kernel.
  std::vector<std::uint64_t> inputDilation{};
  std::uint64_t groups = 1;
  std::uint64_t inChannels = 0; ///< Of all groups together, as are `outChannels`.
  std::uint64_t outChannels = 0;
};

enum class Pass : std::uint8_t {
  Forward,
  Backward, ///< The gradient of the input.
  Update,   ///< The gradient of the weights, added into them.
};

[[nodiscard]] std::string_view spelling(Pass pass);

/// A later release may add kinds of operation.
using Operation = std::variant<Matmul, Convolution>;

struct Problem {
  Operation operation;
  /// Of the operands: half, float or quarter.
  Type type = Type::Half;
  /// Float by default, or half for quarter inputs.
  std::optional<Type> partialsType{};
  /// The share of a tile's memory that temporaries may take.
  double memoryProportion = 0.6;
  std::vector<Pass> passes{Pass::Forward};
  /// Whether the forward pass adds its result to an existing tensor.
  bool accumulate = false;
};

/// Everything that the search chooses for one pass.
struct Partition {
  /// Over how many tiles each extent is split.
  struct Splits {
    std::uint64_t groups = 1;
    std::uint64_t rows = 1;             ///< The batch, with the flattened dimensions.
    std::vector<std::uint64_t> field{}; ///< Each dimension that is not flattened.
    std::uint64_t kernel = 1;           ///< The kernel along the first of those.
    std::uint64_t inChannels = 1;
    std::uint64_t outChannels = 1;

    friend bool operator==(const Splits&, const Splits&) = default;
  };

  /// The name of the vertex that convolves.
  std::string vertex;
  /// The input channels of a tile are padded to a multiple of this.
  std::uint64_t inChannelGrain = 1;
  /// Whether the weights stream past the input, and not the input past the weights.
  bool swapOperands = false;
  /// The dimensions whose kernel is moved into the input channels, and that are then flattened.
  std::vector<std::uint64_t> expandedDims{};
  Splits splits{};
  /// Into how many steps a tile divides its share of an extent, to save memory. At most one is
  /// above 1.
  std::uint64_t serialInChannels = 1;
  std::uint64_t serialOutChannels = 1;
  std::uint64_t serialRows = 1;
  std::uint64_t serialField = 1; ///< Along the first dimension that is not flattened.
  std::uint64_t serialGroups = 1;
  /// Whether the kernel is moved into the output channels, along the dimensions that allow it.
  bool foldKernel = false;

  friend bool operator==(const Partition&, const Partition&) = default;
};

/// Cycles by what they are spent on.
struct Phases {
  std::uint64_t exchange = 0;
  std::uint64_t rearrangement = 0;
  std::uint64_t compute = 0;
  std::uint64_t reduction = 0; ///< With the cast and the accumulation of the result.
  std::uint64_t sync = 0;      ///< The fixed cost of every step.

  [[nodiscard]] std::uint64_t total() const;
  Phases& operator+=(const Phases& other);
};

using Phase = std::uint64_t Phases::*;

/// A partition and its cost.
struct PassPlan {
  Pass pass = Pass::Forward;
  Partition partition{};
  Phases phases{};
  std::uint64_t flops = 0; ///< Two for each of the problem's own multiply-accumulates.
  std::uint64_t tempBytesPerTile = 0;
  std::uint64_t tiles = 0; ///< How many convolve.
  double shareOfPeak = 0;  ///< Its flops, over what the peak for these types would do.
  Fidelity fidelity = Fidelity::Detailed; ///< The worst of its vertices'.

  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
};

struct Plan {
  Problem problem;
  /// In the order of `problem.passes`.
  std::vector<PassPlan> passes{};
  /// The next best for each pass in turn, if more than the best were asked for.
  std::vector<PassPlan> runnersUp{};
  /// Each once, those of its vertices included.
  std::vector<std::string> warnings{};

  /// These are of all passes together.
  [[nodiscard]] Phases phases() const;
  [[nodiscard]] std::uint64_t cycles() const { return phases().total(); }
  [[nodiscard]] std::uint64_t flops() const;
  [[nodiscard]] double shareOfPeak() const;
  /// These are of the worst pass.
  [[nodiscard]] std::uint64_t tempBytesPerTile() const;
  [[nodiscard]] Fidelity fidelity() const;
  /// One for each pass, as `Planner::cost` takes them.
  [[nodiscard]] std::vector<Partition> partitions() const;
};

struct SearchOptions {
  /// How many plans to keep for each pass.
  std::size_t top = 1;
  /// Skip candidates that cannot win unless a vertex beats the peak of its method.
  bool useBounds = true;
  /// If given, called many times a second. What it throws ends the search, as for a deadline.
  const std::function<void()>* poll = nullptr;
};

/// Prices every vertex through its own copy of a registry. It may be shared between threads.
///
/// A bad problem throws BadInput and names its key; one that fits no tile throws DoesNotFit.
class Planner {
public:
  /// Throws WrongTarget unless the target is an IPU.
  Planner(const Registry& registry, Target target);

  [[nodiscard]] const Target& target() const { return target_; }

  /// The fastest plan within `memoryProportion`; failing that, with a warning, within a tile. It
  /// also warns if a plan twice as fast needs more than that proportion, but fits a tile.
  [[nodiscard]] Plan plan(const Problem& problem, const SearchOptions& options = {}) const;

  /// Costs given partitions, one for each pass, such as those of a plan for another target.
  [[nodiscard]] Plan cost(const Problem& problem, const std::vector<Partition>& partitions) const;

  /// The error that `cost` would throw for these partitions, or nothing if they are feasible. It
  /// prices no vertex, and throws only if the problem itself is bad.
  [[nodiscard]] std::optional<Error> whyInfeasible(const Problem& problem,
                                                   const std::vector<Partition>& partitions) const;

  /// What `shareOfPeak` compares with: all the conv units, or a planner method that is faster.
  [[nodiscard]] double peakFlopsPerSecond(Type type, std::optional<Type> partialsType = {}) const;

  /// The program of a plan. Its cost is the plan's. `phases` gets that of each step but the
  /// repeats.
  [[nodiscard]] graph::Program lower(const Plan& plan, std::vector<Phase>* phases = nullptr) const;

private:
  class Toolkits;

  std::shared_ptr<Toolkits> toolkits_;
  Target target_;
};

} // namespace vcost::planner

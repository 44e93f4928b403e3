#pragma once

// The cost of a placed program, for someone with a planner of their own. All cycles here are tile
// cycles. Link `vcost::graph`.

#include "vcost/program.hpp"
#include "vcost/registry.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::graph {

enum class StepKind : std::uint8_t { Compute, Exchange, Copy };

[[nodiscard]] std::string_view spelling(StepKind kind);

struct StepCost {
  /// Tiles that each work for `cycles`.
  struct Span {
    Tiles tiles;
    std::uint64_t cycles = 0;
  };

  std::string name;
  StepKind kind = StepKind::Compute;
  std::uint64_t runs = 1;     ///< The product of the repeats around it.
  std::uint64_t cycles = 0;   ///< Of one run: the slowest tile, plus `overhead`.
  std::uint64_t overhead = 0; ///< The sync and the launch.
  std::uint64_t criticalTile = 0;
  double balance = 1;       ///< The mean work of all the target's tiles, over the critical tile's.
  std::vector<Span> busy{}; ///< The work of each tile that has any, in order.
};

/// What the vertices of one name contribute on the critical tiles.
struct VertexCost {
  std::string vertex;
  std::string module; ///< "stated" for a vertex that states its own cost.
  std::uint64_t cycles = 0;
};

struct ProgramCost {
  std::uint64_t cycles = 0;
  std::uint64_t flops = 0;
  /// Every step but the repeats, in the order of the program.
  std::vector<StepCost> steps{};
  /// The costliest first.
  std::vector<VertexCost> vertices{};
  /// The parts of `cycles`. Exchanges, copies and overheads are Fitted. A fidelity that occurs only
  /// off the critical tiles is there with zero.
  std::map<Fidelity, std::uint64_t> cyclesByFidelity{};
  /// Those of all its vertices, each once.
  std::vector<std::string> warnings{};

  /// The worst that occurs.
  [[nodiscard]] Fidelity fidelity() const {
    return cyclesByFidelity.empty() ? Fidelity::Detailed : cyclesByFidelity.rbegin()->first;
  }
};

/// The target must be an IPU. An error names the step at fault.
[[nodiscard]] ProgramCost costOf(const Program& program, const Registry& registry,
                                 const Target& target);

/// One vertex of a Placement.
enum class VertexId : std::uint32_t {};

/// A program whose vertices can be added, moved and removed. Each change costs again only the tiles
/// that it touches. A `step` is an index into ProgramCost::steps, and must be a compute set.
class Placement {
public:
  Placement(const Program& program, const Registry& registry, const Target& target);
  Placement(Placement&& other) noexcept;
  Placement& operator=(Placement&& other) noexcept;
  ~Placement();

  /// What `costOf` would give for the program as it now stands.
  [[nodiscard]] std::uint64_t cycles() const;
  /// The slowest tile, and of equals the lowest.
  [[nodiscard]] std::uint64_t criticalTile(std::size_t step) const;
  /// Of one run, without the step's overhead.
  [[nodiscard]] std::uint64_t tileCycles(std::size_t step, std::uint64_t tile) const;
  [[nodiscard]] std::vector<VertexId> verticesOn(std::size_t step, std::uint64_t tile) const;

  /// `estimate` is from a query or a bound estimator, or just states a cost: `{.cycles = 120}`.
  VertexId add(std::size_t step, const Result& estimate, std::uint64_t tile);
  void move(VertexId vertex, std::uint64_t tile);
  /// The id may then be given to a later vertex.
  void remove(VertexId vertex);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace vcost::graph

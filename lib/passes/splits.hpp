#pragma once

// How one operation can be split over devices, by its rule.

#include "vcost/work/rewriter.hpp"

#include <optional>
#include <vector>

namespace vcost::model::passes {

/// A tensor in `ways` parts along a dimension. With fewer parts than devices, several hold each.
struct Split {
  std::size_t dimension = 0;
  std::uint64_t ways = 1;

  friend bool operator==(const Split&, const Split&) = default;
};

/// Nothing for a tensor that every device has whole.
using Splits = std::vector<std::optional<Split>>;

/// How an operation takes its inputs, and gives its outputs.
struct Placement {
  Splits inputs{};
  Splits outputs{};
  /// Above one if that many devices each give a partial sum.
  std::uint64_t partials = 1;
};

/// An operation's sharding rule, applied to its shapes.
class SplitRule {
public:
  SplitRule(const Rewriter& graph, const Operation& operation);

  [[nodiscard]] Placement whole() const;
  /// These give nothing if the operation cannot be split so. Where there is a choice, the result is
  /// split as is `wanted`.
  [[nodiscard]] std::optional<Placement> fromInput(std::size_t index, const Split& split,
                                                   const std::optional<Split>& wanted) const;
  [[nodiscard]] std::optional<Placement> fromOutput(const Split& split) const;
  /// The split that tensor parallelism chooses if no input comes split.
  [[nodiscard]] std::optional<Placement> preferred(std::uint64_t ways) const;
  [[nodiscard]] bool hasPreference() const { return indices_.preferred != 0; }

private:
  [[nodiscard]] std::optional<Placement> along(char letter, std::uint64_t ways) const;

  const Rewriter* graph_;
  const Operation* operation_;
  Indices indices_;
};

} // namespace vcost::model::passes

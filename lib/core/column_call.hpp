#pragma once

#include "vcost/bound_estimator.hpp"
#include "vcost/column_block.hpp"

#include <array>
#include <optional>
#include <span>

namespace vcost {
class FullBinding;
} // namespace vcost

namespace vcost::detail {

/// A bound estimator on its way through columns of values, which it checks a batch at a time.
/// A candidate that does not fit has the cycles `kInfeasible`, and its other figures mean nothing.
/// When it throws, `position` is the candidate at fault, and no earlier one is.
class ColumnCall {
public:
  /// It refers to all its arguments. Throws unless each varying field has `candidates` values.
  ColumnCall(const BoundEstimator& bound, std::span<const BoundEstimator::Column> columns,
             std::size_t candidates);
  ColumnCall(const ColumnCall&) = delete;
  ColumnCall& operator=(const ColumnCall&) = delete;
  ~ColumnCall() = default;

  /// One candidate whose values are not all whole numbers, marked in the same way.
  [[nodiscard]] static Result one(const BoundEstimator& bound, std::span<const ValueView> values);

  [[nodiscard]] bool metInfeasible() const { return metInfeasible_; }
  [[nodiscard]] std::size_t position() const { return batch_.next; }

  /// The result of the next candidate.
  [[nodiscard]] Result next();
  /// Writes the cycles of one or more candidates at their places in `cycles`. It returns the unit,
  /// fidelity and doubt of the last. Those before it are infeasible, or have the family's own, or
  /// those of a candidate that an earlier call ended with.
  [[nodiscard]] Result nextCycles(std::span<std::uint64_t> cycles);
  /// Whether the last candidate was in a ColumnBlock, so that those before it said nothing new.
  [[nodiscard]] bool isInBlock() const { return block_.size_ != 0; }

private:
  /// Once a batch is used up, checks the next: many candidates quickly, or else one in full.
  /// Returns whether it has begun a batch to offer as a ColumnBlock.
  [[nodiscard]] bool checkAhead();
  /// These three give the result of the next candidate.
  [[nodiscard]] Result offerBlock();
  [[nodiscard]] Result nextOfBlock();
  [[nodiscard]] Result nextAlone();
  /// Takes in the answers of the block, as long as they say nothing new.
  void skipKnownOutcomes(std::span<std::uint64_t> cycles);

  const FullBinding* binding_;
  std::span<const BoundEstimator::Column> columns_;
  std::size_t candidates_;
  std::size_t doubtedUntil_ = 0; ///< The end of the last batch that failed the quick check.
  bool metInfeasible_ = false;
  Frame frame_;
  Query query_;
  std::array<Candidates::Varying, kMaxFields> varying_{};
  Candidates batch_{};
  bool takesBlocks_ = true;        ///< Unless the estimator left the first unanswered.
  std::optional<Result> feasible_; ///< A candidate of a block, whose unit all answers have.
  unsigned knownOutcomes_ = 0;     ///< A bit for each that `nextCycles` has ended with.
  ColumnBlock block_;              ///< Empty, or else the batch.
};

} // namespace vcost::detail

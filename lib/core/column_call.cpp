#include "core/column_call.hpp"

#include "core/binding.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost {
namespace detail {
namespace {

Frame markingFrame(Frame frame, bool& metInfeasible) {
  frame.metInfeasible = &metInfeasible;
  return frame;
}

/// Only for a handler. An estimator may also throw DoesNotFit, as one that it replaces does.
Result markOrRethrow(const Error& error, const Frame& frame) {
  if (error.code() != ErrorCode::DoesNotFit) {
    throw;
  }
  *frame.metInfeasible = true;
  return frame.infeasible();
}

} // namespace

ColumnCall::ColumnCall(const BoundEstimator& bound, std::span<const BoundEstimator::Column> columns,
                       std::size_t candidates)
    : binding_(static_cast<const FullBinding*>(bound.binding_.get())), columns_(columns),
      candidates_(candidates), frame_(markingFrame(binding_->frame, metInfeasible_)),
      query_(frame_, binding_->table, nullptr, binding_->varying),
      block_(binding_->table, binding_->varying) {
  binding_->checkArity(columns.size());
  for (std::size_t i = 0; i != columns.size(); ++i) {
    if (columns[i].size() != candidates) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("column {} has {} values, but {} results are asked for", i,
                              columns[i].size(), candidates));
    }
    const Binding::Parameter& parameter = binding_->parameters[i];
    varying_[i] = {query_.put(parameter.bucket, 0U, parameter.layouts), columns[i].data()};
    block_.columns_[parameter.bucket] = columns[i].data();
  }
  if (binding_->estimator.loop_ != nullptr) {
    query_.complete();
  }
  if (!columns.empty()) {
    batch_.first = varying_.front();
    batch_.others = std::span(varying_).subspan(1, columns.size() - 1);
  }
}

Result ColumnCall::one(const BoundEstimator& bound, std::span<const ValueView> values) {
  bool metInfeasible = false;
  const Frame frame = markingFrame(bound.binding_->frame, metInfeasible);
  try {
    return bound.applyIn(frame, values);
  } catch (const Error& error) {
    return markOrRethrow(error, frame);
  }
}

Result ColumnCall::next() {
  if (checkAhead()) {
    return offerBlock();
  }
  return isInBlock() ? nextOfBlock() : nextAlone();
}

Result ColumnCall::nextOfBlock() {
  const std::size_t i = batch_.next - block_.first_;
  const ColumnBlock::Outcome outcome = block_.outcomes[i];
  if (outcome == ColumnBlock::Outcome::Infeasible) {
    ++batch_.next;
    metInfeasible_ = true;
    return frame_.infeasible();
  }
  if (outcome == ColumnBlock::Outcome::Unanswered || !feasible_) {
    const Result result = nextAlone();
    if (!feasible_ && result.cycles != kInfeasible) {
      feasible_ = result;
    }
    return result;
  }
  ++batch_.next;
  const bool isRough = outcome == ColumnBlock::Outcome::Rough;
  return {block_.cycles[i],
          block_.flops[i],
          feasible_->runsOn,
          isRough ? std::max(frame_.fidelity, Fidelity::Rough) : frame_.fidelity,
          isRough || frame_.doubtful,
          feasible_->occupies};
}

Result ColumnCall::nextAlone() {
  if (!columns_.empty()) {
    batch_.moveTo(batch_.next);
  }
  const Result result = [&] {
    try {
      return binding_->estimator.run(query_, binding_->target);
    } catch (const Error& error) {
      return markOrRethrow(error, frame_);
    }
  }();
  ++batch_.next;
  return result;
}

Result ColumnCall::nextCycles(std::span<std::uint64_t> cycles) {
  const bool startsBlock = checkAhead();
  if (startsBlock || isInBlock()) {
    if (!startsBlock) {
      skipKnownOutcomes(cycles);
    }
    const Result result = startsBlock ? offerBlock() : nextOfBlock();
    cycles[batch_.next - 1] = result.cycles;
    return result;
  }
  const Estimator& estimator = binding_->estimator;
  if (estimator.loop_ != nullptr && !columns_.empty()) {
    try {
      return estimator.loop_(estimator.state_.get(), query_, binding_->target, batch_,
                             cycles.data());
    } catch (const Error& error) {
      const Result mark = markOrRethrow(error, frame_);
      cycles[batch_.next++] = mark.cycles;
      return mark;
    }
  }
  for (;;) {
    const Result result = nextAlone();
    cycles[batch_.next - 1] = result.cycles;
    if (batch_.next == batch_.end || !binding_->frame.describes(result)) {
      return {0, 0, result.runsOn, result.fidelity, result.doubtful};
    }
  }
}

void ColumnCall::skipKnownOutcomes(std::span<std::uint64_t> cycles) {
  using enum ColumnBlock::Outcome;
  const auto bitOf = [](ColumnBlock::Outcome outcome) {
    return 1U << static_cast<unsigned>(outcome);
  };
  const std::size_t first = batch_.next - block_.first_;
  const auto rest = std::span(block_.outcomes).subspan(first, block_.size_ - first);
  const auto last =
      std::find_if(rest.begin(), rest.end() - 1,
                   [&, known = knownOutcomes_](auto each) { return (known & bitOf(each)) == 0; });
  const auto skipped = cycles.subspan(batch_.next, static_cast<std::size_t>(last - rest.begin()));
  std::copy_n(&block_.cycles.at(first), skipped.size(), skipped.begin());
  if ((knownOutcomes_ & bitOf(Infeasible)) != 0) {
    std::ranges::transform(skipped, rest, skipped.begin(), [](std::uint64_t own, auto outcome) {
      return outcome == Infeasible ? kInfeasible : own;
    });
  }
  batch_.next += skipped.size();
  knownOutcomes_ |= *last == Unanswered ? 0 : bitOf(*last);
}

Result ColumnCall::offerBlock() {
  const std::size_t size = batch_.end - batch_.next;
  const std::size_t padded = roundUp(size, ColumnBlock::kPadding).value();
  std::fill_n(block_.outcomes.begin(), padded, ColumnBlock::Outcome::Unanswered);
  std::fill_n(block_.cycles.begin(), padded, 0);
  std::fill_n(block_.flops.begin(), padded, 0);
  block_.first_ = batch_.next;
  block_.size_ = size;
  frame_.block = &block_;
  const Result first = nextAlone();
  frame_.block = nullptr;
  const auto outcomes = std::span(block_.outcomes).first(size);
  takesBlocks_ = feasible_ || std::ranges::any_of(outcomes, [](ColumnBlock::Outcome outcome) {
                   return outcome != ColumnBlock::Outcome::Unanswered;
                 });
  block_.size_ = takesBlocks_ ? size : 0;
  return first;
}

bool ColumnCall::checkAhead() {
  // Fewer are quicker one by one than in vectors that they do not fill.
  constexpr std::size_t kLeastBlock = 8;
  if (batch_.next != batch_.end) {
    return false;
  }
  block_.size_ = 0;
  if (batch_.next >= doubtedUntil_) {
    // Few enough that their values are still in the cache after the check.
    const std::size_t count = std::min(ColumnBlock::kMostCandidates, candidates_ - batch_.next);
    if (binding_->arePlainlyValid(columns_, batch_.next, count)) {
      batch_.end += count;
      return takesBlocks_ && !columns_.empty() && count >= kLeastBlock;
    }
    doubtedUntil_ = batch_.next + count;
  }
  batch_.moveTo(batch_.next);
  binding_->check(query_);
  ++batch_.end;
  return false;
}

} // namespace detail

namespace {

Error atCandidate(const Error& error, std::size_t candidate) {
  return error.within(fmt::format("element {}", candidate));
}

/// Takes in a feasible candidate, or the first of several like it.
void includeIn(ColumnResult& all, bool isFirst, std::size_t candidate, const Result& result) {
  if (!isFirst && result.runsOn != all.runsOn) {
    throw atCandidate({ErrorCode::BadInput, "its cycles are in another unit than those before it; "
                                            "estimate it in another call"},
                      candidate);
  }
  if (result.doubtful && (!all.doubtful || result.fidelity > all.fidelity)) {
    all.doubtful = candidate;
  }
  all.runsOn = result.runsOn;
  all.fidelity = isFirst ? result.fidelity : std::max(all.fidelity, result.fidelity);
}

} // namespace

ColumnResult BoundEstimator::column(std::span<const Column> values,
                                    std::span<std::uint64_t> cycles) const {
  const detail::Frame& frame = binding_->frame;
  const Result usual{0, 0, frame.runsOn, frame.fidelity, frame.doubtful};
  ColumnResult all{.runsOn = usual.runsOn, .fidelity = usual.fidelity};
  bool isFirst = true;
  const auto includeAlike = [&](std::size_t begin, std::size_t end, const Result& result) {
    while (begin != end && cycles[begin] == kInfeasible) {
      ++begin;
    }
    if (begin != end) {
      includeIn(all, std::exchange(isFirst, false), begin, result);
    }
  };
  detail::ColumnCall call(*this, values, cycles.size());
  while (call.position() != cycles.size()) {
    const std::size_t first = call.position();
    Result last;
    try {
      last = call.nextCycles(cycles);
    } catch (const Error& error) {
      throw atCandidate(error, call.position());
    }
    if (!call.isInBlock()) {
      includeAlike(first, call.position() - 1, usual);
    }
    includeAlike(call.position() - 1, call.position(), last);
  }
  if (call.metInfeasible()) {
    all.infeasible = static_cast<std::size_t>(std::ranges::count(cycles, kInfeasible));
  }
  return all;
}

} // namespace vcost

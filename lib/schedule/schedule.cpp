#include "schedule/schedule.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace vcost::model {
namespace {

using planner::Phases;

/// In the order in which they are hidden.
constexpr std::array kPhases{&Phases::reduction, &Phases::exchange, &Phases::compute,
                             &Phases::rearrangement, &Phases::sync};

bool computes(const Launch& launch) { return launch.stream == std::string_view("compute"); }

} // namespace

Phases exposedPhases(const Launch& launch) {
  Phases phases;
  Count hidden = launch.hidden;
  for (const planner::Phase phase : kPhases) {
    const Count all = Count(launch.runs) * launch.phases.*phase;
    phases.*phase = minusOrZero(all, hidden).value();
    hidden = minusOrZero(hidden, all);
  }
  return phases;
}

void append(Timeline& whole, Timeline part, Count times) {
  if (times == 0) {
    return;
  }
  const std::size_t first = whole.launches.size();
  if (times != 1) {
    whole.loops.push_back({first, first + part.launches.size(), times.value(), part.cycles});
  }
  for (const Timeline::Loop& loop : part.loops) {
    whole.loops.push_back({first + loop.first, first + loop.end, loop.count, loop.period});
  }
  for (Launch& launch : part.launches) {
    launch.start = (Count(whole.cycles) + launch.start).value();
    launch.runs = (times * launch.runs).value();
    launch.hidden = (times * launch.hidden).value();
    std::ranges::for_each(launch.waitsFor, [&](std::size_t& earlier) { earlier += first; });
    whole.launches.push_back(std::move(launch));
  }
  whole.cycles = (whole.cycles + times * part.cycles).value();
}

Schedule::Schedule(bool overlaps, std::size_t expectedJobs) : overlaps_(overlaps) {
  jobs_.reserve(expectedJobs);
  timeline_.launches.reserve(expectedJobs);
}

std::size_t Schedule::add(std::span<Launch> launches, std::span<const std::size_t> after,
                          double pipelined) {
  Job ready{.start = 0, .end = 0};
  std::vector<std::size_t> waitsFor;
  for (const std::size_t earlier : after) {
    const Job& needed = jobs_.at(earlier);
    ready = needed.end >= ready.end ? needed : ready;
    if (needed.launch && std::ranges::count(waitsFor, *needed.launch) == 0) {
      waitsFor.push_back(*needed.launch);
    }
  }
  ready.end = max(ready.end, overlaps_ ? earliest_ : latest_);
  Job& job = jobs_.emplace_back(run(launches, ready, std::move(waitsFor)));
  job.end -= Count::floor(pipelined * (job.end - job.start).real());
  return jobs_.size() - 1;
}

void Schedule::addBarrier(std::span<Launch> launches) {
  earliest_ = run(launches, {latest_, latest_}, {}).end;
}

Schedule::Job Schedule::run(std::span<Launch> launches, Job ready,
                            std::vector<std::size_t> waitsFor) {
  Job job{ready.end, ready.end, ready.launch};
  for (Launch& launch : launches) {
    Count* free = &computeFree_;
    if (!computes(launch)) {
      const auto link =
          std::ranges::find(linksFree_, launch.stream, [](auto& l) { return l.first; });
      free = &(link == linksFree_.end() ? linksFree_.emplace_back(launch.stream, 0) : *link).second;
    }
    const Count start = max(job.end, *free);
    job.start = &launch == launches.data() ? start : job.start;
    *free = job.end = start + Count(launch.runs) * launch.cycles();
    const std::size_t index = timeline_.launches.size();
    if (free != &computeFree_) {
      beside_.push_back({start, job.end, index});
    }
    launch.start = start.value();
    launch.runs = (iterations_ * launch.runs).value();
    launch.waitsFor = &launch == launches.data() ? std::exchange(waitsFor, {})
                                                 : std::vector<std::size_t>{index - 1};
    job.launch = index;
    timeline_.launches.push_back(std::move(launch));
  }
  latest_ = max(latest_, job.end);
  return job;
}

void Schedule::beginLoop(Count iterations) {
  earliest_ = latest_;
  open_.push_back({timeline_.loops.size(), latest_, iterations_});
  timeline_.loops.push_back({.first = timeline_.launches.size(), .count = iterations.value()});
  iterations_ *= iterations;
}

Schedule::Iteration Schedule::iteration() const {
  Iteration sums{latest_ - open_.back().start, 0, 0};
  for (const Launch& launch :
       std::span(timeline_.launches).subspan(timeline_.loops[open_.back().index].first)) {
    (computes(launch) ? sums.kernels : sums.collectives) += launch.runs / max(iterations_, 1);
  }
  return sums;
}

void Schedule::endLoop() {
  const OpenLoop open = open_.back();
  open_.pop_back();
  Timeline::Loop& loop = timeline_.loops[open.index];
  loop.end = timeline_.launches.size();
  loop.period = (latest_ - open.start).value();
  earliest_ = latest_ = open.start + Count(loop.count) * loop.period;
  iterations_ = open.outerIterations;
}

std::pair<std::size_t, std::size_t> Schedule::runningWith(std::size_t job) const {
  // No real kernel is so short that more of them would fit beside one collective.
  constexpr std::size_t kFarthest = 1024;
  const Job& own = jobs_.at(job);
  const auto isComputing = [&](const Job& each) {
    return each.start != each.end && computes(timeline_.launches[each.launch.value_or(0)]);
  };
  std::pair span(job, job);
  if (!overlaps_ || own.start == own.end || isComputing(own)) {
    return span;
  }
  for (std::size_t at = job - std::min(job, kFarthest);
       at != std::min(jobs_.size(), job + kFarthest); ++at) {
    if (jobs_[at].start < own.end && own.start < jobs_[at].end && isComputing(jobs_[at])) {
      span = {std::min(span.first, at), std::max(span.second, at)};
    }
  }
  return span;
}

/// A link's time shows only while nothing computes, and no launch of a link that began earlier
/// runs.
void Schedule::hideOverlaps() {
  std::vector<std::pair<Count, Count>> busy;
  std::vector<Count> iterations(timeline_.launches.size(), 1);
  for (const Timeline::Loop& loop : timeline_.loops) {
    for (std::size_t at = loop.first; at != loop.end; ++at) {
      iterations[at] *= loop.count;
    }
  }
  for (std::size_t at = 0; at != timeline_.launches.size(); ++at) {
    if (const Launch& launch = timeline_.launches[at]; computes(launch)) {
      busy.emplace_back(launch.start,
                        launch.start + launch.runs / iterations[at] * launch.cycles());
    }
  }
  std::ranges::stable_sort(beside_, {}, &Interval::start);
  Count covered;
  for (const Interval& link : beside_) {
    const Count from = min(max(link.start, covered), link.end);
    Count hidden = from - link.start;
    auto kernel = std::ranges::upper_bound(busy, from, {}, &std::pair<Count, Count>::second);
    for (; kernel != busy.end() && kernel->first < link.end; ++kernel) {
      hidden += min(kernel->second, link.end) - max(kernel->first, from);
    }
    timeline_.launches[link.launch].hidden = (hidden * iterations[link.launch]).value();
    covered = max(covered, link.end);
  }
}

Timeline Schedule::finish() && {
  if (overlaps_ && !beside_.empty()) {
    hideOverlaps();
  }
  std::erase_if(timeline_.loops, [](const Timeline::Loop& loop) {
    return loop.count == 1 || loop.first == loop.end;
  });
  timeline_.cycles = latest_.value();
  return std::move(timeline_);
}

} // namespace vcost::model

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

} // namespace

Phases exposedPhases(const Phases& once, Count runs, Count hidden) {
  Phases phases = once;
  for (const planner::Phase phase : kPhases) {
    if (once.*phase != 0) {
      const Count all = runs * once.*phase;
      phases.*phase = minusOrZero(all, hidden).value();
      hidden = minusOrZero(hidden, all);
    }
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
  slots_.reserve(expectedJobs + 2); // With the usual barriers.
  waits_.reserve(2 * expectedJobs);
}

std::size_t Schedule::add(std::span<const Launch> launches, std::span<const std::size_t> after,
                          double pipelined, Sources sources) {
  Job ready{.start = 0, .end = 0};
  const std::ptrdiff_t firstWait = std::ssize(waits_);
  for (const std::size_t earlier : after) {
    const Job& needed = jobs_.at(earlier);
    ready = needed.end >= ready.end ? needed : ready;
    if (!launches.empty() && needed.last &&
        std::find(waits_.begin() + firstWait, waits_.end(), *needed.last) == waits_.end()) {
      waits_.push_back(*needed.last);
    }
  }
  ready.end = max(ready.end, overlaps_ ? earliest_ : latest_);
  Job& job = jobs_.emplace_back(run(launches, sources, ready));
  job.end -= pipelined == 0 ? 0 : Count::floor(pipelined * (job.end - job.start).real());
  return jobs_.size() - 1;
}

void Schedule::addBarrier(std::span<const Launch> launches, Sources sources) {
  earliest_ = run(launches, sources, {latest_, latest_}).end;
}

Count& Schedule::freeOn(std::string_view stream) {
  const auto link = std::ranges::find(linksFree_, stream, [](const auto& l) { return l.first; });
  return (link == linksFree_.end() ? linksFree_.emplace_back(stream, 0) : *link).second;
}

Schedule::Job Schedule::run(std::span<const Launch> launches, Sources sources, Job ready) {
  Job job{ready.end, ready.end, ready.last};
  for (const Launch& launch : launches) {
    const bool computes = launch.stream == std::string_view("compute");
    Count& free = computes ? computeFree_ : freeOn(launch.stream);
    const Count start = max(job.end, free);
    free = job.end = start + Count(launch.runs) * launch.cycles();
    if (&launch == launches.data()) {
      job.start = start;
    } else {
      waits_.push_back(slots_.size() - 1);
    }
    job.last = slots_.size();
    slots_.push_back({&launch, launch.sources.empty() ? sources : Sources{launch.sources}, computes,
                      start, job.end, iterations_, waits_.size()});
  }
  latest_ = max(latest_, job.end);
  return job;
}

void Schedule::beginLoop(Count iterations) {
  earliest_ = latest_;
  open_.push_back({loops_.size(), latest_, iterations_});
  loops_.push_back({.first = slots_.size(), .count = iterations.value()});
  iterations_ *= iterations;
}

Schedule::Iteration Schedule::iteration() const {
  Iteration sums{latest_ - open_.back().start, 0, 0};
  for (const Slot& slot : slots().subspan(loops_[open_.back().index].first)) {
    (slot.computes ? sums.kernels : sums.collectives) += slot.runs() / max(iterations_, 1);
  }
  return sums;
}

void Schedule::endLoop() {
  const OpenLoop open = open_.back();
  open_.pop_back();
  Timeline::Loop& loop = loops_[open.index];
  loop.end = slots_.size();
  loop.period = (latest_ - open.start).value();
  earliest_ = latest_ = open.start + Count(loop.count) * loop.period;
  iterations_ = open.outerIterations;
}

std::pair<std::size_t, std::size_t> Schedule::runningWith(std::size_t job) const {
  // No real kernel is so short that more of them would fit beside one collective.
  constexpr std::size_t kFarthest = 1024;
  const Job& own = jobs_.at(job);
  const auto isComputing = [&](const Job& each) {
    return each.start != each.end && slots_[each.last.value_or(0)].computes;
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
void Schedule::finish() {
  if (!overlaps_ || linksFree_.empty()) {
    return;
  }
  std::vector<const Slot*> kernels;
  std::vector<Slot*> links;
  kernels.reserve(slots_.size());
  for (Slot& slot : slots_) {
    slot.computes ? kernels.push_back(&slot) : links.push_back(&slot);
  }
  std::ranges::sort(links, {}, [](const Slot* link) { return std::pair(link->start, link); });
  Count covered;
  for (Slot* link : links) {
    const Count from = min(max(link->start, covered), link->end);
    Count hidden = from - link->start;
    auto kernel = std::ranges::upper_bound(kernels, from, {}, &Slot::end);
    for (; kernel != kernels.end() && (*kernel)->start < link->end; ++kernel) {
      hidden += min((*kernel)->end, link->end) - max((*kernel)->start, from);
    }
    link->hidden = hidden * link->iterations;
    covered = max(covered, link->end);
  }
}

Timeline Schedule::timeline() const {
  Timeline timeline{.loops = loops_, .cycles = latest_.value()};
  std::erase_if(timeline.loops, [](const Timeline::Loop& loop) {
    return loop.count == 1 || loop.first == loop.end;
  });
  timeline.launches.reserve(slots_.size());
  for (std::size_t firstWait = 0; const Slot& slot : slots_) {
    Launch& launch = timeline.launches.emplace_back(*slot.launch);
    launch.start = slot.start.value();
    launch.runs = slot.runs().value();
    launch.hidden = slot.hidden.value();
    launch.sources.assign(slot.sources.layers.begin(), slot.sources.layers.end());
    std::ranges::for_each(launch.sources, [&](std::size_t& each) { each += slot.sources.shift; });
    launch.waitsFor.assign(waits_.data() + firstWait, waits_.data() + slot.endOfWaits);
    firstWait = slot.endOfWaits;
  }
  return timeline;
}

} // namespace vcost::model

#include "network/runner.hpp"

#include <cmath>

namespace vcost::model {
namespace {

/// Adds the jobs that the job `at` must wait for, and notes it as the last writer of its results.
void addWriters(const Tasks& tasks, const Task& task, std::size_t at,
                std::span<std::optional<std::size_t>> writers, std::vector<std::size_t>& after) {
  for (const TensorId id : task.reads) {
    if (const std::optional<std::size_t> writer = writers[tasks.rootOf(id)]) {
      after.push_back(*writer);
    }
  }
  // The parts of one tensor are written in turn.
  for (const TensorId id : task.writes) {
    if (const std::optional<std::size_t> writer = std::exchange(writers[tasks.rootOf(id)], at);
        writer && writer != at) {
      after.push_back(*writer);
    }
  }
}

/// Kernels differ in length, so the queue sometimes runs dry before the host is the slower of the
/// two.
Count waitFor(const HostPace& host, const Schedule::Iteration& device, const Target& target) {
  constexpr double kSharpness = 4;
  const double cycles = 1e-6 * target.clockHz();
  const double own = cycles * (host.least + (host.eachKernel * device.kernels.real()) +
                               (host.eachCollective * device.collectives.real()));
  if (own == 0) {
    return 0;
  }
  const double both = std::pow(
      std::pow(own, kSharpness) + std::pow(device.cycles.real(), kSharpness), 1 / kSharpness);
  return minusOrZero(Count::round(both), device.cycles);
}

} // namespace

std::vector<Launch> hostLaunches(const char* activity, Count cycles, std::size_t payer) {
  if (cycles == 0) {
    return {};
  }
  return {{.activity = activity,
           .stream = "host",
           .phases = {.sync = cycles.value()},
           .sources = {payer}}};
}

Runner::Runner(const Tasks& tasks, const Machine& machine, HostPace host, bool trains)
    : tasks_(&tasks), machine_(&machine), runtime_(&machine.habits()), host_(host), trains_(trains),
      schedule_(runtime_->overlapsCollectives || (trains && runtime_->overlapsReplicas),
                tasks.all().size()),
      writers_(tasks.graph().tensorCount()) {}

void Runner::add(const Task& task, std::span<const Launch> launches, std::size_t shift,
                 std::optional<Count> iterations) {
  const Sources sources{{task.sources.data(), task.sources.size()}, shift};
  const std::string_view stream = launches.empty() ? std::string_view() : launches.back().stream;
  const bool computes = stream == "compute";
  after_.clear();
  addWriters(*tasks_, task, jobs_, writers_, after_);
  if (lastComputed_ && task.operation->has("inOrder")) {
    after_.push_back(*lastComputed_);
  }
  lastComputed_ = computes ? jobs_ : lastComputed_;
  payer_ = launches.empty() ? payer_ : task.sources.front() + shift;
  if (trains_ && stream == "link:data") {
    launches = exchangeAmongReplicas(launches, sources);
  } else if (trains_ && !runtime_->overlapsCollectives) {
    if (const std::optional<std::size_t> before = std::exchange(lastInTurn_, jobs_)) {
      after_.push_back(*before);
    }
  }
  jobs_ = 1 + schedule_.add(launches, after_,
                            !computes && stream == "link:tensor" ? runtime_->pipelinedShare : 0,
                            sources);
  if (task.beginsLoop()) {
    ++depth_;
    schedule_.beginLoop(iterations.value_or(task.operation->integer("count", 1)));
  } else if (task.endsLoop()) {
    endLoop();
  }
}

/// It gives the launches of the task's job.
std::span<const Launch> Runner::exchangeAmongReplicas(std::span<const Launch> launches,
                                                      Sources sources) {
  if (!runtime_->overlapsReplicas) {
    addBarrier(launches, sources);
    return {};
  }
  const Count all = launches.back().cycles();
  const Count taken = Count::round(runtime_->contention * all.real());
  exchanged_ += depth_ == 0 ? 0 : all - taken;
  if (taken == 0) {
    return launches;
  }
  std::vector<Launch>& job = added_.emplace_back();
  job.reserve(1 + launches.size());
  job.push_back(
      {.activity = "contention", .phases = {.reduction = taken.value()}, .sources = {payer_}});
  job.insert(job.end(), launches.begin(), launches.end());
  return job;
}

/// An iteration exchanges the gradients of the one before, and the weights of the next, so one such
/// exchange has no iteration to run beside.
void Runner::endLoop() {
  const Count cycles = waitFor(host_, schedule_.iteration(), machine_->target());
  schedule_.addBarrier(added_.emplace_back(hostLaunches("layer", cycles, payer_)));
  schedule_.endLoop();
  if (--depth_ == 0 && exchanged_ != 0) {
    const Launch bucket{.activity = "first or last bucket",
                        .stream = "link:data",
                        .phases = {.reduction = std::exchange(exchanged_, 0).value()},
                        .sources = {payer_}};
    addBarrier(added_.emplace_back(1, bucket));
  }
}

void Runner::addBarrier(std::span<const Launch> launches, Sources sources) {
  if (!launches.empty()) {
    schedule_.addBarrier(launches, sources);
  }
}

const Schedule& Runner::finish() {
  schedule_.finish();
  return schedule_;
}

} // namespace vcost::model

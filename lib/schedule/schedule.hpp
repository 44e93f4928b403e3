#pragma once

// Puts launches on the streams of one device. It knows no machine and no operation.

#include "vcost/count.hpp"
#include "vcost/timeline.hpp"

#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace vcost::model {

/// Of all the runs, less what is hidden. Over a timeline, these add up to its cycles.
[[nodiscard]] planner::Phases exposedPhases(const planner::Phases& once, Count runs,
                                            Count hidden = 0);
[[nodiscard]] inline planner::Phases exposedPhases(const Launch& launch) {
  return exposedPhases(launch.phases, launch.runs, launch.hidden);
}

/// Has `part` run `times` over, once `whole` has ended.
void append(Timeline& whole, Timeline part, Count times);

/// The layers that a launch stands for, unless it names its own. `shift` is added to each.
struct Sources {
  std::span<const std::size_t> layers{};
  std::size_t shift = 0;
};

/// A job is launches that follow one another. Jobs are numbered as they are added, and each stream
/// takes them in that order. The schedule refers to their launches and sources.
class Schedule {
public:
  /// Unless it `overlaps`, a job waits for all earlier ones.
  Schedule(bool overlaps, std::size_t expectedJobs);

  /// The launches need the results of the jobs `after`. It gives the job's number. Its own results
  /// can be used while the `pipelined` share of its time is still to come.
  std::size_t add(std::span<const Launch> launches, std::span<const std::size_t> after,
                  double pipelined = 0, Sources sources = {});
  /// It waits for all that is before it, and all that follows waits for it. It is no job.
  void addBarrier(std::span<const Launch> launches, Sources sources = {});

  /// Nothing overlaps the ends of an iteration.
  void beginLoop(Count iterations);
  void endLoop();
  /// Of the innermost loop's iteration so far.
  struct Iteration {
    Count cycles;
    Count kernels;
    Count collectives;
  };
  [[nodiscard]] Iteration iteration() const;

  /// The first and the last of the job and those that compute while it runs.
  [[nodiscard]] std::pair<std::size_t, std::size_t> runningWith(std::size_t job) const;

  /// Works out what is hidden. It comes once, after the last job.
  void finish();

  /// The place of a launch. Its times are those of the first iteration of its loops.
  struct Slot {
    const Launch* launch;
    Sources sources;
    bool computes;
    Count start;
    Count end;
    Count iterations;
    /// Where the launches that it waits for end in the list of all such.
    std::size_t endOfWaits;
    Count hidden = 0;

    [[nodiscard]] Count runs() const { return iterations * launch->runs; }
    [[nodiscard]] std::size_t payer() const { return sources.layers.front() + sources.shift; }
  };
  [[nodiscard]] std::span<const Slot> slots() const { return slots_; }
  [[nodiscard]] Count cycles() const { return latest_; }
  /// The same, with copies of the launches.
  [[nodiscard]] Timeline timeline() const;

private:
  struct Job {
    Count start;
    Count end;
    /// The slot that ends it or, if it has none, that which it waited for.
    std::optional<std::size_t> last{};
  };
  struct OpenLoop {
    std::size_t index;
    Count start;
    Count outerIterations;
  };

  Job run(std::span<const Launch> launches, Sources sources, Job ready);
  /// When a stream other than "compute" is next free.
  Count& freeOn(std::string_view stream);

  bool overlaps_;
  std::vector<Slot> slots_;
  std::vector<std::size_t> waits_;
  std::vector<Job> jobs_;
  std::vector<Timeline::Loop> loops_;
  std::vector<OpenLoop> open_;
  std::vector<std::pair<std::string_view, Count>> linksFree_;
  Count computeFree_;
  /// The latest barrier, and the end of the latest launch.
  Count earliest_;
  Count latest_;
  Count iterations_ = 1;
};

} // namespace vcost::model

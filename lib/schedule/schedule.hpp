#pragma once

// Puts launches on the streams of one device. It knows no machine and no operation.

#include "vcost/count.hpp"
#include "vcost/timeline.hpp"

#include <optional>
#include <span>
#include <utility>

namespace vcost::model {

/// Of all the launch's runs, less what is hidden. Over a timeline, these add up to its cycles.
[[nodiscard]] planner::Phases exposedPhases(const Launch& launch);

/// Has `part` run `times` over, once `whole` has ended.
void append(Timeline& whole, Timeline part, Count times);

/// A job is launches that follow one another. Jobs are numbered as they are added, and each stream
/// takes them in that order.
class Schedule {
public:
  /// Unless it `overlaps`, a job waits for all earlier ones.
  Schedule(bool overlaps, std::size_t expectedJobs);

  /// It takes the launches, which need the results of the jobs `after`, and gives the job's number.
  /// Its own results can be used while the `pipelined` share of its time is still to come.
  std::size_t add(std::span<Launch> launches, std::span<const std::size_t> after,
                  double pipelined = 0);
  /// It waits for all that is before it, and all that follows waits for it. It is no job.
  void addBarrier(std::span<Launch> launches);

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

  [[nodiscard]] Timeline finish() &&;

private:
  struct Job {
    Count start;
    Count end;
    /// That which ends it or, if it has none, what it waited for.
    std::optional<std::size_t> launch{};
  };
  struct OpenLoop {
    std::size_t index;
    Count start;
    Count outerIterations;
  };
  /// Of a launch, in the first iteration of its loops.
  struct Interval {
    Count start;
    Count end;
    std::size_t launch;
  };

  Job run(std::span<Launch> launches, Job ready, std::vector<std::size_t> waitsFor);
  void hideOverlaps();

  bool overlaps_;
  Timeline timeline_;
  std::vector<Job> jobs_;
  std::vector<OpenLoop> open_;
  /// For each stream but "compute", when it is next free.
  std::vector<std::pair<std::string, Count>> linksFree_;
  Count computeFree_;
  /// The latest barrier, and the end of the latest launch.
  Count earliest_;
  Count latest_;
  Count iterations_ = 1;
  /// The launches of those other streams.
  std::vector<Interval> beside_;
};

} // namespace vcost::model

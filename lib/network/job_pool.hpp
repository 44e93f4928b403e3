#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace vcost::model {

/// As many as are `wanted`, or for zero one for each core; but no more than `ulimit -v` has room
/// for.
[[nodiscard]] std::size_t affordableThreads(std::size_t wanted);

/// Numbered jobs, which are begun in their order by the caller and by other threads. Jobs that have
/// not begun when it is destroyed are dropped.
class JobPool {
public:
  using Job = std::function<void(std::size_t job)>;
  using Progress = std::function<void(std::size_t done, std::size_t total)>;

  /// `makeWorker` gives each thread a Job of its own, which may keep what it learns. It is called
  /// here, first for the caller. `threads` is as in `affordableThreads`, and includes the caller.
  JobPool(std::size_t jobs, std::size_t threads, const std::function<Job()>& makeWorker);
  JobPool(const JobPool&) = delete;
  JobPool& operator=(const JobPool&) = delete;
  ~JobPool() = default;

  /// Works until this job is done, and throws what that threw. It calls `progress`, which may be
  /// empty, between jobs and on its own thread.
  void await(std::size_t job, const Progress& progress);

private:
  /// The jobs that a thread has taken and not yet begun. Neighbours are alike, so it takes several.
  struct Share {
    std::size_t next = 0;
    std::size_t end = 0;
  };
  struct Outcome {
    bool isDone = false;
    std::exception_ptr failure{};
  };

  /// False if no job is left to begin.
  bool runNext(const Job& worker, Share& share);

  std::mutex mutex_;
  std::condition_variable progressed_;
  std::vector<Outcome> outcomes_;
  std::size_t threads_;
  std::size_t taken_ = 0;
  std::size_t done_ = 0;
  std::size_t reported_ = 0;
  Job ownWorker_;
  Share ownShare_;
  /// Last, so that they end before the rest does.
  std::vector<std::jthread> helpers_;
};

} // namespace vcost::model

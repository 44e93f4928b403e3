#include "network/job_pool.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace vcost::model {

/// A thread reserves a stack and a heap of its own, which count against the limit though they are
/// barely used, and it may get the largest job.
std::size_t affordableThreads(std::size_t wanted) {
  constexpr rlim_t kBytesPerThread = rlim_t{400} << 20;
  const std::size_t most = wanted != 0 ? wanted : std::max(1U, std::thread::hardware_concurrency());
  rlimit limit{};
  const bool isLimited = ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return isLimited ? std::clamp<std::size_t>(limit.rlim_cur / kBytesPerThread, 1, most) : most;
}

JobPool::JobPool(std::size_t jobs, std::size_t threads, const std::function<Job()>& makeWorker)
    : outcomes_(jobs), threads_(std::min(affordableThreads(threads), jobs)),
      ownWorker_(makeWorker()) {
  try {
    while (helpers_.size() + 1 < threads_) {
      helpers_.emplace_back([this, worker = makeWorker()](const std::stop_token& stop) {
        for (Share share; !stop.stop_requested() && runNext(worker, share);) {
        }
      });
    }
  } catch (const std::system_error&) {
    return; // Fewer threads give the same results.
  }
}

bool JobPool::runNext(const Job& worker, Share& share) {
  constexpr std::size_t kLargestShare = 64;
  if (share.next == share.end) {
    const std::scoped_lock lock(mutex_);
    const std::size_t left = outcomes_.size() - taken_;
    if (left == 0) {
      return false;
    }
    // Shares shrink, so that the threads end together.
    share.next = taken_;
    share.end = taken_ += std::clamp<std::size_t>(left / (8 * threads_), 1, kLargestShare);
  }
  const std::size_t job = share.next++;
  std::exception_ptr failure;
  try {
    worker(job);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  outcomes_[job] = {true, std::move(failure)};
  ++done_;
  progressed_.notify_one();
  return true;
}

void JobPool::await(std::size_t job, const Progress& progress) {
  for (bool hasWork = true;;) {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [&] { return hasWork || done_ != reported_; });
    const Outcome outcome = outcomes_[job];
    const bool isNews = std::exchange(reported_, done_) != done_;
    lock.unlock();
    if (outcome.failure) {
      std::rethrow_exception(outcome.failure);
    }
    if (progress && isNews) {
      progress(reported_, outcomes_.size());
    }
    if (outcome.isDone) {
      return;
    }
    hasWork = runNext(ownWorker_, ownShare_);
  }
}

} // namespace vcost::model

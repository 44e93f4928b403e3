#include "machines/ipu/pricing/plans.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <future>
#include <mutex>
#include <thread>

namespace vcost::model {
namespace {

/// Equal for problems that have the same plan.
Shape planKey(const planner::Problem& problem, const CostOptions& options) {
  Shape key{static_cast<std::uint64_t>(problem.type),
            problem.partialsType ? 1 + static_cast<std::uint64_t>(*problem.partialsType) : 0,
            std::bit_cast<std::uint64_t>(problem.memoryProportion),
            options.useBounds ? 1U : 0U,
            problem.operation.index(),
            static_cast<std::uint64_t>(problem.passes.front())};
  if (const auto* matmul = std::get_if<planner::Matmul>(&problem.operation)) {
    key.insert(key.end(), {matmul->m, matmul->k, matmul->n, matmul->groups});
    return key;
  }
  const auto& conv = std::get<planner::Convolution>(problem.operation);
  key.insert(key.end(), {conv.batch, conv.groups, conv.inChannels, conv.outChannels});
  for (const Shape* list : {&conv.field, &conv.kernel, &conv.stride, &conv.paddingLower,
                            &conv.paddingUpper, &conv.dilation, &conv.inputDilation}) {
    key.push_back(list->size());
    key.insert(key.end(), list->begin(), list->end());
  }
  return key;
}

/// Calls `task` with each index below `count`, on the threads that the options allow.
void parallelFor(std::size_t count, const CostOptions& options,
                 const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  std::size_t done = 0;
  const auto drain = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        task(index);
        const std::scoped_lock lock(reporting);
        if (options.progress) {
          options.progress(++done, count);
        }
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  const std::size_t threads =
      options.threads != 0 ? options.threads : std::thread::hardware_concurrency();
  std::vector<std::future<void>> workers;
  while (workers.size() + 1 < std::min(threads, count)) {
    workers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

} // namespace

void Plans::prepare(const std::vector<planner::Problem>& problems, const CostOptions& options) {
  // They are kept only when all are planned, as the caller's `progress` may throw.
  std::map<Shape, Entry> fresh;
  std::vector<Entry*> pending;
  for (const planner::Problem& problem : problems) {
    if (Shape key = planKey(problem, options); !entries_.contains(key) && !fresh.contains(key)) {
      pending.push_back(&fresh.emplace(std::move(key), Entry{{problem}}).first->second);
    }
  }
  parallelFor(pending.size(), options, [&](std::size_t index) {
    Entry& entry = *pending[index];
    try {
      entry.plan = planner_.plan(entry.plan.problem, {.useBounds = options.useBounds});
    } catch (const Error& error) {
      entry.failure = error;
    }
  });
  entries_.merge(fresh);
}

const planner::Plan& Plans::of(const planner::Problem& problem, const CostOptions& options) const {
  const Entry& entry = entries_.at(planKey(problem, options));
  if (entry.failure) {
    throw Error(*entry.failure);
  }
  return entry.plan;
}

Count Plans::tempBytesOf(const planner::Problem& problem, const CostOptions& options) const {
  const std::vector<planner::PassPlan>& passes = entries_.at(planKey(problem, options)).plan.passes;
  return passes.empty() ? 0 : Count(passes.front().tempBytesPerTile) * passes.front().tiles;
}

} // namespace vcost::model

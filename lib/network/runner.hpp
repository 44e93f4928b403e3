#pragma once

#include "machines/machine.hpp"
#include "schedule/schedule.hpp"

#include <list>

namespace vcost::model {

/// The host's microseconds for each iteration of a loop. The device works meanwhile, so only the
/// longer of the two shows.
struct HostPace {
  double least = 0;
  double eachKernel = 0;
  double eachCollective = 0;
};

/// One, unless it would take no time.
[[nodiscard]] std::vector<Launch> hostLaunches(const char* activity, Count cycles,
                                               std::size_t payer);

/// Hands tasks to a schedule, with what each waits for, as the machine's runtime would run them.
/// It refers to the launches that it is given.
class Runner {
public:
  Runner(const Tasks& tasks, const Machine& machine, HostPace host, bool trains);

  /// `shift` is added to its sources. A loop runs `iterations` times, if that is given.
  void add(const Task& task, std::span<const Launch> launches, std::size_t shift,
           std::optional<Count> iterations);
  void addBarrier(std::span<const Launch> launches, Sources sources = {});
  /// It has a job for each task that has been added.
  [[nodiscard]] const Schedule& finish();

private:
  [[nodiscard]] std::span<const Launch> exchangeAmongReplicas(std::span<const Launch> launches,
                                                              Sources sources);
  void endLoop();

  const Tasks* tasks_;
  const Machine* machine_;
  const Runtime* runtime_;
  HostPace host_;
  bool trains_;
  Schedule schedule_;
  /// The launches that the runtime adds to those of the tasks.
  std::list<std::vector<Launch>> added_;
  /// By tensor, the job that last wrote it.
  std::vector<std::optional<std::size_t>> writers_;
  std::vector<std::size_t> after_;
  std::optional<std::size_t> lastComputed_;
  /// The last job that was no exchange among replicas.
  std::optional<std::size_t> lastInTurn_;
  std::size_t jobs_ = 0;
  std::size_t payer_ = 0;
  std::size_t depth_ = 0;
  /// What the replicas exchange in an iteration of the outermost loop.
  Count exchanged_;
};

} // namespace vcost::model

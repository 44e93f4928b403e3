#pragma once

#include "network/compiled.hpp"
#include "work/memory.hpp"

#include <map>

namespace vcost::model {

/// Launches that wait for all tasks before `task`, and for which all others wait.
struct Barrier {
  std::size_t task;
  std::vector<Launch> launches;
};

/// A compiled network with the price of each task. A task that cannot run leaves its layers
/// unmodelled.
class Priced {
public:
  /// It fills in the layers, but for their time, and refers to `compiled` for as long as it lives.
  Priced(Compiled& compiled, const Setting& setting);

  [[nodiscard]] Compiled& compiled() const { return *compiled_; }

  /// `barriers` are in order. Unless it `isLast`, it can be asked again.
  [[nodiscard]] Timeline schedule(std::vector<Barrier> barriers, bool isLast);
  /// As last scheduled.
  [[nodiscard]] MemoryUse memoryUse(Count capacity, Count inFlight) const;

  struct Totals {
    /// The warnings of tasks, each with the layers that raised it.
    std::map<std::string, std::vector<std::size_t>> raised{};
    /// As in a Price.
    double macs = 0;
    double secondsAtPeak = 0;
    Count elementwiseFlops = 0;
    Count collectiveBytes = 0;
    Count trafficBytes = 0;
    Count residentBytes = 0;
    std::string oversizedLayer{};
  };
  [[nodiscard]] const Totals& totals() const { return totals_; }

private:
  void price(std::size_t at, std::vector<Price>& bills);
  void giveUp(const Task& task, const std::string& why);
  void charge(std::size_t source, Price&& bill);

  Compiled* compiled_;
  const Setting* setting_;
  /// For each task.
  std::vector<std::vector<Launch>> launches_;
  std::vector<Occupancy> occupancies_;
  Totals totals_;
};

} // namespace vcost::model

#pragma once

#include "network/compiled.hpp"
#include "network/runner.hpp"
#include "work/memory.hpp"

#include <map>

namespace vcost::model {

/// Consecutive tasks, as a device runs them.
struct Span {
  std::size_t first = 0;
  std::size_t end = 0;
  /// If the tasks are a loop of which only so many iterations are meant.
  std::optional<Count> iterations{};
  /// From their layers to those of the report.
  std::size_t shift = 0;
  /// These wait for all earlier launches, and all later ones wait for them.
  std::vector<Launch> barrier{};
};

struct Itinerary {
  std::vector<Span> spans;
  HostPace host{};
  /// Whether it leaves out the exchanges that a step of training has once.
  bool isPlainMicroBatch = false;
};

/// A compiled network with the price of each task. A task that cannot run leaves its layers
/// unmodelled.
class Priced {
public:
  /// It fills in the layers, but for their time, and refers to `compiled` for as long as it lives.
  Priced(Compiled& compiled, const Setting& setting);

  [[nodiscard]] Compiled& compiled() const { return *compiled_; }

  [[nodiscard]] Itinerary whole() const { return {{{0, launches_.size()}}}; }
  /// Unless it `isLast`, it can be asked again.
  [[nodiscard]] Timeline schedule(Itinerary itinerary, bool isLast);
  /// Of all the runs of a task, until the last schedule.
  [[nodiscard]] Count cyclesOf(std::size_t task) const;
  [[nodiscard]] double secondsAtPeakOf(std::size_t task) const { return secondsAtPeak_[task]; }
  /// As last scheduled whole.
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
  [[nodiscard]] std::vector<Launch> launchesOf(std::size_t at, const Itinerary& itinerary,
                                               const Span& span, bool isLast);
  void price(std::size_t at, std::vector<Price>& bills);
  void giveUp(const Task& task, const std::string& why);
  void charge(std::size_t source, Price&& bill);

  Compiled* compiled_;
  const Setting* setting_;
  /// For each task.
  std::vector<std::vector<Launch>> launches_;
  std::vector<Occupancy> occupancies_;
  std::vector<double> secondsAtPeak_;
  Totals totals_;
};

} // namespace vcost::model

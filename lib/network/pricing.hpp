#pragma once

#include "network/compiled.hpp"
#include "network/layers.hpp"
#include "network/runner.hpp"
#include "work/memory.hpp"

#include <list>

namespace vcost::model {

/// Consecutive tasks, as a device runs them.
struct Span {
  std::size_t first = 0;
  std::size_t end = 0;
  /// If the tasks are a loop of which only so many iterations are meant.
  std::optional<Count> iterations{};
  /// From their layers to those of the report.
  std::size_t shift = 0;
  /// These follow the tasks. They wait for all earlier launches, and all later ones wait for them.
  std::span<const Launch> barrier{};
  std::size_t payerOfBarrier = 0;
};

struct Itinerary {
  std::vector<Span> spans;
  HostPace host{};
  /// Whether it leaves out the exchanges that a step of training has once.
  bool isPlainMicroBatch = false;
  /// What the schedule is wanted for, beside its times. The second needs each task once, in order.
  bool keepsLaunches = false;
  bool measuresMemory = false;
};

struct Scheduled {
  /// It has only its cycles, unless the launches are kept.
  Timeline timeline;
  std::vector<Occupancy> occupancies{};
};

/// A compiled network with the price of each task. A task that cannot run leaves its layers
/// unmodelled.
class Priced {
public:
  /// It describes the layers of `compiled`, and refers to that and to the setting.
  Priced(Compiled& compiled, const Setting& setting, CacheCopies copies = {});
  /// As `base`, but the tensors of the `changed` layers have other extents by now. It refers to
  /// `base`, which must be complete, and its machine must price tasks alone.
  Priced(const Priced& base, std::span<const std::size_t> changed);
  Priced(const Priced&) = delete;
  Priced& operator=(const Priced&) = delete;
  ~Priced() = default;

  [[nodiscard]] const Compiled& compiled() const { return *compiled_; }
  /// For each layer, without any time. Their plans refer to this, and to the compiled layers.
  [[nodiscard]] const std::vector<Charge>& charges() const { return charges_; }
  /// Whether every task has a price.
  [[nodiscard]] bool isComplete() const { return failures_.empty(); }

  /// All the tasks, in order. It measures memory.
  [[nodiscard]] Itinerary whole() const {
    return {.spans = {{0, tasks_.size()}}, .measuresMemory = true};
  }
  /// Unless `charges` is empty, it adds the time and the fidelity of each launch to its payer's.
  [[nodiscard]] Scheduled schedule(const Itinerary& itinerary, std::span<Charge> charges) const;
  /// Of all the runs of a task.
  [[nodiscard]] Count cyclesOf(std::size_t task) const;
  [[nodiscard]] double secondsAtPeakOf(std::size_t task) const {
    return tasks_[task].secondsAtPeak;
  }

  /// As in a Price.
  struct Totals {
    double macs = 0;
    double secondsAtPeak = 0;
    Count elementwiseFlops = 0;
    Count collectiveBytes = 0;
    Count trafficBytes = 0;
    Count residentBytes = 0;
  };
  [[nodiscard]] const Totals& totals() const { return totals_; }
  /// The name of the first layer for which no plan fits a tile; empty if there is none.
  [[nodiscard]] const std::string& oversizedLayer() const { return oversizedLayer_; }

  /// A warning, and the layer that raised it.
  using Raised = std::pair<std::string_view, std::size_t>;
  void appendWarnings(std::vector<Raised>& all) const;

private:
  /// Of all its runs, but for the launches.
  struct TaskPrice {
    /// Where its launches lie among those of its payer's bill.
    std::size_t firstLaunch = 0;
    std::size_t endLaunch = 0;
    Count temporaries = 0;
    Count collectiveBytes = 0;
    double secondsAtPeak = 0;
  };
  struct Failure {
    std::size_t payer;
    std::string why;
    std::string warning{};
  };

  /// Prices the tasks whose payers have a bill in `fresh`.
  void priceAll(std::span<Price* const> fresh, const LayerBytes& bytes);
  void price(std::size_t at, Price& bill);
  void giveUp(const Task& task, Failure failure);
  void addUp();
  [[nodiscard]] std::span<const Launch> launchesOf(std::size_t task) const;

  const Compiled* compiled_;
  const Setting* setting_;
  /// One that has a base uses that of the base.
  std::optional<LayerBytes> bytes_;
  std::vector<Charge> charges_;
  std::vector<TaskPrice> tasks_;
  /// For each layer, what its tasks take. It is one of `ownBills_`, or the base's.
  std::vector<Price*> bills_;
  std::vector<Price> ownBills_;
  std::list<Failure> failures_;
  Totals totals_;
  std::string oversizedLayer_;
};

} // namespace vcost::model

#pragma once

#include "vcost/count.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

class Target;

/// The unit of a vertex's cycles, which is usually also what executes it.
enum class RunsOn : std::uint8_t {
  Tile,   ///< Clock cycles of an IPU tile.
  Worker, ///< Issue slots of one worker thread, each `workerContexts` tile cycles long.
  Device, ///< Clock cycles of the whole device.
};

/// The threads of an IPU tile that a vertex keeps busy, where `RunsOn` alone would say otherwise.
enum class Occupies : std::uint8_t {
  WhatItRunsOn, ///< One worker if its cycles are a worker's, and else the whole tile.
  OneWorker,    ///< Other vertices can run beside it.
  WholeTile,    ///< All the workers, or the supervisor.
};

/// How far a figure can be trusted, best first.
enum class Fidelity : std::uint8_t {
  Measured,    ///< Read from a table of hardware measurements.
  Detailed,    ///< Counted from the kernel's instructions.
  Fitted,      ///< Fitted to measurements.
  Rough,       ///< The right order of magnitude and growth.
  Placeholder, ///< A constant that stands in for a missing model.
};

[[nodiscard]] std::string_view spelling(RunsOn runsOn);
[[nodiscard]] std::string_view spelling(Fidelity fidelity);

/// What an estimator returns. One that counts no flops may return a bare integer instead.
struct Estimate {
  Count cycles = 0;
  Count flops = 0;
  std::optional<RunsOn> runsOn = std::nullopt;     ///< The family's, unless set.
  std::optional<Fidelity> fidelity = std::nullopt; ///< The family's, unless set.
  /// Whether the estimator has a warning for this query. If it is unset, an override inherits the
  /// doubt of the estimator that it called. A placeholder, or a fidelity worse than the family's,
  /// is doubtful anyway.
  std::optional<bool> doubtful = std::nullopt;
};

/// The cycles with which a column call marks a candidate that the machine cannot run: 2^62 - 1.
/// Unlike the largest number, it stays huge if an overhead is added, even in signed arithmetic.
inline constexpr std::uint64_t kInfeasible = ~std::uint64_t{0} >> 2;

/// What a query returns.
struct Result {
  std::uint64_t cycles = 0; ///< In the unit that `runsOn` names.
  std::uint64_t flops = 0;
  RunsOn runsOn = RunsOn::Tile;
  Fidelity fidelity = Fidelity::Rough;
  /// Whether it is less trustworthy than usual. Ask again with an Explanation for the warnings.
  bool doubtful = false;
  Occupies occupies = Occupies::WhatItRunsOn;

  /// Whether it leaves the other workers of its tile free.
  [[nodiscard]] bool needsOneWorker() const {
    return occupies == Occupies::WhatItRunsOn ? runsOn == RunsOn::Worker
                                              : occupies == Occupies::OneWorker;
  }
  /// The duration in cycles of the target's clock.
  [[nodiscard]] double clockCycles(const Target& target) const;
  [[nodiscard]] double seconds(const Target& target) const;

  friend bool operator==(const Result&, const Result&) = default;
};

/// How the cycles of a kernel divide, for the phases of a network's report. What remains is
/// compute.
struct Parts {
  std::optional<Count> launch{}; ///< By default, the target's `launchNanoseconds`.
  /// Waiting for memory beyond the compute; by default, what the roofline gives.
  std::optional<Count> memory{};
};

/// A number of the target that an estimate rests on, and that `vcost calibrate` can fit to
/// measurements. Those whose keys differ only in the last word are a set, and are fitted together.
struct Tunable {
  std::string key; ///< Such as "calibration.matmul16.rate".
  double value = 0;
  double typical = 0; ///< The value to start from when nothing is known of the machine.
  double least = 0;   ///< Above zero.
  double most = 0;
  double spread = 0;          ///< How much machines differ in it, as a natural logarithm.
  std::string borrowedFrom{}; ///< The machine whose value stands in, if this one has none.
};

/// The reasons behind a result. It is filled only for a query that passes one in.
struct Explanation {
  struct Part {
    std::string name;
    double amount = 0;
    std::string unit;
  };
  struct Choice {
    std::string name;
    double value = 0;
  };

  /// The value of one of `choices`, if it is there.
  [[nodiscard]] std::optional<double> choice(std::string_view name) const;

  std::vector<Part> breakdown;
  std::vector<std::string> notes;
  /// Why the result is doubtful.
  std::vector<std::string> warnings;
  /// The defaults that stood in for fields and layouts, as "name=value".
  std::vector<std::string> defaults;
  /// The numbers that it rests on. A timing of this query calibrates the set of the first one.
  std::vector<Tunable> tunables{};
  /// The caller sets this if it wants only `warnings`, so that an estimator may skip the rest.
  bool onlyWarns = false;
  /// How the kernel is taken to run, such as its "tileM" and its "waves".
  std::vector<Choice> choices{};
};

} // namespace vcost

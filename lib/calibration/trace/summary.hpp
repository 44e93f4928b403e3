#pragma once

#include "vcost/value.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace vcost::calibration::trace {

/// The runs of one query.
struct TracedKernel {
  std::string vertex;
  Fields fields;
  std::string operatorName; ///< Of the first run, as are the next two.
  std::string kernelName;
  std::size_t line = 0;
  bool calibrates = true;
  std::size_t runs = 0;
  double totalSeconds = 0;
  double medianSeconds = 0;
  double estimatedSeconds = 0;

  [[nodiscard]] double slowdown() const { return medianSeconds / estimatedSeconds; }
};

/// The runs of one operator that give no measurement, for one reason.
struct Uncovered {
  std::string name; ///< The kernel's, if it has no operator.
  std::string reason;
  std::size_t runs = 0;
  double seconds = 0;
};

/// Where the time of a trace's kernels went.
struct Summary {
  std::string file{};
  std::string device{}; ///< As the trace names it.
  std::string target{};
  double kernelSeconds = 0;
  double coveredSeconds = 0;
  std::vector<TracedKernel> kernels{}; ///< The slowest against its estimate first.
  std::vector<Uncovered> uncovered{};  ///< The longest first.
};

} // namespace vcost::calibration::trace

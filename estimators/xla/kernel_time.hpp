#pragma once

#include "vcost/estimate.hpp"
#include "vcost/target.hpp"

#include <limits>

namespace vcost::xla {

/// The default is a kernel large enough that its shape limits nothing.
struct LaunchShape {
  double blocks = std::numeric_limits<double>::infinity();
  double threadsPerBlock = std::numeric_limits<double>::infinity();
};

/// How XLA launches a loop over `elements` results of `bits` each.
[[nodiscard]] LaunchShape loopShape(const GpuTarget& gpu, Count elements, Count bits);

struct OperandRead {
  Count bytes;
  Count accessedBytes; ///< More than `bytes` if it is read repeatedly.
  /// Zero if neighbouring threads read neighbouring elements, and otherwise the size of one.
  Count scatteredElementBytes = 0;
};

/// XLA's model of one kernel: computation overlaps most of the memory traffic, or the reverse.
class KernelTime {
public:
  /// Throws WrongTarget unless `target` is a GPU.
  KernelTime(const Target& target, LaunchShape shape)
      : gpu_(&target.gpu()), gigahertz_(target.clockHz() / 1e9), shape_(shape) {}

  /// `work` is in XLA's flops: an op counts as its figure in the op table.
  void compute(double work);
  void read(const OperandRead& operand);
  void write(Count bytes);

  /// Leaves out the launch. The terms go to `explanation`, unless it is null.
  [[nodiscard]] Count cycles(Explanation* explanation) const;

private:
  [[nodiscard]] double executionNs() const;
  [[gnu::cold, gnu::noinline]] void explain(Explanation& explanation) const;

  const GpuTarget* gpu_;
  double gigahertz_;
  LaunchShape shape_;
  double computeNs_ = 0;
  double readNs_ = 0;
  double writeNs_ = 0;
};

} // namespace vcost::xla

#include "xla/kernel_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vcost::xla {
namespace {

constexpr std::uint64_t kMostUnrolled = 4;
constexpr Count kWarpsPerLoopBlock = 4;
/// How much faster than memory the second-level cache is, and the first than the second.
constexpr double kL2Speedup = 2.5;
constexpr double kL1Speedup = 8;
/// The share of the shorter of compute and memory time that the longer hides.
constexpr double kOverlap = 0.95;

/// XLA holds each term in quarters of a nanosecond, which shows in the smallest kernels.
double toQuarters(double nanoseconds) { return std::round(4 * nanoseconds) / 4; }

} // namespace

LaunchShape loopShape(const GpuTarget& gpu, Count elements, Count bits) {
  const bool fillsDevice = elements >= gpu.sms * gpu.threadsPerSm;
  // A thread writes whole bytes.
  const Count perThread =
      max(fillsDevice ? std::gcd(elements.value(), kMostUnrolled) : 1, 8 / bits);
  const Count threads = max(1, ceilDiv(elements, perThread));
  const Count threadsPerBlock = min(threads, kWarpsPerLoopBlock * gpu.warpSize);
  return {.blocks = ceilDiv(threads, threadsPerBlock).real(),
          .threadsPerBlock = threadsPerBlock.real()};
}

void KernelTime::compute(double work) {
  const double busyFpus = std::min(shape_.threadsPerBlock, gpu_->fpusPerSm.real()) *
                          std::min(shape_.blocks, gpu_->sms.real());
  const double perNs = 2 * gigahertz_ * busyFpus;
  // XLA keeps the whole part, which on a very slow clock would be nothing.
  computeNs_ += toQuarters(work / (perNs < 1 ? perNs : std::trunc(perNs)));
}

void KernelTime::read(const OperandRead& operand) {
  const double memoryRate = gpu_->memoryBytesPerSecond.real() / 1e9;
  const double blocksRate = shape_.blocks * gigahertz_ * gpu_->bytesPerBlockCycle.real();
  // A scattered read uses one element of each transfer.
  const Count useful = operand.scatteredElementBytes == 0
                           ? gpu_->dramTransferBytes
                           : min(operand.scatteredElementBytes, gpu_->dramTransferBytes);
  const double firstRate = memoryRate * useful.real() / gpu_->dramTransferBytes.real();

  const Count first = min(operand.bytes, operand.accessedBytes);
  double repeatRate = firstRate;
  if (first < gpu_->l2Bytes) {
    repeatRate =
        memoryRate * kL2Speedup * (first < gpu_->l1BytesPerSm * gpu_->sms ? kL1Speedup : 1);
  }
  readNs_ += toQuarters(first.real() / std::min(firstRate, blocksRate)) +
             toQuarters((operand.accessedBytes - first).real() / std::min(repeatRate, blocksRate));
}

void KernelTime::write(Count bytes) {
  writeNs_ += toQuarters(1e9 * bytes.real() / gpu_->memoryBytesPerSecond.real());
}

Count KernelTime::cycles(Explanation* explanation) const {
  if (explanation != nullptr) {
    explain(*explanation);
  }
  // Even a kernel whose terms all round to nothing is not free.
  return max(1, Count::round(executionNs() * gigahertz_));
}

double KernelTime::executionNs() const {
  const double memoryNs = readNs_ + writeNs_;
  return computeNs_ + memoryNs - toQuarters(kOverlap * std::min(computeNs_, memoryNs));
}

void KernelTime::explain(Explanation& explanation) const {
  const double launchNs = gpu_->launchNanoseconds.real();
  const auto addPart = [&](const char* name, double nanoseconds) {
    explanation.breakdown.push_back({name, nanoseconds / 1e9, "s"});
  };
  addPart("compute", computeNs_);
  addPart("read", readNs_);
  addPart("write", writeNs_);
  addPart("launch", launchNs);
  addPart("with launch", executionNs() + launchNs);
  if (std::isfinite(shape_.blocks)) {
    explanation.notes.push_back(
        fmt::format("launched as {:.0f} x {:.0f} threads", shape_.blocks, shape_.threadsPerBlock));
  }
  explanation.notes.push_back(
      fmt::format("limited by {}{}", computeNs_ > readNs_ + writeNs_ ? "compute" : "memory",
                  launchNs > executionNs() ? ", but the launch takes longer still" : ""));
}

} // namespace vcost::xla

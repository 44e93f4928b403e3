#include "core/builtin_kinds.hpp"
#include "core/target_keys.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace vcost {
namespace {

using enum TargetKey::Domain;

constexpr auto kGpuKeys = std::to_array<BuiltinKey<GpuTarget>>({
    {"sms", "Streaming multiprocessors, or compute units", Whole, 1, 1 << 20, kRequired,
     &GpuTarget::sms},
    {"fpusPerSm", "32-bit floating-point units of each", Whole, 1, 1 << 16, kRequired,
     &GpuTarget::fpusPerSm},
    {"threadsPerSm", "Most threads resident on each", Whole, 1, 1 << 20, 2048,
     &GpuTarget::threadsPerSm},
    {"warpSize", "Threads that run in step", Whole, 1, 1024, 32, &GpuTarget::warpSize},
    {"memoryBytes", "Device memory; 0 if unknown", Whole, 0, 1e15, 0, &GpuTarget::memoryBytes},
    {"memoryBytesPerSecond", "Its bandwidth", Whole, 1e8, 1e15, kRequired,
     &GpuTarget::memoryBytesPerSecond},
    {"l2Bytes", "Second-level cache", Whole, 1024, 1e12, kRequired, &GpuTarget::l2Bytes},
    {"l1BytesPerSm", "First-level cache that a kernel can count on", Whole, 1, 1e9, 2048,
     &GpuTarget::l1BytesPerSm},
    {"dramTransferBytes", "One transfer from memory to the cache", Whole, 1, 4096, 64,
     &GpuTarget::dramTransferBytes},
    {"bytesPerBlockCycle", "What one block of threads can read in a cycle", Whole, 1, 4096, 32,
     &GpuTarget::bytesPerBlockCycle},
    {"launchNanoseconds", "Launching a kernel", Whole, 0, 1e9, 1000, &GpuTarget::launchNanoseconds},
    {kMatrixRateGroup, "Peak of the matrix units for a type of input", Real, 1e8, 1e19},
});

/// The f64 units of one SM, from the makers' tables of instruction throughput.
constexpr auto kF64UnitsPerSm = std::to_array<std::pair<std::string_view, unsigned>>({
    {"sm_60", 32},
    {"sm_61", 4},
    {"sm_70", 32},
    {"sm_75", 2},
    {"sm_80", 32},
    {"sm_86", 2},
    {"sm_87", 2},
    {"sm_89", 2},
    {"sm_90", 64},
    {"sm_100", 64},
    {"sm_103", 2},
    {"sm_120", 2},
    {"gfx908", 32},
    {"gfx90a", 64},
    {"gfx942", 64},
    {"gfx950", 64},
});

Settings deriveForGpu(const Target& target) {
  const GpuTarget& gpu = target.gpu();
  Settings derived{
      {"cores", fmt::format("{} SMs", gpu.sms.value())},
      {"runtime", "compiled"},
      {"vectorFlopsPerSecond", 2 * (gpu.sms * gpu.fpusPerSm).real() * target.clockHz()}};
  if (const std::optional<double> rate = gpu.matrixRate("f32"); rate && takesF32AsTf32(target)) {
    derived.emplace_back(keyFor(kMatrixRateGroup, Element::Tf32), *rate);
  }
  for (const auto& [architecture, units] : kF64UnitsPerSm) {
    if (architecture == target.architecture()) {
      derived.emplace_back("f64FlopsPerSecond",
                           2 * (gpu.sms * min(units, gpu.fpusPerSm)).real() * target.clockHz());
    }
  }
  return derived;
}

} // namespace

MachineKind gpuKind() {
  std::vector<TargetKey> keys = declarationsOf(kGpuKeys);
  keys.insert(
      keys.begin(),
      TargetKey(Text, "card", "The product, where profiles tell apart those of one architecture")
          .optional());
  keys.push_back(TargetKey(Real, "f64FlopsPerSecond",
                           "Peak of the FPUs in f64; by default, that of the architecture")
                     .between(1e6, 1e19)
                     .optional());
  keys.push_back(
      TargetKey(
          Real, "sustainedShare",
          "Of its matrix kernels' speed, what it keeps through a whole network; 1 if left out")
          .between(0.05, 1)
          .optional());
  keys.push_back(
      TargetKey(Whole, "sharedBytesPerSm",
                "Shared memory for the tiles on each; by default, that of the architecture")
          .between(1024, 1e9)
          .optional());
  keys.push_back(TargetKey(Whole, "registerBytesPerSm",
                           "Registers of each; by default, those of the architecture")
                     .between(65536, 1e9)
                     .optional());
  keys = withLinkKeys(std::move(keys));
  keys.push_back(TargetKey(Text, "linkTopology",
                           "A switch, the default, or a mesh with its own lanes for each pair")
                     .among({"switch", "mesh"})
                     .optional());
  keys.emplace_back(Any, "calibration.", "A figure that was fitted to this card's kernels");
  return {std::string(kGpuKind), std::move(keys), deriveForGpu};
}

GpuTarget gpuOf(const Target& target) {
  auto gpu = membersOf(kGpuKeys, target);
  for (const Setting& setting : target.settings()) {
    if (setting.key.starts_with(kMatrixRateGroup)) {
      gpu.matrixFlopsPerSecond.push_back(
          {setting.key.substr(kMatrixRateGroup.size()), setting.number});
    }
  }
  return gpu;
}

bool takesF32AsTf32(const Target& target) {
  return target.kind() == kGpuKind && target.architecture().starts_with("sm_");
}

std::optional<double> GpuTarget::matrixRate(std::string_view type) const {
  // The formats of one width (f8e4m3fn, f8e5m2) share a rate.
  const std::string_view width = type.substr(0, type.find('e'));
  for (const MatrixRate& rate : matrixFlopsPerSecond) {
    if (rate.type == width) {
      return rate.flopsPerSecond;
    }
  }
  return std::nullopt;
}

} // namespace vcost

#include "gpu/sm.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace vcost::gpu {
namespace {

/// In KiB. Shared memory is the most that one block may ask for.
struct SmSizes {
  std::string_view architecture;
  double shared = 64;
  double registers = 256;
  double tensorMemory = 0;
};

constexpr auto kSmSizes = std::to_array<SmSizes>({
    {"sm_60", 48},
    {"sm_61", 48},
    {"sm_70", 96},
    {"sm_75", 64},
    {"sm_80", 163},
    {"sm_86", 99},
    {"sm_87", 163},
    {"sm_89", 99},
    {"sm_90", 227},
    {"sm_100", 227, 256, 256},
    {"sm_103", 227, 256, 256},
    {"sm_120", 99},
    {"sm_121", 99},
    {"gfx90a", 64, 512},
    {"gfx942", 64, 512},
    {"gfx950", 160, 512},
});

} // namespace

Sm::Sm(const Target& target) {
  constexpr double kKib = 1024;
  constexpr unsigned kWarpsOfBlock = 4;
  const auto* const known =
      std::ranges::find(kSmSizes, target.architecture(), &SmSizes::architecture);
  const SmSizes sizes = known != kSmSizes.end() ? *known : SmSizes{};
  sharedBytes = target.number("sharedBytesPerSm").value_or(sizes.shared * kKib);
  registerBytes = target.number("registerBytesPerSm").value_or(sizes.registers * kKib);
  tensorMemoryBytes = sizes.tensorMemory * kKib;
  mostBlocks = max(1, target.gpu().threadsPerSm / (kWarpsOfBlock * target.gpu().warpSize)).real();
}

} // namespace vcost::gpu

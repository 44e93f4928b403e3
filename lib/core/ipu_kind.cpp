#include "core/builtin_kinds.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace vcost {
namespace {

using enum TargetKey::Domain;

constexpr auto kIpuKeys = std::to_array<BuiltinKey<IpuTarget>>({
    {"tiles", "Tiles on the chip", Whole, 1, 1 << 20, kRequired, &IpuTarget::tiles},
    {"bytesPerTile", "Memory of a tile", Whole, 1024, 0x1p32, kRequired, &IpuTarget::bytesPerTile},
    {"workerContexts", "Worker threads of a tile", Whole, 1, 64, kRequired,
     &IpuTarget::workerContexts},
    {"dataPathWidth", "Bits that one instruction loads or stores", PowerOfTwo, 64, 4096, kRequired,
     &IpuTarget::dataPathWidth},
    {"vectorWidth.", "Elements of a type in one vector; by default, what fills the data path",
     Whole, 1, 4096},
    {"atomicStoreGranularity", "Bytes in the smallest store that needs no read", PowerOfTwo, 1, 64,
     4, &IpuTarget::atomicStoreGranularity},
    {"rptCountMax", "Most passes of a hardware loop", Whole, 1, 0x1p32, 65535,
     &IpuTarget::rptCountMax},
    {"convUnitsHalfHalf", "Conv units of a tile for half inputs and half partials", Whole, 0, 1024,
     kRequired, &IpuTarget::convUnitsHalfHalf},
    {"convUnitsHalfFloat", "The same for half inputs and float partials", Whole, 0, 1024, kRequired,
     &IpuTarget::convUnitsHalfFloat},
    {"convUnitsFloatFloat", "The same for float inputs and float partials", Whole, 0, 1024,
     kRequired, &IpuTarget::convUnitsFloatFloat},
    {"convUnitsQuarterHalf", "The same for quarter inputs and half partials", Whole, 0, 1024, 0,
     &IpuTarget::convUnitsQuarterHalf},
    {"convUnitMaxPipelineDepth", "Stages in a conv unit", Whole, 1, 64, 4,
     &IpuTarget::convUnitMaxPipelineDepth},
    {"convUnitCoeffLoadBytesPerCycle", "Weights loaded in a cycle, with 128-bit loads", PowerOfTwo,
     2, 4096, 16, &IpuTarget::convUnitCoeffLoadBytesPerCycle},
    {"exchangeBytesPerCycle", "What a tile sends or receives in a cycle", Whole, 1, 4096, 4,
     &IpuTarget::exchangeBytesPerCycle},
    {"tilesPerSharedExchangeBus", "Neighbours that can hear one broadcast at their joint rate",
     Whole, 1, 64, 2, &IpuTarget::tilesPerSharedExchangeBus},
    {"linkBytesPerSecond", "What it can send to a neighbouring IPU", Real, 1e6, 1e18, 29e9},
    {"memcpyBytesPerCycle", "Rate of a copy within a tile", Whole, 1, 4096, 8,
     &IpuTarget::memcpyBytesPerCycle},
    {"syncCycles", "A barrier between all tiles", Whole, 0, 1e6, 90, &IpuTarget::syncCycles},
    {"exchangeSetupCycles", "The rest of the fixed cost of an exchange and the step it feeds",
     Whole, 0, 1e6, 470, &IpuTarget::exchangeSetupCycles},
    {"launchCycles", "Starting a compute set or a copy", Whole, 0, 1e6, 33,
     &IpuTarget::launchCycles},
    {"gatherCyclesPerByte", "A copy of short runs within a tile", Real, 0, 1000, 0.25},
    {"transposeCyclesPerByte", "A transposition within a tile", Real, 0, 1000, 0.5},
    {"assumeInterleavedMemory", "Price vertices as if their data were in interleaved memory",
     Boolean, 0, 1, 0},
});

Settings deriveForIpu(const Target& target) {
  const IpuTarget& ipu = target.ipu();
  Settings derived;
  derived.reserve(kTypeCount + 4);
  derived.emplace_back("cores", fmt::format("{} tiles", ipu.tiles.value()));
  for (std::size_t i = 0; i != kTypeCount; ++i) {
    derived.emplace_back(vectorWidthKey(static_cast<Type>(i)).name(), ipu.vectorWidths[i].real());
  }
  for (const auto& [type, element] :
       {std::pair{Type::Quarter, Element::F8}, std::pair{Type::Half, Element::F16},
        std::pair{Type::Float, Element::F32}}) {
    const Count macs =
        max(ipu.macsPerTileCycle(type, Type::Half), ipu.macsPerTileCycle(type, Type::Float));
    if (macs != 0) {
      derived.emplace_back(matrixRateKey(element).name(),
                           2 * (ipu.tiles * macs).real() * target.clockHz());
    }
  }
  return derived;
}

} // namespace

MachineKind ipuKind() {
  return {std::string(kIpuKind), withLinkKeys(declarationsOf(kIpuKeys)), deriveForIpu};
}

IpuTarget ipuOf(const Target& target) {
  auto ipu = membersOf(kIpuKeys, target);
  ipu.gatherCyclesPerByte = target.number("gatherCyclesPerByte").value_or(0);
  ipu.transposeCyclesPerByte = target.number("transposeCyclesPerByte").value_or(0);
  ipu.assumeInterleavedMemory = target.number("assumeInterleavedMemory") == 1;
  for (std::size_t i = 0; i != kTypeCount; ++i) {
    const auto type = static_cast<Type>(i);
    const Setting* width = detail::TargetData::of(target).find(vectorWidthKey(type));
    ipu.vectorWidths[i] =
        width != nullptr ? Count::floor(width->number) : ipu.dataPathWidth / (8 * sizeOf(type));
  }
  return ipu;
}

Count IpuTarget::convUnits(Type input, Type partials) const {
  if (partials == Type::Half) {
    if (input == Type::Quarter) {
      return convUnitsQuarterHalf;
    }
    return input == Type::Half ? convUnitsHalfHalf : 0;
  }
  if (partials == Type::Float && input == Type::Half) {
    return convUnitsHalfFloat;
  }
  return partials == Type::Float && input == Type::Float ? convUnitsFloatFloat : 0;
}

Count IpuTarget::macsPerTileCycle(Type input, Type partials) const {
  // A unit takes 64 bits of input a cycle, except that it multiplies only one float.
  return convUnits(input, partials) * (input == Type::Float ? 1 : 8 / sizeOf(input));
}

} // namespace vcost

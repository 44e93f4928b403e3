#pragma once

#include "poplar/Type.hpp"
#include "vcost/target.hpp"

#include <cstddef>
#include <cstdint>
#include <string>

namespace poplar {

// NOLINTNEXTLINE(readability-identifier-naming): Poplar's names
enum class TargetType : std::uint8_t { IPU, IPU_MODEL, CPU };

/// One IPU. It refers to a vcost::Target, whose keys (docs/targets.md) the getters return.
class Target {
public:
  /// Throws WrongTarget if `target` is not an IPU.
  explicit Target(const vcost::Target& target) : target_(&target), ipu_(&target.ipu()) {}
  explicit Target(vcost::Target&&) = delete;

  [[nodiscard]] static TargetType getTargetType() { return TargetType::IPU; }
  [[nodiscard]] const std::string& getTargetArchString() const { return target_->architecture(); }
  [[nodiscard]] double getTileClockFrequency() const { return target_->clockHz(); }

  [[nodiscard]] static unsigned getNumIPUs() { return 1; }
  [[nodiscard]] unsigned getNumTiles() const { return narrow(ipu_->tiles); }
  [[nodiscard]] unsigned getTilesPerIPU() const { return getNumTiles(); }
  [[nodiscard]] unsigned getBytesPerTile() const { return narrow(ipu_->bytesPerTile); }
  [[nodiscard]] unsigned getNumWorkerContexts() const { return narrow(ipu_->workerContexts); }
  [[nodiscard]] unsigned getRptCountMax() const { return narrow(ipu_->rptCountMax); }
  /// Of a stride in an instruction that loads and steps; the same on every IPU.
  [[nodiscard]] static unsigned getNumStrideBits() { return 10; }
  [[nodiscard]] std::size_t getAtomicStoreGranularity() const {
    return ipu_->atomicStoreGranularity.value();
  }

  [[nodiscard]] static std::size_t getTypeSize(Type type) { return sizeOf(type.native()).value(); }
  [[nodiscard]] unsigned getDataPathWidth() const { return narrow(ipu_->dataPathWidth); }
  [[nodiscard]] unsigned getVectorWidth(Type type) const {
    return narrow(ipu_->vectorWidth(type.native()));
  }
  [[nodiscard]] unsigned getFloatVectorWidth() const { return getVectorWidth(FLOAT); }
  [[nodiscard]] unsigned getHalfVectorWidth() const { return getVectorWidth(HALF); }
  [[nodiscard]] unsigned getQuarterVectorWidth() const { return getVectorWidth(QUARTER); }

  [[nodiscard]] unsigned getNumConvUnits(Type input, Type partials) const {
    return narrow(ipu_->convUnits(input.native(), partials.native()));
  }
  [[nodiscard]] unsigned getFp16InFp16OutConvUnitsPerTile() const {
    return getNumConvUnits(HALF, HALF);
  }
  [[nodiscard]] unsigned getFp16InFp32OutConvUnitsPerTile() const {
    return getNumConvUnits(HALF, FLOAT);
  }
  [[nodiscard]] unsigned getFp32InFp32OutConvUnitsPerTile() const {
    return getNumConvUnits(FLOAT, FLOAT);
  }
  /// The elements in one 64-bit load.
  [[nodiscard]] static unsigned getConvUnitInputLoadElemsPerCycle(Type input) {
    return narrow(8 / sizeOf(input.native()));
  }
  [[nodiscard]] static unsigned getFp16ConvUnitInputLoadElemsPerCycle() {
    return getConvUnitInputLoadElemsPerCycle(HALF);
  }
  [[nodiscard]] static unsigned getFp32ConvUnitInputLoadElemsPerCycle() {
    return getConvUnitInputLoadElemsPerCycle(FLOAT);
  }
  [[nodiscard]] unsigned getWeightsPerConvUnit(Type input) const {
    return narrow(ipu_->convUnitMaxPipelineDepth * getConvUnitInputLoadElemsPerCycle(input));
  }
  [[nodiscard]] unsigned getConvUnitMaxPipelineDepth(Type /*partials*/) const {
    return narrow(ipu_->convUnitMaxPipelineDepth);
  }
  [[nodiscard]] unsigned getConvUnitCoeffLoadBytesPerCycle() const {
    return narrow(ipu_->convUnitCoeffLoadBytesPerCycle);
  }

  [[nodiscard]] unsigned getMemcpyBytesPerCycle() const {
    return narrow(ipu_->memcpyBytesPerCycle);
  }
  [[nodiscard]] unsigned getExchangeBytesPerCycle() const {
    return narrow(ipu_->exchangeBytesPerCycle);
  }
  [[nodiscard]] unsigned getTilesPerSharedExchangeBus() const {
    return narrow(ipu_->tilesPerSharedExchangeBus);
  }
  [[nodiscard]] bool supportsExchangeBusSharing() const {
    return ipu_->tilesPerSharedExchangeBus > 1;
  }

private:
  /// Throws BadTarget if `value` needs more than 32 bits.
  [[nodiscard]] static unsigned narrow(vcost::Count value);

  const vcost::Target* target_;
  const vcost::IpuTarget* ipu_;
};

} // namespace poplar

#pragma once

#include "vcost/count.hpp"
#include "vcost/element.hpp"
#include "vcost/type.hpp"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace vcost {

class Registry;
class Target;

namespace detail {
struct TargetData;
using ViewMaker = std::shared_ptr<const void> (*)(const Target&);
} // namespace detail

/// A Graphcore IPU. The members are the target keys of the same names (docs/targets.md).
struct IpuTarget {
  Count tiles;
  Count bytesPerTile;
  Count workerContexts;
  Count dataPathWidth; ///< In bits.
  Count atomicStoreGranularity;
  Count rptCountMax;
  Count convUnitsHalfHalf;
  Count convUnitsHalfFloat;
  Count convUnitsFloatFloat;
  Count convUnitsQuarterHalf;
  Count convUnitMaxPipelineDepth;
  Count convUnitCoeffLoadBytesPerCycle;
  Count exchangeBytesPerCycle;
  Count tilesPerSharedExchangeBus;
  Count memcpyBytesPerCycle;
  Count syncCycles;
  Count exchangeSetupCycles;
  Count launchCycles;
  double gatherCyclesPerByte = 0;
  double transposeCyclesPerByte = 0;
  bool assumeInterleavedMemory = false;
  std::array<Count, kTypeCount> vectorWidths;

  /// Elements that one instruction handles.
  [[nodiscard]] Count vectorWidth(Type type) const {
    return vectorWidths[static_cast<std::size_t>(type)];
  }
  /// Conv units of a tile for this pair of types; zero if the machine has none.
  [[nodiscard]] Count convUnits(Type input, Type partials) const;
  /// Multiply-accumulates that a tile's conv units finish in one cycle.
  [[nodiscard]] Count macsPerTileCycle(Type input, Type partials) const;
};

/// A GPU. The members are the target keys of the same names (docs/targets.md).
struct GpuTarget {
  struct MatrixRate {
    std::string type; ///< Of the inputs, as XLA spells it: "bf16".
    double flopsPerSecond = 0;
  };

  Count sms;
  Count fpusPerSm;
  Count threadsPerSm;
  Count warpSize;
  Count memoryBytes; ///< Zero if unknown.
  Count memoryBytesPerSecond;
  Count l2Bytes;
  Count l1BytesPerSm;
  Count dramTransferBytes;
  Count bytesPerBlockCycle;
  Count launchNanoseconds;
  std::vector<MatrixRate> matrixFlopsPerSecond;

  /// The peak rate of the matrix units; nothing if they do not take this type.
  [[nodiscard]] std::optional<double> matrixRate(std::string_view type) const;
};

/// One key of a target, such as `workerContexts` or `vectorWidth.half`, and its value.
struct Setting {
  enum class Kind : std::uint8_t { Number, Boolean, Text, List };

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Setting(std::string_view settingKey, Number value)
      : key(settingKey), kind(std::is_same_v<Number, bool> ? Kind::Boolean : Kind::Number),
        number(static_cast<double>(value)) {}
  Setting(std::string_view settingKey, std::string_view value)
      : key(settingKey), kind(Kind::Text), text(value) {}
  /// The keys of the items are ignored.
  Setting(std::string_view settingKey, std::vector<Setting> list)
      : key(settingKey), kind(Kind::List), items(std::move(list)) {}

  std::string key;
  Kind kind;
  double number = 0; ///< 1 or 0 for a Boolean.
  std::string text;
  std::vector<Setting> items;
};

using Settings = std::vector<Setting>;

/// A machine. It is immutable, always valid and cheap to copy.
class Target {
public:
  /// A machine described from nothing. Throws BadTarget for an unknown, missing or absurd key.
  explicit Target(const Settings& settings);
  /// The same, of a kind that a module of `registry` may declare.
  Target(const Settings& settings, const Registry& registry);

  /// A built-in IPU or GPU, such as "ipu2". `Registry::target` knows those of modules too.
  [[nodiscard]] static Target named(std::string_view name);
  [[nodiscard]] static std::vector<std::string> builtinNames();
  /// Reads a target file, or the text of one.
  [[nodiscard]] static Target fromFile(const std::string& path);
  [[nodiscard]] static Target fromJson(std::string_view json);

  /// This machine with some keys changed: `ipu2.with({{"workerContexts", 8}})`.
  [[nodiscard]] Target with(const Settings& changes) const;

  [[nodiscard]] const std::string& name() const noexcept;
  /// "ipu", "gpu", or any other identifier.
  [[nodiscard]] const std::string& kind() const noexcept;
  [[nodiscard]] const std::string& architecture() const noexcept;
  [[nodiscard]] double clockHz() const noexcept;
  /// A number that the target holds under `extra` for a user's own estimators.
  [[nodiscard]] std::optional<double> extra(std::string_view name) const;
  /// The keys that describe this machine: `Target(target.settings(), registry)` is the same one.
  [[nodiscard]] const Settings& settings() const noexcept;

  /// Any key, such as "memoryBytesPerSecond" or "extra.banks", also one that its kind derives from
  /// the others. Null if the target lacks it.
  [[nodiscard]] const Setting* setting(std::string_view key) const;
  /// Nothing unless the key holds a number or a boolean, which counts as 1 or 0.
  [[nodiscard]] std::optional<double> number(std::string_view key) const;
  [[nodiscard]] std::optional<std::string_view> text(std::string_view key) const;
  /// The peak of the matrix units, in flops a second; nothing if they do not take this type. On an
  /// NVIDIA GPU they take Tf32 and not F32, whichever of the two keys holds the rate.
  [[nodiscard]] std::optional<double> matrixRate(Element type) const;
  /// The most flops a second in products of this type: the rate of the matrix units if they take
  /// it, and otherwise that of the FPUs. For F32 it is the higher. Zero if the target does not say.
  [[nodiscard]] double peakRate(Element type) const;

  /// `View(*this)`, made on first use and then shared by all copies of this target. It spares an
  /// estimator the look-up of its keys in each query. A view must not hold a copy of its target.
  template <typename View> [[nodiscard]] const View& view() const {
    return *static_cast<const View*>(viewMadeBy(makeView<View>));
  }

  /// Throws WrongTarget if this is a machine of another kind.
  void requireKind(std::string_view wanted) const;

  [[nodiscard]] bool isIpu() const noexcept { return ipu_ != nullptr; }
  /// Throws WrongTarget if this is not an IPU.
  [[nodiscard]] const IpuTarget& ipu() const {
    if (ipu_ == nullptr) {
      throwIsNot("an IPU");
    }
    return *ipu_;
  }

  [[nodiscard]] bool isGpu() const noexcept { return gpu_ != nullptr; }
  /// Throws WrongTarget if this is not a GPU.
  [[nodiscard]] const GpuTarget& gpu() const {
    if (gpu_ == nullptr) {
      throwIsNot("a GPU");
    }
    return *gpu_;
  }

private:
  friend struct detail::TargetData;

  Target(std::in_place_t /*tag*/, std::shared_ptr<const detail::TargetData> data)
      : data_(std::move(data)) {}

  template <typename View> static std::shared_ptr<const void> makeView(const Target& target) {
    return std::make_shared<const View>(target);
  }
  [[nodiscard]] const void* viewMadeBy(detail::ViewMaker maker) const;
  [[noreturn, gnu::cold]] void throwIsNot(std::string_view wanted) const;

  std::shared_ptr<const detail::TargetData> data_;
  const IpuTarget* ipu_ = nullptr;
  const GpuTarget* gpu_ = nullptr;
};

} // namespace vcost

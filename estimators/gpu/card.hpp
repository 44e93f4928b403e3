#pragma once

#include "vcost/argument.hpp"
#include "vcost/element.hpp"
#include "vcost/target.hpp"

#include <array>
#include <cstddef>
#include <optional>

namespace vcost::gpu {

/// The capability of the H100.
inline constexpr int kHopper = 90;

/// The units that multiply one type.
struct Units {
  double flopsPerSecond = 0;
  bool areFpus = false;

  friend bool operator==(const Units&, const Units&) = default;
};

/// What a GPU's data sheet says of one device. It is a view of a Target.
struct Card {
  explicit Card(const Target& target);

  /// Throws BadTarget, naming the type, if nothing on the card multiplies it.
  [[nodiscard]] Units unitsFor(Element type) const;
  [[nodiscard]] double fpuFlopsPerSecond() const { return fpuFlops_; }
  /// Whether the matrix units are held to half their speed, as on GeForce cards. They then come
  /// close to their peak, since neither power nor memory holds them back.
  [[nodiscard]] bool hasHalvedMatrixUnits() const;
  /// Whether its architecture is one for graphics, with smaller SMs and GDDR memory.
  [[nodiscard]] bool isForGraphics() const;
  /// Whether it is a card of about 70 W, which runs far below its peak clock under load.
  [[nodiscard]] bool isLowPower() const;
  /// The share of the memory's bandwidth that error correction leaves.
  [[nodiscard]] double usableBandwidth() const;
  /// The 16-bit flops in a cycle that one SM was built to feed.
  [[nodiscard]] double smWidth() const;

  friend bool operator==(const Card&, const Card&) = default;

  double sms;
  double clockHz;
  double bytesPerSecond;
  double l2Bytes;
  /// The number in the architecture's name, such as 86 for sm_86; nothing if it is not NVIDIA's.
  std::optional<int> capability;
  bool isAmd;

private:
  /// The quicker of those for f16 and bf16.
  [[nodiscard]] Units unitsFor16Bits() const;

  double fpuFlops_;
  std::array<std::optional<Units>, static_cast<std::size_t>(Element::F64) + 1> units_{};
};

[[nodiscard]] constexpr double bytesOf(Element type) { return bitsOf(type) / 8.0; }

/// The types that some GPU multiplies.
[[nodiscard]] Combinations productTypes();
[[nodiscard]] Combinations everyType();

} // namespace vcost::gpu

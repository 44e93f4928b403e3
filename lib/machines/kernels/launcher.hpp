#pragma once

#include "machines/kernels/peaks.hpp"

namespace vcost::model {

/// Turns the time of a lone kernel into its time under a runtime, which never beats the peaks.
class Launcher {
public:
  /// It refers to all three.
  Launcher(const Target& target, const Runtime& runtime, const Peaks& peaks)
      : target_(&target), runtime_(&runtime), peaks_(&peaks) {}

  /// The price has one launch. No efficiency takes that below `atPeak`.
  [[nodiscard]] Price launched(Price&& price, double efficiency, Count atPeak = 0) const;
  /// The same for a kernel of products, which it charges with their MACs.
  [[nodiscard]] Price multiplying(Price&& kernel, Count macs, const ProductType& type,
                                  double efficiency) const;

  /// Of a convolution or, for null, of a matmul.
  [[nodiscard]] double efficiencyOf(const planner::Convolution* conv) const;
  [[nodiscard]] double efficiencyOfExperts(const Price& kernel, Count macs, Element element) const;
  /// The share of the matrix units' peak that the runtime's kernel of attention can use.
  [[nodiscard]] double usedShareOfUnits(Element element) const;

private:
  void slowUnderLoad(Launch& launch, Element element) const;
  void holdToPeaks(Price& price, planner::Phases& phases) const;

  const Target* target_;
  const Runtime* runtime_;
  const Peaks* peaks_;
};

} // namespace vcost::model

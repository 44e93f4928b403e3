#pragma once

#include "machines/machine.hpp"
#include "work/site/declared.hpp"

#include <boost/container/static_vector.hpp>

#include <list>
#include <optional>
#include <string>

namespace vcost::model {

/// What a kernel does beside its own operation.
struct Extra {
  Count bytes = 0;
  Count flops = 0;     ///< Plain element-wise operations.
  Count functions = 0; ///< Transcendental ones.
};

/// Elements whose width a field states. An estimator that lacks it takes the `usual` one.
struct Width {
  std::string_view field;
  Count elements;
  unsigned bits;
  unsigned usual;
};

/// One kernel, as a query of one of the vertices that a kind of machine may have.
struct Kernel {
  /// Without the kind: "Matmul<f16>".
  std::string vertex;
  /// All that is known of it. An estimator is given only those that it takes.
  Fields fields{};
  /// What a roofline needs.
  Element element = Element::F16;
  Count flops = 0;
  Count bytes = 0; ///< With the extra ones.
  Extra extra{};
  /// How many of its flops one multiplication can stand for, as in Winograd's method.
  Count shortcut = 1;
  boost::container::static_vector<Width, 3> widths{};
};

/// These change the time of a launch, and keep its factor true.
void retime(Launch& launch, const planner::Phases& phases);
void lengthen(Launch& launch, const planner::Phases& more);

/// "Map<tanh,f16>"
[[nodiscard]] std::string vertexName(std::string_view family, std::string_view op, Element element);
[[nodiscard]] inline std::string vertexName(std::string_view family, Element element) {
  return vertexName(family, "", element);
}

/// Prices kernels with the vertices of the target's kind, or with the roofline's where it has none.
class KernelPricer {
public:
  /// The keys that every kernel needs, or zero. It is a view of a Target.
  struct Rates {
    explicit Rates(const Target& target);

    double bytesPerSecond;
    double launchSeconds;
    double linkBytesPerSecond;
    Count memoryBytes;
    Count onChipBytes;
  };

  KernelPricer(const Registry& registry, const Target& target);

  [[nodiscard]] const Rates& rates() const { return *rates_; }
  /// Whether the kind has this vertex.
  [[nodiscard]] bool has(const std::string& vertex) { return find(vertex) != nullptr; }
  [[nodiscard]] bool takes(const Kernel& kernel, std::string_view field);
  /// The bytes a cycle at which its estimators read weights; zero if nothing says.
  [[nodiscard]] double reachedRate() const;
  /// The warning that the kind has no vertex of this family, and that `model` stands in.
  [[nodiscard]] std::string lack(std::string_view family, std::string_view model) const;
  /// The type in which the machine multiplies `wanted`: that one if it can, else the nearest.
  [[nodiscard]] ProductType productType(Element wanted);

  /// Of the bytes of the kernels that are priced from now on, so much is on the chip as they start.
  void setReadyShare(double share) { readyShare_ = share; }

  /// Each of these gives one launch.
  [[nodiscard]] Price price(Kernel kernel);
  [[nodiscard]] Price price(const work::Collective& collective, bool mayUseOwnKernel = false);
  /// Nothing unless a module's Substitute is to price this matmul.
  [[nodiscard]] std::optional<Price> priceBySubstitute(const Kernel& matmul);
  /// Of any vertex. `kernel` tells how much of its time waits for memory, unless the vertex does.
  /// The extra work that `fields` do not mention is added at the peak rates.
  [[nodiscard]] Price ask(const VertexType& vertex, Fields fields, const Kernel& kernel) const;

  /// Adds the time of work of which a launch's vertex has not been told.
  void addUntold(Launch& launch, const Extra& extra) const;

  /// Of these bytes, those that are not on the chip.
  [[nodiscard]] Count offChip(Count bytes) const {
    return readyShare_ == 0 ? bytes : minusOrZero(bytes, Count::round(bytes.real() * readyShare_));
  }

  /// What the peaks allow.
  [[nodiscard]] Count leastCycles(const Kernel& kernel) const;
  [[nodiscard]] Count computeCycles(Count flops, Element element) const;
  [[nodiscard]] Count memoryCycles(Count bytes) const;
  [[nodiscard]] Count cyclesOf(double seconds) const;

private:
  [[nodiscard]] Count leastCycles(const work::Collective& collective) const;
  [[nodiscard]] Count vectorCycles(const Extra& extra) const;
  /// The time that a launch would wait if it moved `factor` times the `bytes` that it assumes.
  [[nodiscard]] Count waitingFor(const planner::Phases& phases, Count bytes, double factor) const;
  [[nodiscard]] const VertexType* find(const std::string& vertex);
  [[nodiscard]] Price standIn(const std::string& vertex, Fields fields, const Kernel& kernel,
                              std::string_view model) const;

  const Registry* registry_;
  const Target* target_;
  const Rates* rates_;
  double readyShare_ = 0;
  mutable std::optional<double> reachedRate_;
  /// A network asks for few.
  std::list<std::pair<std::string, std::optional<VertexType>>> vertices_;
};

} // namespace vcost::model

#pragma once

#include "machines/kernels/peaks.hpp"
#include "work/site/declared.hpp"

#include <list>
#include <optional>
#include <string>

namespace vcost::model {

/// Prices kernels with the vertices of the target's kind, or with the roofline's where it has none.
class KernelPricer {
public:
  KernelPricer(const Registry& registry, const Target& target);

  [[nodiscard]] Peaks& peaks() { return peaks_; }
  [[nodiscard]] const Peaks& peaks() const { return peaks_; }
  /// Whether the kind has this vertex.
  [[nodiscard]] bool has(const std::string& vertex) { return find(vertex) != nullptr; }
  [[nodiscard]] bool takes(const Kernel& kernel, std::string_view field);
  /// The bytes a cycle at which its estimators read weights; zero if nothing says.
  [[nodiscard]] double reachedRate() const;
  /// The warning that the kind has no vertex of this family, and that `model` stands in.
  [[nodiscard]] std::string lack(std::string_view family, std::string_view model) const;
  /// The type in which the machine multiplies `wanted`: that one if it can, else the nearest.
  [[nodiscard]] ProductType productType(Element wanted);

  /// Each of these gives one launch.
  [[nodiscard]] Price price(Kernel kernel);
  [[nodiscard]] Price price(const work::Collective& collective, bool mayUseOwnKernel = false);
  /// Nothing unless a module's Substitute is to price this matmul.
  [[nodiscard]] std::optional<Price> priceBySubstitute(const Kernel& matmul);
  /// Of any vertex. `kernel` tells how much of its time waits for memory, unless the vertex does.
  /// The extra work that `fields` do not mention is added at the peak rates.
  [[nodiscard]] Price ask(const VertexType& vertex, Fields fields, const Kernel& kernel) const;

private:
  /// The time that a launch would wait if it moved `factor` times the `bytes` that it assumes.
  [[nodiscard]] Count waitingFor(const planner::Phases& phases, Count bytes, double factor) const;
  [[nodiscard]] const VertexType* find(const std::string& vertex);
  [[nodiscard]] Price standIn(const std::string& vertex, Fields fields, const Kernel& kernel,
                              std::string_view model) const;

  const Registry* registry_;
  const Target* target_;
  Peaks peaks_;
  std::optional<Declared<Substitute>> substitute_;
  using Substituted = std::pair<Element, std::optional<VertexType>>;
  std::vector<Substituted> substitutes_;
  mutable std::optional<double> reachedRate_;
  /// Those that have been asked for, which are few.
  std::list<std::pair<std::string, std::optional<VertexType>>> vertices_;
};

} // namespace vcost::model

#pragma once

#include "machines/machine.hpp"

#include <map>
#include <optional>
#include <string>

namespace vcost::model {

/// One kernel, as a query of one of the vertices that a kind of machine may have.
struct Kernel {
  /// Without the kind: "Matmul<f16>".
  std::string vertex;
  /// All that is known of it. An estimator is given only those that it takes.
  Fields fields{};
  /// What a roofline needs.
  Element element = Element::F16;
  Count flops = 0;
  Count bytes = 0;
};

/// Prices kernels with the vertices of the target's kind, or by the roofline where it has none.
class KernelPricer {
public:
  KernelPricer(const Registry& registry, const Target& target);

  /// Whether the kind has this vertex.
  [[nodiscard]] bool has(const std::string& vertex) { return find(vertex) != nullptr; }
  [[nodiscard]] bool takes(const std::string& vertex, std::string_view field);
  /// Null if the registry has none.
  [[nodiscard]] const VertexType* findByFullName(const std::string& name);
  /// The warning that the kind has no vertex of this family, and that `model` stands in.
  [[nodiscard]] std::string lack(std::string_view family, std::string_view model) const;

  [[nodiscard]] StepPrice price(const Kernel& kernel);
  [[nodiscard]] StepPrice price(const work::Collective& collective);
  /// Of any vertex, by its full name. `kernel` tells how much of its time waits for memory.
  [[nodiscard]] StepPrice ask(const VertexType& vertex, const Fields& fields,
                              const Kernel& kernel) const;

  /// Of the matrix units, or else of the vector units; zero if the target has neither.
  [[nodiscard]] double peakFlopsPerSecond(Element element) const;
  [[nodiscard]] Count computeCycles(Count flops, Element element) const;
  [[nodiscard]] Count memoryCycles(Count bytes) const;
  [[nodiscard]] Count cyclesOf(double seconds) const;

private:
  [[nodiscard]] const VertexType* find(const std::string& vertex);
  [[nodiscard]] StepPrice standIn(const Kernel& kernel, std::string_view model) const;
  /// A key that a stand-in cannot do without.
  [[nodiscard]] double needed(std::string_view key, std::string_view vertex) const;

  const Registry* registry_;
  const Target* target_;
  std::map<std::string, std::optional<VertexType>, std::less<>> vertices_;
};

} // namespace vcost::model

#include "machines/kernels/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

/// A type, and then those that can stand in for it, the nearest first.
std::vector<Element> nearestTo(Element wanted) {
  using enum Element;
  std::vector<Element> types{wanted};
  if (wanted == S2 || wanted == S4) {
    types.insert(types.end(), {S4, S8});
  } else if (wanted == F4) {
    types.push_back(F8);
  }
  if (bitsOf(wanted) <= 16) {
    types.insert(types.end(), {F16, Bf16});
  }
  types.insert(types.end(), {F32, Tf32, F16, Bf16, F8, S8});
  return types;
}

} // namespace

ProductType productTypeFor(Element wanted, const Target& target, KernelPricer& pricer) {
  using enum Element;
  const bool hasVectorUnits = pricer.peakFlopsPerSecond(Bool) != 0;
  const bool statesRates = std::ranges::any_of(
      nearestTo(S2), [&](Element each) { return target.matrixRate(each).has_value(); });
  const auto multiplies = [&](Element type) {
    if (hasVectorUnits) { // A GPU's vertices take every type, and its keys say which it has.
      return target.matrixRate(type).has_value() || type == F32 || type == F64 ||
             (type == F16 && !statesRates);
    }
    return target.matrixRate(type).has_value() ||
           pricer.has(fmt::format("Matmul<{}>", spelling(type)));
  };
  const std::vector<Element> types = nearestTo(wanted);
  const auto found = std::ranges::find_if(types, multiplies);
  // TF32 is only ever a faster way to multiply f32.
  if (found == types.end() || *found == wanted || (wanted == Tf32 && *found == F32)) {
    return {found == types.end() ? wanted : *found};
  }
  return ProductType::standingIn(*found, wanted, target);
}

std::optional<StepPrice> priceByXla(const planner::Matmul& matmul, const Kernel& kernel,
                                    const Target& target, KernelPricer& pricer) {
  if (target.kind() != "gpu") {
    return std::nullopt;
  }
  const Element element = kernel.element == Element::Tf32 ? Element::F32 : kernel.element;
  const std::string_view input = element == Element::F8 ? "f8e4m3fn" : spelling(element);
  const Element narrowResult = isFloating(element) ? Element::F16 : Element::S32;
  const std::string name = fmt::format("xla::Dot<{0},{0},{1}>", input,
                                       spelling(bitsOf(element) < 16 ? narrowResult : element));
  const VertexType* dot = pricer.findByFullName(name);
  if (dot == nullptr) {
    return std::nullopt;
  }
  const Fields fields{{"b", matmul.groups}, {"m", matmul.m}, {"n", matmul.n}, {"k", matmul.k}};
  const bool isChosen = dot->module() != "xla" || !pricer.has(kernel.vertex) ||
                        dot->estimate(fields, target).fidelity < Fidelity::Rough;
  return isChosen ? std::optional(pricer.ask(*dot, fields, kernel)) : std::nullopt;
}

} // namespace vcost::model

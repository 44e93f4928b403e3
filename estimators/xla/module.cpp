#include "vcost/modules/xla.hpp"
#include "vcost/substitute.hpp"
#include "xla/families.hpp"

namespace vcost::xla {
namespace {

/// XLA has no tf32, and sums narrow operands in a wider type.
std::string dotFor(Element product) {
  const Element element = product == Element::Tf32 ? Element::F32 : product;
  const std::string_view input = element == Element::F8 ? "f8e4m3fn" : spelling(element);
  const Element wide = isFloating(element) ? Element::F16 : Element::S32;
  std::string name = "xla::Dot<";
  return name.append(input)
      .append(",")
      .append(input)
      .append(",")
      .append(spelling(bitsOf(element) < 16 ? wide : element))
      .append(">");
}

} // namespace

void addEstimators(Registry& registry, const Profiles& profiles) {
  registry.addModule("xla", Generation{1}, [&](Registry& module) {
    for (const auto add : {
             addCollectives,
             addDots,
             addKernels,
         }) {
      add(module, profiles);
    }
    module.addSubstitute({.kind = "gpu", .vertex = dotFor});
  });
}

} // namespace vcost::xla

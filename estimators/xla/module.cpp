#include "vcost/modules/xla.hpp"
#include "vcost/substitute.hpp"
#include "xla/collective.hpp"
#include "xla/dot.hpp"
#include "xla/kernel.hpp"

#include <fmt/core.h>

namespace vcost::xla {
namespace {

/// XLA has no tf32, and sums narrow operands in a wider type.
std::string dotFor(Element product) {
  const Element element = product == Element::Tf32 ? Element::F32 : product;
  const std::string_view input = element == Element::F8 ? "f8e4m3fn" : spelling(element);
  const Element wide = isFloating(element) ? Element::F16 : Element::S32;
  return fmt::format("xla::Dot<{0},{0},{1}>", input,
                     spelling(bitsOf(element) < 16 ? wide : element));
}

} // namespace

void addEstimators(Registry& registry, const Profiles& profiles) {
  registry.addModule("xla", Generation{1}, [&](Registry& module) {
    module.add(collectiveFamily(Tables::of(profiles)));
    module.add(dotFamily(Tables::of(profiles)));
    addKernels(module, profiles);
    module.addSubstitute({.kind = "gpu", .vertex = dotFor});
  });
}

} // namespace vcost::xla

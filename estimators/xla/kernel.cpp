#include "xla/families.hpp"

namespace vcost::xla {

void addKernels(Registry& /*registry*/, const Profiles& /*profiles*/) {}

} // namespace vcost::xla

#pragma once

#include <vcost/registry.hpp>

namespace acme {

void addMatmul(vcost::Registry& registry);
void addGatedLinear(vcost::Registry& registry);

} // namespace acme

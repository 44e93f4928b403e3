#pragma once

#include <vcost/registry.hpp>

namespace acme {

void addActivations(vcost::Registry& registry);
void addMatmul(vcost::Registry& registry);
void addGatedLinear(vcost::Registry& registry);

} // namespace acme

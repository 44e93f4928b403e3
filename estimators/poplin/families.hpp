#pragma once

#include "vcost/registry.hpp"

namespace vcost::poplin {

void addOuterProduct(Registry& registry);
void addReduceAdd(Registry& registry);
void addWinograd(Registry& registry);
void addInverseStdDeviation(Registry& registry);
void addTriangular(Registry& registry);
void addQrFactorisation(Registry& registry);
void addLuFactorisation(Registry& registry);
void addAmpConvolutions(Registry& registry);
void addSlicConvolution(Registry& registry);
void addHorizontalMacConvolutions(Registry& registry);
void addVerticalMacConvolution(Registry& registry);
void addPlannerMethods(Registry& registry);

} // namespace vcost::poplin

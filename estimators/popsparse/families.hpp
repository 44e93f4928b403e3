#pragma once

#include "vcost/registry.hpp"

namespace vcost::popsparse {

void addBlockProducts(Registry& registry);
void addElementProducts(Registry& registry);
void addEmbeddings(Registry& registry);
void addGradients(Registry& registry);
void addRearrangements(Registry& registry);
void addStaticProducts(Registry& registry);

} // namespace vcost::popsparse

#pragma once

#include "vcost/registry.hpp"
#include "words/axes.hpp"

#include <string>
#include <vector>

namespace vcost::cli {

/// Adds words such as "data=1:1024:x2". The commas of a field that takes a list make one.
void addFields(GridReader& reader, const VertexType& vertex,
               const std::vector<std::string>& assignments);

/// Adds words such as "m=512,1024" and "field=56,56". The commas of a key that takes a list make
/// one, unless the lists are written as in "field=28x28,56x56".
void addProblemKeys(GridReader& reader, const std::vector<std::string>& assignments);

} // namespace vcost::cli

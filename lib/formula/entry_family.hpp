#pragma once

#include "formula/estimator_file.hpp"

namespace vcost::formula {

/// The family of the entry's one vertex. Throws if a formula reads a field that it cannot.
[[nodiscard]] Family familyOf(Entry entry, const std::optional<VertexType>& replaced);

} // namespace vcost::formula

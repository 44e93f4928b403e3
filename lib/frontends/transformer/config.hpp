#pragma once

#include <string>

namespace vcost::model::transformer {

/// Python writes Infinity and NaN, which are no JSON. This puts zeros in their places.
[[nodiscard]] std::string withFiniteNumbers(std::string json);

} // namespace vcost::model::transformer

#pragma once

#include <string>

namespace vcost::model::transformer {

/// Python writes Infinity and NaN, which are no JSON. This makes texts of them, which no size
/// takes.
[[nodiscard]] std::string withFiniteNumbers(std::string json);

} // namespace vcost::model::transformer

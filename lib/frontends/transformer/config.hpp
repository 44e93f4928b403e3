#pragma once

#include <string>

namespace vcost::model::transformer {

/// Python writes Infinity and NaN, which are no JSON. This quotes them, so that only a key that
/// needs a number refuses them.
[[nodiscard]] std::string withFiniteNumbers(std::string json);

} // namespace vcost::model::transformer

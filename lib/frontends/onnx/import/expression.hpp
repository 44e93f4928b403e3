#pragma once

// Exporters name a dimension by how it follows from others: "past + new", "((height - 1)//8) + 1".

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::model {

using ExtentByName = std::function<std::optional<std::uint64_t>(const std::string&)>;

/// The names in `text`; none unless it is such arithmetic.
[[nodiscard]] std::vector<std::string> termsOf(std::string_view text);

/// Its value, rounded down. Nothing if it has none, or a term has none.
[[nodiscard]] std::optional<std::uint64_t> evaluateExtent(std::string_view text,
                                                          const ExtentByName& valueOf);

} // namespace vcost::model

#pragma once

#include "io/query.hpp"

#include <string>

namespace vcost::commands {

[[nodiscard]] std::string estimateText(const io::Answer& answer, const io::Query& query,
                                       bool explain);
[[nodiscard]] std::string estimateJson(const io::Answer& answer, const io::Query& query,
                                       bool explain);

} // namespace vcost::commands

#pragma once

#include "query/query.hpp"

#include <string>

namespace vcost::report {

[[nodiscard]] std::string estimateText(const query::Answer& answer, const query::Query& query,
                                       bool explain);
[[nodiscard]] std::string estimateJson(const query::Answer& answer, const query::Query& query,
                                       bool explain);

} // namespace vcost::report

#pragma once

#include "xla/profiles/record.hpp"

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::xla {

struct CsvProfiles {
  std::vector<Record> records;
  std::set<std::string> unknownColumns;
};

/// Whether a line near the top names the column that every such table has.
[[nodiscard]] bool looksLikeCsvProfiles(std::string_view text);
/// Throws BadInput.
[[nodiscard]] CsvProfiles readCsvProfiles(std::string_view text);
/// It has the columns that some record fills.
[[nodiscard]] std::string writeCsvProfiles(const std::vector<Record>& records);

} // namespace vcost::xla

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vcost::io {

/// Adds a cell, made `printable`. Text that a spreadsheet would run as a formula gets a leading
/// apostrophe.
void appendCsvCell(std::string_view given, std::string& record);

/// One record of such cells, with its line end.
[[nodiscard]] std::string csvRecord(const std::vector<std::string>& cells);

} // namespace vcost::io

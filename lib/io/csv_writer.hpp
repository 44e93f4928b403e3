#pragma once

#include <string>
#include <vector>

namespace vcost::io {

/// One CSV record, with its line end. Cells are made `printable`, and text that a spreadsheet would
/// run as a formula gets a leading apostrophe.
[[nodiscard]] std::string csvRecord(const std::vector<std::string>& cells);

} // namespace vcost::io

#include "io/csv_writer.hpp"

#include "io/json.hpp"

namespace vcost::io {

std::string csvRecord(const std::vector<std::string>& cells) {
  std::string record;
  for (const std::string& cell : cells) {
    const bool looksLikeFormula = cell.find_first_of("=+-@\t\r") == 0 && !parseNumber(cell);
    const std::string_view quote =
        cell.find_first_of(",;\"\t\r\n") == std::string::npos ? "" : "\"";
    record.append(&cell == cells.data() ? "" : ",")
        .append(quote)
        .append(looksLikeFormula ? "'" : "");
    for (const char letter : cell) {
      record.append(letter == '"' ? 2 : 1, letter);
    }
    record += quote;
  }
  return record + '\n';
}

} // namespace vcost::io

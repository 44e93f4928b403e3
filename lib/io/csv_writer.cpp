#include "io/csv_writer.hpp"

#include "core/text.hpp"
#include "io/json.hpp"

namespace vcost::io {

std::string csvRecord(const std::vector<std::string>& cells) {
  std::string record;
  for (const std::string& given : cells) {
    const std::string cell = printable(given);
    const bool looksLikeFormula = trimmed(cell).find_first_of("=+-@") == 0 && !parseNumber(cell);
    const std::string_view quote = cell.find_first_of(",;\"") == std::string::npos ? "" : "\"";
    record.append(&given == cells.data() ? "" : ",")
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

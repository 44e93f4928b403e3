#include "io/csv_writer.hpp"

#include "core/text.hpp"
#include "io/json.hpp"

#include <algorithm>

namespace vcost::io {

void appendCsvCell(std::string_view given, std::string& record) {
  // Nearly every cell is a number or a word, which needs none of the care below.
  const auto isHarmless = [](char letter) {
    return letter >= '+' && letter <= '~' && letter != ',' && letter != ';';
  };
  if (given.empty() || (given[0] >= '0' && given[0] != '=' && given[0] != '@' &&
                        std::ranges::all_of(given, isHarmless))) {
    record += given;
    return;
  }
  const std::string cell = printable(given);
  const bool looksLikeFormula = trimmed(cell).find_first_of("=+-@") == 0 && !parseNumber(cell);
  const std::string_view quote = cell.find_first_of(",;\"") == std::string::npos ? "" : "\"";
  record.append(quote).append(looksLikeFormula ? "'" : "");
  for (const char letter : cell) {
    record.append(letter == '"' ? 2 : 1, letter);
  }
  record += quote;
}

std::string csvRecord(const std::vector<std::string>& cells) {
  std::string record;
  for (const std::string& cell : cells) {
    appendCsvCell(cell, record.append(&cell == cells.data() ? "" : ","));
  }
  return record + '\n';
}

} // namespace vcost::io

#include "io/csv_reader.hpp"

#include "core/text.hpp"
#include "io/csv_records.hpp"
#include "io/encoding.hpp"
#include "io/line_reader.hpp"
#include "io/written_number.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace vcost::io {
namespace {

using Row = CsvTable::Row;

constexpr std::size_t kMostTitleRows = 100;

std::vector<std::string> keysOf(const std::vector<std::string>& names) {
  std::vector<std::string> keys(names.size());
  std::transform(names.begin(), names.end(), keys.begin(), columnKey);
  return keys;
}

struct Header {
  CsvRecords scanner;
  char delimiter;
  Row row;
};

Header findHeader(std::string_view text, std::vector<std::string> required,
                  const std::vector<std::string>& oneOf) {
  const std::string choice = join(oneOf, " or ");
  if (!oneOf.empty()) {
    required.push_back(choice);
  }
  std::vector<std::string> fewestMissing = required;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvRecords scanner(text, delimiter);
    for (std::size_t i = 0; i != kMostTitleRows && !scanner.atEnd(); ++i) {
      Row row = scanner.next();
      const std::vector<std::string> keys = keysOf(row.cells);
      std::vector<std::string> missing = required;
      const auto has = [&](const std::string& name) {
        return std::find(keys.begin(), keys.end(), columnKey(name)) != keys.end();
      };
      std::erase_if(missing, [&](const std::string& name) {
        return name == choice ? std::any_of(oneOf.begin(), oneOf.end(), has) : has(name);
      });
      if (missing.empty()) {
        return {scanner, delimiter, std::move(row)};
      }
      fewestMissing = missing.size() < fewestMissing.size() ? missing : fewestMissing;
    }
  }
  throw Error(ErrorCode::BadInput,
              fmt::format("{}; it needs a header row with the columns {}",
                          trimmed(text).empty()
                              ? "the table is empty"
                              : "the table has no column " + join(fewestMissing, " or "),
                          join(required, ", ")));
}

/// Whether a row that starts with '#' has more cells, and fits the table or starts with such as
/// "#12".
bool hasShapeOfData(const Row& row, std::size_t width) {
  const std::string& first = row.cells.front();
  const bool isNumbered =
      first.size() > 1 && first.find_first_not_of("0123456789", 1) == std::string::npos;
  const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
  return std::any_of(row.cells.begin() + 1, row.cells.end(), isFilled) &&
         (isNumbered || row.cells.size() <= width);
}

/// Blank, or Markdown's rule under a header or fence around a block.
bool holdsNoData(const Row& row) {
  return row.cells.front() == "```" ||
         std::all_of(row.cells.begin(), row.cells.end(), [](const std::string& cell) {
           return cell.find_first_not_of("-:") == std::string::npos;
         });
}

/// What the cells of a column say about their decimal mark.
struct MarkEvidence {
  bool onlyPoint = false;  ///< A cell reads only with a decimal point.
  bool onlyComma = false;  ///< A cell reads only with a decimal comma.
  char undecided = 0;      ///< The mark in cells that read both ways, as "1.467" does.
  bool smallPlain = false; ///< A cell under 1000 has no mark.
  bool largePlain = false; ///< A cell of 1000 or more has no mark.

  void add(const std::string& cell) {
    const std::optional<ValueView> withPoint = parseWrittenNumber(cell, '.');
    const std::size_t mark = cell.find_first_of(".,");
    if (mark == std::string::npos) {
      (withPoint && withPoint->real() >= 1000 ? largePlain : smallPlain) |= withPoint.has_value();
      return;
    }
    const bool withComma = parseWrittenNumber(cell, ',').has_value();
    onlyPoint |= withPoint && !withComma;
    onlyComma |= withComma && !withPoint;
    undecided = withPoint && withComma ? cell[mark] : undecided;
  }
};

} // namespace

std::string columnKey(std::string_view name) {
  std::string key = lowercase(name);
  std::erase_if(key, [](char letter) {
    return std::string_view(" _-\t\r\n").find(letter) != std::string_view::npos;
  });
  return key;
}

CsvTable::CsvTable(std::string_view text, const std::vector<std::string>& required,
                   const CsvDemands& demands) {
  checkLineLengths(text);
  Header header = findHeader(text, required, demands.oneOf);
  delimiter_ = header.delimiter;
  columns_ = std::move(header.row.cells);
  std::set<std::string> keys;
  for (const std::string& column : columns_) {
    if (!keys.insert(columnKey(column)).second && !column.empty()) {
      throw Error(ErrorCode::BadInput, fmt::format("line {}: the column {} appears twice",
                                                   header.row.line, inQuotes(column)));
    }
  }
  while (!header.scanner.atEnd()) {
    Row row = header.scanner.next();
    if (const std::size_t line = header.scanner.unclosedQuote(); line != 0) {
      throw Error(ErrorCode::BadInput, fmt::format("line {}: a quote is never closed", line));
    }
    addRow(std::move(row), demands.keepsHashRows);
  }
  for (std::size_t column = 0; column != columns_.size(); ++column) {
    decimalMarks_.push_back(decimalMarkOf(column));
  }
}

void CsvTable::addRow(Row row, bool keepsHashRows) {
  while (row.cells.size() > columns_.size() && row.cells.back().empty()) {
    row.cells.pop_back();
  }
  const bool isComment = row.cells.front().starts_with('#') &&
                         !(keepsHashRows && hasShapeOfData(row, columns_.size()));
  // Files joined together repeat their header.
  if (isComment || holdsNoData(row) || row.cells == columns_) {
    return;
  }
  if (row.cells.size() > columns_.size()) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("line {}: it has {} cells, but the header has {}; put a cell that holds "
                    "{} in double quotes",
                    row.line, row.cells.size(), columns_.size(), inQuotes({&delimiter_, 1})));
  }
  if (rows_.size() == kMostRows || (rows_.size() + 1) * columns_.size() > kMostCells) {
    throw Error(ErrorCode::Limit, fmt::format("a table may have at most {} rows and {} cells",
                                              kMostRows, kMostCells));
  }
  row.cells.resize(columns_.size());
  rows_.push_back(std::move(row));
}

char CsvTable::decimalMarkOf(std::size_t column) const {
  MarkEvidence evidence;
  for (const Row& row : rows_) {
    evidence.add(row.cells[column]);
  }
  if (evidence.onlyPoint != evidence.onlyComma) {
    return evidence.onlyPoint ? '.' : ',';
  }
  if (evidence.undecided == 0 || evidence.onlyPoint) {
    return 0;
  }
  // Three decimal places would show on small numbers too, and a separator on all large ones.
  const bool looksGrouped = evidence.smallPlain && !evidence.largePlain;
  if (delimiter_ == ',') { // Such a file is from a place that writes decimal points.
    return evidence.undecided == ',' || !looksGrouped ? '.' : '\0';
  }
  if (!looksGrouped) {
    return 0;
  }
  return evidence.undecided == ',' ? '.' : ',';
}

std::optional<std::size_t> CsvTable::find(std::string_view column) const {
  const std::string key = columnKey(column);
  for (std::size_t i = 0; i != columns_.size(); ++i) {
    if (columnKey(columns_[i]) == key) {
      return i;
    }
  }
  return std::nullopt;
}

std::optional<ValueView> CsvTable::number(const Row& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  if (cell.empty()) {
    return std::nullopt;
  }
  const char mark = decimalMarks_[column];
  const std::optional<ValueView> withPoint =
      mark == ',' ? std::nullopt : parseWrittenNumber(cell, '.');
  const std::optional<ValueView> withComma =
      mark == '.' ? std::nullopt : parseWrittenNumber(cell, ',');
  if (!withPoint && !withComma) {
    reject(row, column,
           cell.find(kReplacementCharacter) == std::string::npos
               ? "which is not a number"
               : "which holds a byte that is not UTF-8; save the table as CSV UTF-8");
  }
  if (withPoint && withComma && withPoint->real() != withComma->real()) {
    reject(row, column,
           fmt::format("which could be {} or {}; save the table without thousands separators",
                       withPoint->text(), withComma->text()));
  }
  return withPoint ? withPoint : withComma;
}

std::optional<std::uint64_t> CsvTable::count(const Row& row, std::size_t column) const {
  const std::optional<ValueView> value = number(row, column);
  if (value && value->kind() != ValueView::Kind::Unsigned) {
    reject(row, column, "but it must be a whole number, 0 or more");
  }
  return value ? std::optional(value->size()) : std::nullopt;
}

void CsvTable::reject(const Row& row, std::size_t column, std::string_view problem) const {
  throw Error(ErrorCode::BadInput,
              fmt::format("line {}: {} is {}, {}", row.line, inQuotes(columns_[column]),
                          row.cells[column].empty() ? "empty" : inQuotes(row.cells[column]),
                          problem),
              columns_[column]);
}

} // namespace vcost::io

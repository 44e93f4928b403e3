#include "io/csv_reader.hpp"

#include "core/text.hpp"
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

/// Also drops the no-break spaces that come with text pasted from a page.
std::string_view trimmedCell(std::string_view cell) {
  constexpr std::string_view kNoBreak = "\u00a0";
  for (cell = trimmed(cell); cell.starts_with(kNoBreak) || cell.ends_with(kNoBreak);) {
    cell = trimmed(cell.substr(cell.starts_with(kNoBreak) ? kNoBreak.size() : 0,
                               cell.size() - kNoBreak.size()));
  }
  return cell;
}

class RecordScanner {
public:
  RecordScanner(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  [[nodiscard]] bool atEnd() const { return rest_.empty(); }
  /// The line on which a quote was opened that never closes; otherwise zero.
  [[nodiscard]] std::size_t unclosedQuote() const { return unclosedQuote_; }

  Row next() {
    Row row{line_, {}};
    row.cells.reserve(lastWidth_);
    do {
      if (row.cells.size() == kMostColumns) {
        throw Error(ErrorCode::Limit, fmt::format("line {}: a table may have at most {} columns",
                                                  line_, kMostColumns));
      }
      row.cells.emplace_back(trimmedCell(cell()));
    } while (take(delimiter_));
    take('\r');
    take('\n');
    ++line_;
    lastWidth_ = row.cells.size();
    return row;
  }

private:
  static constexpr std::size_t kMostColumns = 4096;

  bool take(char letter) {
    const bool found = rest_.starts_with(letter);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::string cell() {
    while (take(' ')) {
    }
    std::string text = take('"') ? quotedPart() : "";
    const std::size_t length = unquotedLength();
    text += rest_.substr(0, length);
    rest_.remove_prefix(length);
    return text;
  }

  std::string quotedPart() {
    const std::size_t opened = line_;
    std::string text;
    while (!rest_.empty() && text.size() <= LineReader::kLongestLine) {
      if (take('"') && !rest_.starts_with('"')) {
        return text;
      }
      line_ += rest_.front() == '\n' ? 1U : 0U;
      text += rest_.front();
      rest_.remove_prefix(1);
    }
    unclosedQuote_ = opened;
    return text;
  }

  /// People type Name<half,true> and [64,7] without quotes, so a comma in brackets ends no cell.
  [[nodiscard]] std::size_t unquotedLength() const {
    std::size_t firstDelimiter = std::string_view::npos;
    std::size_t depth = 0;
    std::size_t at = 0;
    for (; at != rest_.size() && rest_[at] != '\n' && rest_[at] != '\r'; ++at) {
      const char letter = rest_[at];
      if (letter == delimiter_ && (depth == 0 || delimiter_ != ',')) {
        return at;
      }
      firstDelimiter = letter == delimiter_ ? std::min(firstDelimiter, at) : firstDelimiter;
      depth += letter == '<' || letter == '[' ? 1 : 0;
      depth -= (letter == '>' || letter == ']') && depth != 0 ? 1 : 0;
    }
    return depth == 0 ? at : std::min(at, firstDelimiter);
  }

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
  std::size_t lastWidth_ = 0;
  std::size_t unclosedQuote_ = 0;
};

std::vector<std::string> keysOf(const std::vector<std::string>& names) {
  std::vector<std::string> keys(names.size());
  std::transform(names.begin(), names.end(), keys.begin(), columnKey);
  return keys;
}

struct Header {
  RecordScanner scanner;
  char delimiter;
  Row row;
};

Header findHeader(std::string_view text, const std::vector<std::string>& required) {
  std::vector<std::string> fewestMissing = required;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    RecordScanner scanner(text, delimiter);
    for (std::size_t i = 0; i != kMostTitleRows && !scanner.atEnd(); ++i) {
      Row row = scanner.next();
      const std::vector<std::string> keys = keysOf(row.cells);
      std::vector<std::string> missing = required;
      std::erase_if(missing, [&](const std::string& name) {
        return std::find(keys.begin(), keys.end(), columnKey(name)) != keys.end();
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

/// Blank, a comment, or Markdown's rule under a header or fence around a block.
bool holdsNoData(const Row& row) {
  return row.cells.front().starts_with('#') || row.cells.front() == "```" ||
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

CsvTable::CsvTable(std::string_view text, const std::vector<std::string>& required) {
  checkLineLengths(text);
  Header header = findHeader(text, required);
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
    addRow(std::move(row));
  }
  for (std::size_t column = 0; column != columns_.size(); ++column) {
    decimalMarks_.push_back(decimalMarkOf(column));
  }
}

void CsvTable::addRow(Row row) {
  while (row.cells.size() > columns_.size() && row.cells.back().empty()) {
    row.cells.pop_back();
  }
  if (holdsNoData(row) || row.cells == columns_) { // Files joined together repeat their header.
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
    reject(row, column, "which is not a number");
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

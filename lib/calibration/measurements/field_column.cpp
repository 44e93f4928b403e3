#include "calibration/measurements/field_column.hpp"

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/written_number.hpp"

#include <algorithm>
#include <string>

namespace vcost::calibration {
namespace {

bool isBooleanCell(std::string_view cell) {
  return equalsIgnoringCase(cell, "true") || equalsIgnoringCase(cell, "false");
}

bool isNumberCell(std::string_view cell) {
  return io::parseWrittenNumber(cell, '.') || io::parseWrittenNumber(cell, ',');
}

/// `cell` with one comma for each run of spaces, commas and semicolons between two elements.
std::string withCommas(std::string_view cell) {
  std::string text;
  bool afterGap = false;
  for (const char letter : cell) {
    if (letter == ' ') {
      afterGap = true;
      continue;
    }
    const bool separates = letter == ',' || letter == ';';
    if (afterGap && !separates && letter != ']' && !text.ends_with('[') && !text.ends_with(',')) {
      text += ',';
    }
    text += separates ? ',' : letter;
    afterGap = false;
  }
  return text;
}

/// In brackets, or several whole numbers. "1 024" is not: an element has no leading zero.
bool isListCell(std::string_view cell) {
  const std::string text = withCommas(cell);
  const std::vector<std::string_view> elements = split(text, ',');
  const auto isWhole = [](std::string_view element) {
    return !element.empty() && element.find_first_not_of("0123456789") == std::string_view::npos &&
           (element.size() == 1 || element.front() != '0');
  };
  return cell.starts_with('[') || (elements.size() > 1 && std::ranges::all_of(elements, isWhole));
}

} // namespace

FieldColumn::FieldColumn(const io::CsvTable& table, std::size_t column,
                         const std::vector<const io::CsvTable::Row*>& rows,
                         std::optional<FieldKind> kind)
    : table_(&table), column_(column), kind_(kind) {
  for (const io::CsvTable::Row* row : rows) {
    const std::string& cell = row->cells[column];
    const bool isList = isListCell(cell);
    const bool isNumber = isNumberCell(cell);
    hasValue_ |= isList || isNumber || isBooleanCell(cell);
    hasList_ |= isList && !isNumber;
    hasNumber_ |= isNumber && !isList;
  }
}

Value FieldColumn::read(const io::CsvTable::Row& row) const {
  const std::string& cell = row.cells[column_];
  if (isBooleanCell(cell)) {
    return equalsIgnoringCase(cell, "true");
  }
  if (isListCell(cell) && meansList(row)) {
    return readList(row);
  }
  if (kind_ == FieldKind::List || (!kind_ && hasList_)) {
    return std::vector{table_->count(row, column_).value_or(0)};
  }
  return Value(table_->number(row, column_).value_or(0));
}

bool FieldColumn::meansList(const io::CsvTable::Row& row) const {
  const std::string& cell = row.cells[column_];
  if (!isNumberCell(cell)) {
    return true;
  }
  if (kind_ && kind_ != FieldKind::List && kind_ != FieldKind::Extent) {
    return false;
  }
  const bool isGrouped = io::parseWrittenNumber(cell, '.').has_value();
  if (hasList_ || (kind_ == FieldKind::List && !hasNumber_) || (kind_ && !isGrouped)) {
    return true;
  }
  if (kind_ != FieldKind::List && isGrouped &&
      (hasNumber_ || cell.find(' ') == std::string::npos)) {
    return false;
  }
  table_->reject(row, column_,
                 "which could be a list or one number; write a list in brackets, as [64,128], and "
                 "a number as 64128 or 64.5");
}

Value FieldColumn::readList(const io::CsvTable::Row& row) const {
  try {
    return io::parseValue(table_->columns()[column_], withCommas(row.cells[column_]));
  } catch (const Error&) {
    table_->reject(row, column_,
                   "but a list holds whole numbers, as in [64,7] or [[0,5,0],[8,5,8]]");
  }
}

} // namespace vcost::calibration

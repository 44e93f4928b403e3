#pragma once

#include "vcost/value.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::io {

/// What a reader asks of a table, beyond its required columns.
struct CsvDemands {
  /// The header must also have one of these columns.
  std::vector<std::string> oneOf{};
  /// Keeps a row that starts with '#' if it has the shape of data, for the reader to judge.
  bool keepsHashRows = false;
};

/// A table as people save it: with commas, semicolons, tabs or bars, titles above the header, blank
/// rows, and numbers with thousands separators. Failures throw BadInput and name the line.
class CsvTable {
public:
  struct Row {
    std::size_t line = 0;
    std::vector<std::string> cells; ///< Trimmed; one for each column.
  };

  static constexpr std::size_t kMostCells = std::size_t{1} << 23;
  static constexpr std::size_t kMostRows = std::size_t{1} << 20;

  /// The header is the first row that has all the `required` columns. `text` is UTF-8.
  CsvTable(std::string_view text, const std::vector<std::string>& required,
           const CsvDemands& demands = {});

  /// As the header spells them. A column without a name has an empty one.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  /// Letter case, spaces, hyphens and underscores do not matter.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view column) const;

  /// Nothing for an empty cell. Throws if it is no number, or could be either of two ("1.467").
  [[nodiscard]] std::optional<ValueView> number(const Row& row, std::size_t column) const;
  /// The same for a whole number, 0 or more.
  [[nodiscard]] std::optional<std::uint64_t> count(const Row& row, std::size_t column) const;

  /// Throws "line L: 'column' is 'cell', `problem`".
  [[noreturn]] void reject(const Row& row, std::size_t column, std::string_view problem) const;

private:
  void addRow(Row row, bool keepsHashRows);
  [[nodiscard]] char decimalMarkOf(std::size_t column) const;

  char delimiter_ = ',';
  std::vector<std::string> columns_;
  std::vector<Row> rows_;
  std::vector<char> decimalMarks_; ///< For each column; zero where the cells do not tell.
};

/// A name as `CsvTable::find` compares it.
[[nodiscard]] std::string columnKey(std::string_view name);

} // namespace vcost::io

#pragma once

#include "io/csv_reader.hpp"

#include <cstddef>
#include <string_view>

namespace vcost::io {

/// Splits a text into rows of trimmed cells. libcsv does that, and this adds line numbers and what
/// people type by hand: Name<half,true> and [64,7] without quotes, and a quote within a cell.
class CsvRecords {
public:
  CsvRecords(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  [[nodiscard]] bool atEnd() const { return rest_.empty(); }
  /// The line on which a quote was opened that never closes; otherwise zero.
  [[nodiscard]] std::size_t unclosedQuote() const { return unclosedQuote_; }

  /// It has at least one cell. Throws Limit if it has too many.
  [[nodiscard]] CsvTable::Row next();

private:
  std::string_view takeLine();

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
  std::size_t unclosedQuote_ = 0;
};

} // namespace vcost::io

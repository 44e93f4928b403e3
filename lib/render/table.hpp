#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::render {

/// Rows of text in aligned columns, for a terminal. Control characters in a cell are escaped.
class Table {
public:
  /// One letter a column: 'l' or 'r' aligns it, and 'w' wraps a last column of prose. Columns
  /// beyond `alignment` are right-aligned.
  explicit Table(std::string_view alignment, std::size_t indent = 0);

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text() const;

  /// In place of those two, for more rows than can be kept: give each to the first of these, and
  /// then each again to the second.
  void widenFor(const std::vector<std::string>& row);
  void appendLine(const std::vector<std::string>& row, std::string& text) const;

private:
  std::string alignment_;
  std::size_t indent_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

} // namespace vcost::render

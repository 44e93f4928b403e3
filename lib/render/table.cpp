#include "render/table.hpp"

#include "core/text.hpp"
#include "render/display_width.hpp"

#include <algorithm>
#include <utility>

namespace vcost::render {
namespace {

constexpr std::size_t kLineWidth = 100;
constexpr std::size_t kNarrowestProse = 40;
constexpr std::string_view kGap = "  ";

std::string wrapped(std::string_view prose, std::size_t margin) {
  const std::size_t width = std::max(kLineWidth, margin + kNarrowestProse) - margin;
  std::string text;
  std::size_t used = 0;
  for (const std::string_view word : split(prose, ' ')) {
    if (used != 0 && used + 1 + displayWidth(word) > width) {
      text.append("\n").append(margin, ' ');
      used = 0;
    } else if (used != 0) {
      text += ' ';
      ++used;
    }
    text += word;
    used += displayWidth(word);
  }
  return text;
}

} // namespace

Table::Table(std::string_view alignment, std::size_t indent)
    : alignment_(alignment), indent_(indent) {}

void Table::add(std::vector<std::string> row) {
  for (std::string& cell : row) {
    cell = printable(cell);
  }
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column != row.size(); ++column) {
      widths[column] = std::max(widths[column], displayWidth(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent_, ' ');
    for (std::size_t column = 0; column != row.size(); ++column) {
      const char alignment = column < alignment_.size() ? alignment_[column] : 'r';
      const std::string padding(widths[column] - displayWidth(row[column]), ' ');
      if (alignment == 'w') {
        line += wrapped(row[column], displayWidth(line));
      } else {
        line += alignment == 'l' ? row[column] + padding : padding + row[column];
      }
      line += kGap;
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

} // namespace vcost::render

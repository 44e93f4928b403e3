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

void Table::add(std::vector<std::string> row) { widenFor(rows_.emplace_back(std::move(row))); }

std::string Table::text() const {
  std::string text;
  for (const auto& row : rows_) {
    appendLine(row, text);
  }
  return text;
}

void Table::widenFor(const std::vector<std::string>& row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (std::size_t column = 0; column != row.size(); ++column) {
    widths_[column] = std::max(widths_[column], displayWidth(printable(row[column])));
  }
}

void Table::appendLine(const std::vector<std::string>& row, std::string& text) const {
  const std::size_t start = text.size();
  text.append(indent_, ' ');
  for (std::size_t column = 0; column != row.size(); ++column) {
    const std::string cell = printable(row[column]);
    const char alignment = column < alignment_.size() ? alignment_[column] : 'r';
    const std::size_t width = displayWidth(cell);
    const std::size_t padding = std::max(widths_.at(column), width) - width;
    if (alignment == 'w') {
      text += wrapped(cell, displayWidth(std::string_view(text).substr(start)));
    } else if (alignment == 'l') {
      text.append(cell).append(padding, ' ');
    } else {
      text.append(padding, ' ').append(cell);
    }
    text += kGap;
  }
  text.resize(std::max(start, text.find_last_not_of(' ') + 1));
  text += '\n';
}

} // namespace vcost::render

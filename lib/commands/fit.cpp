#include "commands/fit.hpp"

#include "core/text.hpp"
#include "render/table.hpp"

#include <fmt/core.h>

namespace vcost::commands {

std::string fitsText(const std::vector<formula::Entry>& entries) {
  std::vector<std::string> paragraphs;
  for (const formula::Entry& entry : entries) {
    render::Table table("lw", 2);
    table.add({"cycles", entry.cycles.text()});
    if (entry.fallback) {
      table.add({"fallback", entry.fallback->text()});
    }
    if (entry.error) {
      table.add({"error", fmt::format("median {:.2f}%, worst {:.2f}%, cross-validated on {} rows",
                                      100 * entry.error->median, 100 * entry.error->worst,
                                      entry.error->rows)});
    }
    std::vector<std::string> varied;
    for (const formula::Range& range : entry.ranges) {
      if (range.least != range.most) {
        varied.push_back(
            fmt::format("{} from {} to {}", range.quantity.text(), range.least, range.most));
      }
    }
    if (!varied.empty()) {
      table.add({"measured", join(varied, ", ")});
    }
    paragraphs.push_back(printable(entry.vertex) + '\n' + table.text());
  }
  return join(paragraphs, "\n");
}

} // namespace vcost::commands

#include "report/fit_report.hpp"

#include "core/text.hpp"
#include "report/table.hpp"

#include <fmt/core.h>

namespace vcost::report {

std::string fitsText(const std::vector<fit::Entry>& entries) {
  std::vector<std::string> paragraphs;
  for (const fit::Entry& entry : entries) {
    Table table("lw", 2);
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
    for (const fit::Range& range : entry.ranges) {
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

} // namespace vcost::report

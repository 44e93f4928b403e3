#include "machines/ipu/planner/partition_text.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::planner {
namespace {

std::string joinNumbers(const std::vector<std::uint64_t>& numbers, std::string_view separator) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  for (const std::uint64_t number : numbers) {
    texts.push_back(std::to_string(number));
  }
  return join(texts, separator);
}

} // namespace

std::string partitionText(const Partition& partition) {
  const Partition::Splits& splits = partition.splits;
  std::vector<std::string> parts;
  const auto addSplit = [&](std::string_view name, const std::vector<std::uint64_t>& ways) {
    if (std::any_of(ways.begin(), ways.end(), [](std::uint64_t each) { return each != 1; })) {
      parts.push_back(fmt::format("{} {}", name, joinNumbers(ways, "x")));
    }
  };
  addSplit("groups", {splits.groups});
  addSplit("rows", {splits.rows});
  addSplit("field", splits.field);
  addSplit("kernel", {splits.kernel});
  addSplit("in", {splits.inChannels});
  addSplit("out", {splits.outChannels});
  addSplit("serial in", {partition.serialInChannels});
  addSplit("serial out", {partition.serialOutChannels});
  addSplit("serial rows", {partition.serialRows});
  addSplit("serial field", {partition.serialField});
  addSplit("serial groups", {partition.serialGroups});
  std::string text = parts.empty() ? "not split" : join(parts, ", ");
  text += partition.foldKernel ? "; folded" : "";
  if (!partition.expandedDims.empty()) {
    text += "; expanded " + joinNumbers(partition.expandedDims, ",");
  }
  return text + (partition.swapOperands ? "; swapped" : "");
}

} // namespace vcost::planner

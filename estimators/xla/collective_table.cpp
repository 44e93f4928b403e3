#include "xla/collective_table.hpp"

#include <algorithm>
#include <tuple>

namespace vcost::xla {
namespace {

using MeasurementsByPattern = std::map<std::string_view, TransferCurve::Measurements>;

CollectiveSeries seriesOf(std::string_view type, GroupShape shape,
                          const MeasurementsByPattern& byPattern) {
  const bool hasConsecutive = byPattern.contains("");
  std::vector<std::string> patterns;
  TransferCurve::Measurements slowest;
  for (const auto& [pattern, measurements] : byPattern) {
    patterns.emplace_back(pattern);
    if (pattern.empty() || !hasConsecutive) {
      for (const auto& [bytes, seconds] : measurements) {
        slowest[bytes] = std::max(slowest[bytes], seconds);
      }
    }
  }
  return {std::string(type), shape, std::move(patterns), TransferCurve(slowest)};
}

/// The larger over the smaller.
double timesApart(std::uint64_t a, std::uint64_t b) {
  return static_cast<double>(std::max(a, b)) / static_cast<double>(std::min(a, b));
}

} // namespace

CollectiveTable::ByDevice CollectiveTable::index(const std::vector<CollectiveRow>& rows) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view, GroupShape>;
  std::map<Key, MeasurementsByPattern> sorted;
  for (const CollectiveRow& row : rows) {
    // A rate gives no time for an empty transfer.
    if (row.bytes != 0 && row.bytesPerSecond > 0 && row.groups != 0 && row.devicesPerGroup != 0) {
      const Key key{row.device, row.opcode, row.type, {row.groups, row.devicesPerGroup}};
      sorted[key][row.pattern][row.bytes] = static_cast<double>(row.bytes) / row.bytesPerSecond;
    }
  }
  ByDevice tables;
  for (const auto& [key, byPattern] : sorted) {
    const auto& [device, opcode, type, shape] = key;
    tables[std::string(device)].byOpcode_[std::string(opcode)].push_back(
        seriesOf(type, shape, byPattern));
  }
  return tables;
}

const CollectiveSeries* CollectiveTable::closest(std::string_view opcode, std::string_view type,
                                                 GroupShape shape) const {
  const auto found = byOpcode_.find(opcode);
  if (found == byOpcode_.end()) {
    return nullptr;
  }
  // A device on its own sends nothing, so its rows say nothing about the links.
  const auto isUseless = [&](const CollectiveSeries& series) {
    return series.shape.devicesPerGroup == 1 && shape.devicesPerGroup != 1;
  };
  const auto distance = [&](const CollectiveSeries& series) {
    return std::tuple(isUseless(series),
                      timesApart(series.shape.devicesPerGroup, shape.devicesPerGroup),
                      timesApart(series.shape.groups, shape.groups), series.type != type);
  };
  const CollectiveSeries& best =
      *std::min_element(found->second.begin(), found->second.end(),
                        [&](const CollectiveSeries& a, const CollectiveSeries& b) {
                          return distance(a) < distance(b);
                        });
  return isUseless(best) ? nullptr : &best;
}

std::vector<std::string> CollectiveTable::opcodes() const {
  std::vector<std::string> names;
  names.reserve(byOpcode_.size());
  for (const auto& [opcode, series] : byOpcode_) {
    names.push_back(opcode);
  }
  return names;
}

} // namespace vcost::xla

#pragma once

#include "xla/tables.hpp"
#include "xla/transfer_curve.hpp"

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::xla {

/// How devices take part in a collective. Every group runs it at the same time.
struct GroupShape {
  std::uint64_t groups = 1;
  std::uint64_t devicesPerGroup = 1;

  friend auto operator<=>(const GroupShape&, const GroupShape&) = default;
};

/// The rows of one device and opcode that a query can tell apart only by their size.
struct CollectiveSeries {
  std::string type;
  GroupShape shape;
  /// The rows' patterns. If the empty one, for consecutive devices, is among them, it comes first
  /// and only its rows count. Otherwise the slowest counts at each size.
  std::vector<std::string> patterns;
  TransferCurve curve;
};

/// The collectives measured on one device.
class CollectiveTable {
public:
  using ByDevice = std::map<std::string, CollectiveTable, std::less<>>;

  [[nodiscard]] static ByDevice index(const std::vector<CollectiveRow>& rows);

  /// The series most like the one asked for: first in devices per group, then in groups, then in
  /// type. Null if there is none to go by.
  [[nodiscard]] const CollectiveSeries* closest(std::string_view opcode, std::string_view type,
                                                GroupShape shape) const;

  [[nodiscard]] std::vector<std::string> opcodes() const;

private:
  std::map<std::string, std::vector<CollectiveSeries>, std::less<>> byOpcode_;
};

} // namespace vcost::xla

#include "systolic/array.hpp"

#include "vcost/error.hpp"

#include <algorithm>
#include <string>

namespace vcost::systolic {
namespace {

/// In the order of Dataflow.
constexpr std::array<std::string_view, 3> kDataflowNames{"ws", "os", "is"};
constexpr double kLongestSide = 65536;

Settings derive(const Target& target) {
  const Array array(target);
  const double peak = 2 * (array.rows * array.columns).real() * target.clockHz();
  for (const Setting& setting : target.settings()) {
    if (setting.key.starts_with("matrixFlopsPerSecond.")) {
      throw Error(ErrorCode::BadTarget,
                  "target key '" + setting.key +
                      "' cannot be set: an array's peak follows from rows, columns and clockHz",
                  setting.key);
    }
  }
  Settings derived{{"cores", std::to_string(array.rows.value()) + " x " +
                                 std::to_string(array.columns.value()) + " cells"}};
  for (const Element type : kCellTypes) {
    derived.emplace_back(std::string("matrixFlopsPerSecond.").append(spelling(type)), peak);
  }
  return derived;
}

} // namespace

Array::Array(const Target& target) {
  target.requireKind("systolic");
  const std::optional<std::string_view> flow = target.text("dataflow");
  if (!flow) {
    throw Error(ErrorCode::BadTarget, "the target was made without the registry that declares its "
                                      "kind; get it from Registry::target");
  }
  dataflow =
      static_cast<Dataflow>(std::ranges::find(kDataflowNames, *flow) - kDataflowNames.begin());
  rows = Count::floor(target.number("rows").value_or(0));
  columns = Count::floor(target.number("columns").value_or(0));
  if (const std::optional<double> bandwidth = target.number("memoryBytesPerSecond")) {
    cyclesPerByte = target.clockHz() / *bandwidth;
  }
  launchCycles =
      Count::round(target.number("launchNanoseconds").value_or(0) * target.clockHz() / 1e9);
}

MachineKind kind() {
  using enum TargetKey::Domain;
  return {.name = "systolic",
          .keys = {TargetKey(Whole, "rows",
                             "Rows of cells, each of which multiplies and adds once a cycle")
                       .between(1, kLongestSide),
                   TargetKey(Whole, "columns", "Columns of cells").between(1, kLongestSide),
                   TargetKey(Text, "dataflow",
                             "What stays in the cells: weights (ws), outputs (os) or inputs (is)")
                       .among({kDataflowNames.begin(), kDataflowNames.end()})
                       .byDefault("ws")},
          .derive = derive};
}

} // namespace vcost::systolic

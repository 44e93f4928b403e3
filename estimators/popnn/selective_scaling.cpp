// The last step of an average pooling whose windows differ in size, as they do at a padded edge.

#include "popnn/compiled_code.hpp"
#include "popnn/families.hpp"

namespace vcost::popnn {
namespace {

/// Runs of neighbouring positions that have one divisor.
struct ScaledRuns {
  Count runs;
  Count positions;
};

ScaledRuns scaledRunsOf(const Vertex& v) {
  if (v.has("positions")) {
    return {.runs = min(v.number("positions"), 1), .positions = v.number("positions")};
  }
  constexpr std::size_t kNumbersInRun = 3;
  ScaledRuns all;
  for (const List row : v.rows("scaleWorklist")) {
    v.require(row.size() % kNumbersInRun == 0, "scaleWorklist",
              "must hold whole triples in each row: offset, positions, divisor");
    for (std::size_t start = 0; start != row.size(); start += kNumbersInRun) {
      all.runs += 1;
      all.positions += row[start + 1];
    }
  }
  return all;
}

Estimate selectiveScaling(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kConstant = 10;
  constexpr Operations kEntry{.loads = 4, .integer = 2, .branches = 1};
  // The worklist has a row for each worker, though one of them goes through all.
  constexpr Operations kRow{.loads = 1, .integer = 4, .branches = 2};
  constexpr Operations kRun{.loads = 3, .integer = 3, .branches = 1};
  constexpr Operations kPosition{.integer = 2, .branches = 1};
  constexpr Operations kGroup{.loads = 1, .integer = 2, .branches = 1};
  constexpr Operations kChannel{.loads = 1, .valueStores = 1, .branches = 1, .divisions = 1};
  if (!(v.has("positions") || v.has("scaleWorklist")) || !v.has("numChanGroups") ||
      !v.has("chansPerGroup")) {
    return withoutWork(v, kConstant, "'positions', 'numChanGroups' and 'chansPerGroup'");
  }
  const ScaledRuns work = scaledRunsOf(v);
  const Count groups = work.positions * v.number("numChanGroups");
  const Count elements = groups * v.number("chansPerGroup");
  const Count walking = kEntry.cycles(type) + ipu.workerContexts * kRow.cycles(type) +
                        work.runs * kRun.cycles(type) + work.positions * kPosition.cycles(type) +
                        groups * kGroup.cycles(type);
  return {.cycles = v.part("walking the worklist", walking) +
                    v.part("dividing", elements * kChannel.cycles(type)),
          .flops = elements * kChannel.flops()};
}

} // namespace

void addSelectiveScaling(Registry& registry) {
  registry.add(compiledFamily<selectiveScaling>({
      .name = "popnn::SelectiveScaling",
      .summary = "Divides pooled sums by their windows' sizes, where those differ",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float); },
      .fields =
          FieldSpecs{field::rows("scaleWorklist", "Rows of triples: offset, positions, divisor")
                         .optional()
                         .forExample({{0, 7, 6, 7, 1, 4}}),
                     workField("positions", "Output positions to divide, taken as one run", 28)
                         .insteadOf("scaleWorklist"),
                     workField("numChanGroups", "Groups of channels", 2),
                     workField("chansPerGroup", "Channels in a group", 8),
                     field::extent("inOut", "Elements in each group of channels").optional()},
  }));
}

} // namespace vcost::popnn

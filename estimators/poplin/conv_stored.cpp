#include "poplin/conv_stored.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace vcost::poplin {
namespace {

using WorklistRow = std::vector<std::uint64_t>;

/// Several times what the memory of a tile holds.
constexpr std::uint64_t kMostWorklistNumbers = std::uint64_t{1} << 22;

void appendRun(WorklistRow& row, const WorklistWriter& writer, Count length) {
  const std::size_t start = row.size();
  row.resize(start + writer.format.numbers);
  row[start + writer.format.lengthAt] = writer.stored(length).value();
}

/// The runs from position `begin` to `end`, each cut where its row of the output ends.
void appendRuns(WorklistRow& row, const WorklistWriter& writer, Count begin, Count end,
                Count rowLength) {
  while (begin != end) {
    const Count length = min(end - begin, rowLength - begin % rowLength);
    appendRun(row, writer, length);
    begin += length;
  }
}

} // namespace

Fields storedConvGroups(ConvGroups groups, Count weightRowsPerGroup) {
  return {{"numConvGroupsM1", groups.conv - 1},
          {"numOutGroupsM1", groups.out - 1},
          {"in", groups.conv * groups.in},
          {"out", groups.conv * groups.out},
          {"weights", groups.all() * weightRowsPerGroup}};
}

Field WorklistWriter::flat(const PlainWork& work) const {
  WorklistRow runs;
  for (Count worker = 0; worker != workers; worker += 1) {
    appendRun(runs, *this, work.shareOf(worker, workers));
  }
  return {"worklists", std::move(runs)};
}

Field WorklistWriter::rows(const PlainWork& work, Count kernelPositions, Count repeats) const {
  const Count mostRuns = ceilDiv(work.positions, work.rowLength) + workers;
  if (mostRuns * kernelPositions * repeats * format.numbers > kMostWorklistNumbers) {
    throw Error(ErrorCode::Limit,
                fmt::format("its estimator reads 'worklists', which for this work would hold more "
                            "than {} numbers",
                            kMostWorklistNumbers),
                "worklists");
  }
  std::vector<WorklistRow> all((workers * kernelPositions).value());
  Count begin;
  for (std::size_t worker = 0; worker != workers; ++worker) {
    const Count end = begin + work.shareOf(worker, workers);
    for (Count repeat = 0; repeat != repeats; repeat += 1) {
      appendRuns(all[worker], *this, begin, end, work.rowLength);
    }
    begin = end;
  }
  for (std::size_t row = workers.value(); row != all.size(); ++row) {
    all[row] = all[row - workers.value()];
  }
  return {"worklists", std::move(all)};
}

} // namespace vcost::poplin

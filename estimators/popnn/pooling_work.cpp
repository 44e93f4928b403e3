#include "popnn/pooling_work.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::popnn {
namespace {

/// A sweep is stored as an output offset, an input offset and its steps.
constexpr std::size_t kNumbersPerSweep = 3;

void checkPoolingWorkList(const Vertex& v, List rowEnds, Rows workList, Count workers) {
  if (rowEnds.size() != workers) {
    v.reject("startPos", fmt::format("needs one entry for each of the {} workers, but has {}",
                                     workers.value(), rowEnds.size()));
  }
  v.require(std::is_sorted(rowEnds.stored().begin(), rowEnds.stored().end()), "startPos",
            "must not decrease: each entry counts the rows of its worker and all earlier ones");
  if (const Count dealt = rowEnds[workers - 1]; dealt != workList.size()) {
    v.reject("startPos",
             fmt::format("must end with the number of rows in 'workList', {}, but ends with {}",
                         workList.size(), dealt.value()));
  }
  for (const List row : workList) {
    v.require(row.size() % kNumbersPerSweep == 0, "workList",
              "needs whole triples in each row: output offset, input offset, positions minus one");
  }
  v.require(!v.has("offsetBase") || v.size("offsetBase") == 2 * workList.size(), "offsetBase",
            "needs two numbers for each row of 'workList'");
}

} // namespace

FieldSpecs PoolingWork::fields() {
  return {
      field::number("initInfo", "Output positions, each with all channels").forExample(24),
      field::number("chansPerGroupDM1", "Vectors of channels in a group, minus one").forExample(0),
      field::number("numChanGroupsM1", "Groups of channels, minus one").forExample(1),
      field::list("startPos", "For each worker, the row of 'workList' before which it stops")
          .pricedByLayout()
          .forExample({1, 2, 3, 4, 5, 6}),
      field::rows("workList", "For each output row or part of one, a triple for each place in the "
                              "window: output offset, input offset, positions minus one")
          .pricedByLayout(LayoutUse::VectorList)
          .forExample(std::vector<std::vector<std::uint64_t>>(6, {0, 0, 3, 0, 1, 3})),
      field::list("offsetBase", "For each row of 'workList', its output and input offsets")
          .onlyWith("workList"),

      field::number("outputPositions", "Output positions (batch x height x width), each with all "
                                       "channels, to split evenly over the workers")
          .insteadOf("initInfo")
          .insteadOf("startPos")
          .insteadOf("workList")
          .forExample(24),
      field::number("outputWidth", "Positions in one row of the output; if left out, all of them")
          .atLeast(1)
          .onlyWith("outputPositions")
          .forExample(8),
      field::number("windowSize", "Inputs that each position combines, 9 for 3x3; must be given")
          .atLeast(1)
          .onlyWith("outputPositions")
          .forExample(2),
      field::number("chansPerGroup", "Channels in a group, which is padded to whole vectors")
          .atLeast(1)
          .insteadOf("chansPerGroupDM1")
          .forExample(4),
      field::number("numChanGroups", "Groups of channels")
          .atLeast(1)
          .insteadOf("numChanGroupsM1")
          .forExample(2),
  };
}

PoolingWork::PoolingWork(const Vertex& v, const IpuTarget& ipu, Type type)
    : workers_(ipu.workerContexts), vectorWidth_(ipu.vectorWidth(type)),
      groups_(v.has("numChanGroups") ? v.number("numChanGroups") : v.number("numChanGroupsM1") + 1),
      vectorsPerGroup_(v.has("chansPerGroup") ? ceilDiv(v.number("chansPerGroup"), vectorWidth_)
                                              : v.number("chansPerGroupDM1") + 1) {
  if (v.has("outputPositions")) {
    v.require(v.has("windowSize"), "windowSize",
              "is missing; 'outputPositions' needs it, as in windowSize=9 for a 3x3 window");
    positions_ = v.number("outputPositions");
    rowLength_ = v.has("outputWidth") ? v.number("outputWidth") : positions_;
    windowSize_ = v.number("windowSize");
  } else {
    positions_ = v.number("initInfo");
    rowEnds_ = v.list("startPos");
    workList_ = v.rows("workList");
    checkPoolingWorkList(v, rowEnds_, workList_, workers_);
  }
}

PoolingShare PoolingWork::shareOf(Count worker) const {
  return rowEnds_.empty() ? evenShare(worker) : storedShare(worker);
}

PoolingShare PoolingWork::storedShare(Count worker) const {
  const Count begin = worker == 0 ? 0 : rowEnds_[worker - 1];
  const Count end = rowEnds_[worker];
  PoolingShare share{.rows = end - begin, .sweeps = 0, .steps = 0};
  for (Count index = begin; index != end; index += 1) {
    const List row = workList_[index];
    share.sweeps += row.size() / kNumbersPerSweep;
    for (std::size_t at = kNumbersPerSweep - 1; at < row.size(); at += kNumbersPerSweep) {
      share.steps += row[at];
    }
  }
  return share;
}

/// PopLibs cuts the positions into one stretch a worker without regard to rows, so a row that is
/// cut costs both workers a row.
PoolingShare PoolingWork::evenShare(Count worker) const {
  const Count begin = evenStart(worker);
  const Count end = evenStart(worker + 1);
  if (begin == end) {
    return {};
  }
  const Count rows = ceilDiv(end, rowLength_) - begin / rowLength_;
  return {.rows = rows, .sweeps = rows * windowSize_, .steps = (end - begin - rows) * windowSize_};
}

Fields PoolingWork::stored() const {
  constexpr Count kMostSweeps = 1U << 20U; // Several times what the memory of a tile holds.
  Fields fields{{"numChanGroupsM1", groups_ - 1}, {"chansPerGroupDM1", vectorsPerGroup_ - 1}};
  if (!rowEnds_.empty()) {
    return fields;
  }
  if ((ceilDiv(positions_, max(rowLength_, 1)) + workers_) * windowSize_ > kMostSweeps) {
    throw Error(ErrorCode::Limit,
                fmt::format("its estimator reads 'workList', which for this work would hold more "
                            "than {} triples",
                            kMostSweeps.value()),
                "workList");
  }
  std::vector<std::vector<std::uint64_t>> workList;
  std::vector<std::uint64_t> rowEnds;
  rowEnds.reserve(workers_.value());
  for (Count worker = 0; worker != workers_; worker += 1) {
    const Count end = evenStart(worker + 1);
    for (Count position = evenStart(worker); position != end;) {
      const Count length = min(end - position, rowLength_ - position % rowLength_);
      auto& row = workList.emplace_back((windowSize_ * kNumbersPerSweep).value());
      for (std::size_t at = kNumbersPerSweep - 1; at < row.size(); at += kNumbersPerSweep) {
        row[at] = (length - 1).value();
      }
      position += length;
    }
    rowEnds.push_back(workList.size());
  }
  fields.emplace_back("initInfo", positions_);
  fields.emplace_back("startPos", std::move(rowEnds));
  fields.emplace_back("workList", std::move(workList));
  return fields;
}

} // namespace vcost::popnn

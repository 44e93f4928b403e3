#pragma once

// The fields that the convolution families share, as stored and in plain terms.

#include "common/agreement.hpp"
#include "poplin/conv_work.hpp"
#include "vcost/vertex.hpp"

#include <initializer_list>
#include <vector>

namespace vcost::poplin {

[[nodiscard]] FieldSpecs joinedConvFields(std::initializer_list<FieldSpecs> parts);

/// The count `plain`, and the field `minusOne` that stores it.
[[nodiscard]] FieldSpecs convCountFields(std::string_view plain, std::string_view minusOne,
                                         std::string_view meaning);
/// The counts that `convGroupsOf` reads.
[[nodiscard]] FieldSpecs convGroupFields(std::uint64_t leastInGroups);
/// The edges that `checkConvEdges` reads.
[[nodiscard]] FieldSpecs convEdgeFields();
/// 'kernelHeight', which comes with 'kernelWidth'.
[[nodiscard]] FieldSpec kernelHeightField();

/// 'worklists' as one run for each worker, or one row for each. `example` is one worker's run.
[[nodiscard]] FieldSpec flatWorklistField(const RunFormat& format,
                                          const std::vector<std::uint64_t>& example);
[[nodiscard]] FieldSpec worklistRowsField(std::string_view rows, const RunFormat& format,
                                          const std::vector<std::uint64_t>& example);

/// 'outputPositions' and 'workerPositions'. Either replaces the fields `stored`, and `mapping` says
/// what those then are.
[[nodiscard]] FieldSpecs plainWorkFields(std::initializer_list<std::string_view> stored,
                                         std::string_view mapping);
/// A number, 1 or more, that has a meaning only when the work is in plain terms.
[[nodiscard]] FieldSpec plainWorkDetail(std::string_view name, std::string_view meaning);
[[nodiscard]] FieldSpec outputWidthField();
[[nodiscard]] FieldSpec outputStrideField();

[[noreturn, gnu::cold]] void rejectWorkerPositions(const Vertex& v, Count workers);

[[nodiscard]] inline Count convCountOf(const Vertex& v, const FieldKey& plain,
                                       const FieldKey& minusOne) {
  return v.has(plain) ? v.number(plain) : v.number(minusOne) + 1;
}

inline void checkConvEdges(const Vertex& v, ConvGroups groups, Count weightRowsPerGroup = 1) {
  ipu::requireSize(v, "in", groups.conv * groups.in, "a row for each group of input channels");
  ipu::requireSize(v, "out", groups.conv * groups.out, "a row for each group of output channels");
  ipu::requireSize(v, "weights", groups.all() * weightRowsPerGroup,
                   "a row for each pass over the output");
}

[[nodiscard]] inline ConvGroups convGroupsOf(const Vertex& v) {
  const ConvGroups groups{.conv = convCountOf(v, "numConvGroups", "numConvGroupsM1"),
                          .in = v.number("numInGroups"),
                          .out = convCountOf(v, "numOutGroups", "numOutGroupsM1")};
  checkConvEdges(v, groups);
  return groups;
}

/// The work of a query that has no 'worklists'.
[[nodiscard]] inline PlainWork plainWorkOf(const Vertex& v, const IpuTarget& ipu) {
  const bool isListed = v.has("workerPositions");
  const List byWorker = isListed ? v.list("workerPositions") : List();
  if (byWorker.size() > ipu.workerContexts) {
    rejectWorkerPositions(v, ipu.workerContexts);
  }
  const Count positions = isListed ? sum(byWorker) : v.number("outputPositions");
  return {.positions = positions,
          .rowLength = v.has("outputWidth") ? v.number("outputWidth") : max(positions, 1),
          .byWorker = byWorker};
}

/// The 'zerosInfo' that goes with work in plain terms.
[[nodiscard]] inline Count plainPartialsOf(const Vertex& v, const PlainWork& work) {
  return work.positions * v.number("outputStride") * v.number("outChansPerGroup");
}

[[nodiscard]] inline Estimate convEstimate(const Vertex& v, const ConvCost& cost) {
  return {.cycles = (cost.zeroing == 0 ? 0 : v.part("zeroing the partials", cost.zeroing)) +
                    v.part("supervisor", cost.supervisor) + v.part("workers", cost.workers),
          .flops = cost.flops};
}

} // namespace vcost::poplin

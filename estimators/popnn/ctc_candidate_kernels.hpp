#pragma once

// The steps of the CTC beam search that are compiled from C++. Each first loads the flag that ends
// the search, and the pointers and numbers that it uses; a scalar edge takes two loads.

#include "popnn/compiled_code.hpp"
#include "popnn/ctc.hpp"

namespace vcost::popnn {

/// The beam's output stays as it is if a blank follows, or its last symbol again.
[[nodiscard]] inline Estimate generateCopy(const Vertex& v, const IpuTarget& /*ipu*/, Type /*in*/,
                                           Type partials) {
  constexpr Operations kCopy{.loads = 21,
                             .stores = 2,
                             .valueStores = 5,
                             .integer = 4,
                             .branches = 3,
                             .floating = 2,
                             .logAdds = 1};
  if (!v.has("beamIdx")) {
    return withoutWork(v, kCtcConstant, "'beamIdx'");
  }
  return {.cycles = kCopy.cycles(partials), .flops = kCopy.flops()};
}

/// A pass picks one of a beam's two probabilities, and writes the five parts of a candidate.
[[nodiscard]] inline Estimate generateExtensions(const Vertex& v, const IpuTarget& /*ipu*/,
                                                 Type /*in*/, Type partials) {
  constexpr CompiledLoop kExtend{
      .once = {.loads = 17, .integer = 4, .branches = 2},
      .eachPass = {
          .loads = 3, .stores = 2, .valueStores = 3, .integer = 2, .branches = 2, .floating = 1}};
  if (v.has("beams")) {
    return kExtend.of(v, v.number("beams"), partials);
  }
  if (!v.has("startBeam") || !v.has("endBeam")) {
    return withoutWork(v, kCtcConstant, "'beams'");
  }
  const Count start = v.number("startBeam");
  v.require(start <= v.number("endBeam"), "endBeam", "must be at least 'startBeam'");
  return kExtend.of(v, v.number("endBeam") - start, partials);
}

/// A pass steps back through both histories. At the end the two candidates are added up.
[[nodiscard]] inline Estimate mergeCandidates(const Vertex& v, const IpuTarget& /*ipu*/,
                                              Type partials) {
  constexpr CompiledLoop kMerge{
      .once =
          {.loads = 30, .stores = 2, .valueStores = 2, .integer = 13, .branches = 4, .logAdds = 2},
      .eachPass = {.loads = 4, .integer = 2, .branches = 2}};
  return v.has("comparedSymbols") ? kMerge.of(v, v.number("comparedSymbols"), partials)
                                  : withoutWork(v, kCtcConstant, "'comparedSymbols'");
}

/// The search passes over all versions but the last, which it then copies.
[[nodiscard]] inline Estimate selectCopy(const Vertex& v, const IpuTarget& /*ipu*/, Type partials) {
  constexpr CompiledLoop kSelect{
      .once = {.loads = 18, .stores = 2, .valueStores = 3, .integer = 1, .branches = 2},
      .eachPass = {.loads = 1, .integer = 2, .branches = 2}};
  return v.has("numCandidates") ? kSelect.of(v, minusOrZero(v.number("numCandidates"), 1), partials)
                                : withoutWork(v, kCtcConstant, "'numCandidates'");
}

/// Each copy is taken to have been merged, so that a pass strikes out one extension.
[[nodiscard]] inline Estimate selectExtensions(const Vertex& v, const IpuTarget& /*ipu*/,
                                               Type partials) {
  constexpr CompiledLoop kStrikeOut{
      .once = {.loads = 7, .branches = 2},
      .eachPass = {.loads = 1, .stores = 1, .valueStores = 1, .integer = 3, .branches = 2}};
  return v.has("numCopyCandidates") ? kStrikeOut.of(v, v.number("numCopyCandidates"), partials)
                                    : withoutWork(v, kCtcConstant, "'numCopyCandidates'");
}

/// A pass follows one link of the history, and writes its symbol.
[[nodiscard]] inline Estimate generateOutput(const Vertex& v, const IpuTarget& /*ipu*/,
                                             Type symbol) {
  constexpr CompiledLoop kTraceBack{
      .once = {.loads = 11, .stores = 1, .integer = 8, .branches = 3},
      .eachPass = {.loads = 2, .stores = 1, .integer = 2, .branches = 1}};
  if (v.has("outputLength")) {
    return kTraceBack.of(v, v.number("outputLength"), symbol);
  }
  return v.has("beamOutput") ? kTraceBack.of(v, v.number("beamOutput"), symbol)
                             : withoutWork(v, kCtcConstant, "'outputLength'");
}

} // namespace vcost::popnn

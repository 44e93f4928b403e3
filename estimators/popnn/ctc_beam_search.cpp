// CTC decoding by beam search. Each time step makes candidates from the beams, merges those that
// spell the same output, and keeps the most probable as the new beams.

#include "common/doubt.hpp"
#include "common/loops.hpp"
#include "popnn/ctc.hpp"
#include "popnn/ctc_candidate_kernels.hpp"
#include "popnn/families.hpp"
#include "popnn/unpriced.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace vcost::popnn {
namespace {

using namespace ipu;

/// A candidate is stored as one edge for each of these.
constexpr std::array<UnpricedField, 5> kCandidateParts{{
    {"Parent", "Parent beams"},
    {"Addend", "Appended symbols"},
    {"BeamProbNonBlank", "Probabilities of ending in a symbol"},
    {"BeamProbBlank", "Probabilities of ending in a blank"},
    {"BeamProbTotal", "Total probabilities"},
}};

/// Passes of a loop that takes two candidates at a time, after the first.
Count candidatePairs(Count candidates) { return (candidates - 1) / 2; }

Estimate rankCandidates(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSupervisor = 22;
  constexpr Count kClearBeam = 11;
  constexpr Count kWorkerSetup = 28; // With the copying of one winner.
  constexpr Count kPerRanked = 28;
  constexpr Count kComparePair = 3;
  const Count candidates = v.number("totalCandidates");
  const Count first = v.number("firstCandidateToRank");
  const Count end = v.number("lastCandidateToRank");
  v.require(first <= end, "lastCandidateToRank", "must be at least 'firstCandidateToRank'");
  v.require(end <= candidates, "lastCandidateToRank", "must be at most 'totalCandidates'");
  const Count ranked = end - first;
  const Count busiest = kWorkerSetup + ceilDiv(ranked, ipu.workerContexts) *
                                           (kPerRanked + kComparePair * candidatePairs(candidates));
  return {.cycles = onAllWorkers(ipu, kSupervisor + kClearBeam * v.number("beamwidth"), busiest),
          .flops = 2 * ranked * candidates};
}

Estimate reduceCandidates(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSupervisor = 36;
  constexpr Count kWorkerSetup = 19;
  const Count candidates = v.number("totalCandidates");
  return {.cycles = onAllWorkers(ipu, kSupervisor, kWorkerSetup + candidatePairs(candidates)),
          .flops = candidates * kCandidateParts.size()};
}

Estimate updateBeams(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSupervisor = 28;
  constexpr Count kWorkerSetup = 17;
  constexpr Count kPerBeam = 7;
  return {.cycles =
              onAllWorkers(ipu, kSupervisor, kWorkerSetup + kPerBeam * v.number("beamwidth"))};
}

Combinations beamTypes() { return oneOf(Type::Half, Type::Float) * oneOf(Type::UnsignedInt); }

/// `fields`, and the edges of the candidates in each of `groups`.
FieldSpecs withCandidates(FieldSpecs fields, std::initializer_list<std::string_view> groups) {
  for (const std::string_view group : groups) {
    for (const auto& [part, meaning] : kCandidateParts) {
      fields.push_back(field::number(fmt::format("{}{}", group, part), meaning).optional());
    }
  }
  return fields;
}

constexpr UnpricedField kBeamAddend{"beamAddend", "Symbols in the beams' history"};
constexpr UnpricedField kBeamParent{"beamParent", "Parents in the beams' history"};
constexpr UnpricedField kBeamLength{"beamLength", "Lengths of the beams' outputs"};
constexpr UnpricedField kBeamNonBlank{"beamProbNonBlank", "Probabilities of ending in a symbol"};
constexpr UnpricedField kBeamBlank{"beamProbBlank", "Probabilities of ending in a blank"};
constexpr UnpricedField kBeamTotal{"beamProbTotal", "Total probabilities of the beams"};
constexpr UnpricedField kBeamOutputs{"lastBeamOutputs", "Last symbols of the beams"};
constexpr UnpricedField kBeamWidth{"beamwidth", "Beams kept"};
constexpr UnpricedField kBlankClass{"blankClass", "The class of the blank"};
constexpr UnpricedField kClassCount{"numClassesIncBlank", "Classes, with the blank"};
constexpr UnpricedField kComplete{"complete", "1 once the input has ended"};
constexpr UnpricedField kDataLength{"dataLength", "Time steps in the input"};
constexpr UnpricedField kLogProbs{"logProbs", "Input elements: time steps times classes"};
constexpr UnpricedField kTimestep{"currentTimestep", "The time step that the search has reached"};

FieldSpec beamCount() { return field::number(kBeamWidth.name, kBeamWidth.meaning).forExample(8); }

template <auto Formula> Estimate onOneWorker(const Vertex& v, const IpuTarget& ipu) {
  return doubted(v, Formula(v, ipu), kSharedButOnOneWorker);
}

/// Completes and adds a family whose float vertex runs on all workers, and whose half one on one.
template <auto Formula> void addSharedIfFloat(Registry& registry, Family family) {
  family.summary += ", on all workers if float, and on one if half";
  family.parameters = {"partialsType", "symbolType"};
  family.runsOn = RunsOn::Tile;
  family.fidelity = Fidelity::Detailed;
  family.slips = {"The half vertex is priced like the float one."};

  Family half = family;
  half.combinations = [] { return only(Type::Half, Type::UnsignedInt); };
  half.estimator = Estimator::of<onOneWorker<Formula>>();
  half.occupies = Occupies::OneWorker;
  registry.add(std::move(half));

  family.combinations = [] { return only(Type::Float, Type::UnsignedInt); };
  family.estimator = Estimator::of<Formula>();
  registry.add(std::move(family));
}

void addCandidateGeneration(Registry& registry) {
  registry.add(compiledFamily<generateCopy>({
      .name = "popnn::CTCGenerateCopyCandidates",
      .summary = "Makes the candidate that leaves a beam's output as it is",
      .parameters = {"inType", "partialsType", "symbolType"},
      .combinations = ctcTypes,
      .fields =
          withUnpriced(withCandidates({workField("beamIdx", "The beam to copy", 0)}, {"candidate"}),
                       {kLogProbs, kBeamOutputs, kBeamNonBlank, kBeamTotal, kTimestep, kComplete,
                        kClassCount, kBlankClass}),
  }));
  registry.add(compiledFamily<generateExtensions>({
      .name = "popnn::CTCGenerateExtendCandidates",
      .summary = "Makes the candidates that append one symbol to each of some beams",
      .parameters = {"inType", "partialsType", "symbolType"},
      .combinations = ctcTypes,
      .fields =
          withUnpriced(withCandidates({workField("startBeam", "The first beam to extend", 0),
                                       workField("endBeam", "One past the last beam to extend", 8),
                                       workField("beams", "Beams to extend", 8)
                                           .insteadOf("startBeam")
                                           .insteadOf("endBeam")},
                                      {"extendCandidate"}),
                       {kLogProbs,
                        kBeamOutputs,
                        kBeamBlank,
                        kBeamTotal,
                        kTimestep,
                        kComplete,
                        kClassCount,
                        {"addendSymbol", "The symbol to append"}}),
  }));
}

void addCandidateMerging(Registry& registry) {
  constexpr UnpricedField kExtendAddend{"extendCandidateAddend", "Symbols that extend a beam"};
  registry.add(compiledFamily<mergeCandidates>({
      .name = "popnn::CTCMergeCandidates",
      .summary = "Merges a copied candidate with an extended one that has the same output",
      .parameters = {"partialsType", "symbolType"},
      .combinations = beamTypes,
      .fields = withUnpriced(
          withCandidates(
              {workField("comparedSymbols",
                         "Symbols compared, back from the end, until the two histories meet", 4)},
              {"copyCandidate"}),
          {{"extendCandidateParent", "Beams that are extended"},
           kExtendAddend,
           {"extendCandidateBeamProbNonBlank", "Probabilities of the extensions"},
           {"lastBeamOutput", "The last symbol of the copied beam"},
           kBeamAddend,
           kBeamParent,
           kBeamLength,
           kTimestep,
           kComplete,
           kBeamWidth,
           kBlankClass}),
  }));
  registry.add(compiledFamily<selectCopy>({
      .name = "popnn::CTCSelectCopyCandidates",
      .summary = "Picks the version of a copied candidate that was merged, if any was",
      .parameters = {"partialsType", "symbolType"},
      .combinations = beamTypes,
      .fields =
          withUnpriced(withCandidates({workField("numCandidates", "Versions to choose from", 8)},
                                      {"copyCandidate", "candidate"}),
                       {kComplete}),
  }));
  registry.add(compiledFamily<selectExtensions>({
      .name = "popnn::CTCSelectExtendCandidates",
      .summary = "Rules out the extended candidates that were merged",
      .parameters = {"partialsType", "symbolType"},
      .combinations = beamTypes,
      .fields = withUnpriced({workField("numCopyCandidates", "Copied candidates", 8)},
                             {{"copyCandidateAddend", "Symbols of the copied candidates"},
                              {"extendCandidateBeamProbTotal", "Probabilities of the extensions"},
                              kExtendAddend,
                              kComplete,
                              kBlankClass}),
  }));
}

void addCandidateRanking(Registry& registry) {
  addSharedIfFloat<rankCandidates>(
      registry,
      {
          .name = "popnn::CTCRankCandidates",
          .summary = "Ranks some candidates by comparing each with all",
          .fields = withCandidates(
              withUnpriced(
                  {field::number("totalCandidates", "Candidates to compare with").atLeast(1),
                   field::number("firstCandidateToRank", "The first to rank").forExample(0),
                   field::number("lastCandidateToRank", "One past the last to rank"), beamCount()},
                  {kComplete}),
              {"candidate", "rankedCandidate"}),
      });
  registry.add({
      .name = "popnn::CTCReduceCandidates",
      .summary = "Sums the partial results of ranking into one candidate, on all workers",
      .parameters = {"partialsType", "symbolType"},
      .combinations = beamTypes,
      .fields =
          withCandidates({field::number("totalCandidates", "Partial results to sum").atLeast(1)},
                         {"candidate", "reducedCandidate"}),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<reduceCandidates>(),
  });
}

void addBeamUpdates(Registry& registry) {
  addSharedIfFloat<updateBeams>(
      registry,
      {
          .name = "popnn::CTCUpdate",
          .summary = "Makes the best candidates the new beams",
          .fields = withUnpriced(withCandidates({beamCount()}, {"candidate"}),
                                 {kBeamNonBlank, kBeamBlank, kBeamTotal, kBeamAddend, kBeamParent,
                                  kBeamLength, kBeamOutputs, kTimestep, kComplete, kDataLength}),
      });
  registry.add(compiledFamily<generateOutput>({
      .name = "popnn::CTCGenerateOutput",
      .summary = "Traces a beam back through its history to spell its output",
      .parameters = {"symbolType"},
      .combinations = [] { return oneOf(Type::UnsignedInt); },
      .fields = withUnpriced(
          {workField("outputLength", "Symbols written", 32),
           field::number("beamOutput",
                         "Symbols that the output can hold; without 'outputLength', it is filled")
               .optional()},
          {kBeamAddend,
           kBeamParent,
           kBeamLength,
           kDataLength,
           kBeamWidth,
           {"beam", "The beam to trace"}}),
  }));
}

} // namespace

void addCtcBeamSearch(Registry& registry) {
  addCandidateGeneration(registry);
  addCandidateMerging(registry);
  addCandidateRanking(registry);
  addBeamUpdates(registry);
}

} // namespace vcost::popnn

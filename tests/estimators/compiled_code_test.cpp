// The vertices for which PopLibs has only a constant.

#include "core/answer.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

std::uint64_t compiledCycles(std::string_view vertex, const Fields& fields) {
  const Result result = builtins().estimate(vertex, fields, ipu2());
  CHECK(result.fidelity == Fidelity::Rough);
  CHECK(result.runsOn == RunsOn::Worker);
  CHECK(!result.doubtful);
  return result.cycles;
}

TEST_CASE("A compiled loop costs by its passes, and is PopLibs' constant without them",
          "[estimators]") {
  struct Loop {
    std::string vertex;
    std::string passes;
    Fields rest;
    std::uint64_t constant;
  };
  const Fields channels{{"numChanGroups", 2}, {"chansPerGroup", 4}};
  const Loop loop = GENERATE_COPY(values<Loop>({
      {"CTCGenerateExtendCandidates<half,float,unsigned int>", "beams", {}, 0},
      {"CTCMergeCandidates<half,unsigned int>", "comparedSymbols", {}, 0},
      {"CTCSelectCopyCandidates<float,unsigned int>", "numCandidates", {}, 0},
      {"CTCSelectExtendCandidates<float,unsigned int>", "numCopyCandidates", {}, 0},
      {"CTCGenerateOutput<unsigned int>", "outputLength", {}, 0},
      {"CTCRemapLabels<unsigned int>", "labelsSlice", {}, 0},
      {"SelectiveScaling<half>", "positions", channels, 10},
      {"ROIAlignForward<half>", "aligned_width", {{"aligned_height", 7}}, 10},
      {"ROIAlignBackward<float>", "aligned_height", {{"aligned_width", 7}}, 10},
  }));
  INFO(loop.vertex);
  const auto cyclesOf = [&](std::uint64_t passes) {
    Fields fields = loop.rest;
    fields.emplace_back(loop.passes, passes);
    return compiledCycles(loop.vertex, fields);
  };
  REQUIRE(cyclesOf(2) > cyclesOf(1));
  CHECK(cyclesOf(101) - cyclesOf(1) == 100 * (cyclesOf(2) - cyclesOf(1)));

  for (const Fields& tooFew : {Fields(), loop.rest}) {
    const Answer bare = answer(builtins().resolve(loop.vertex), tooFew, ipu2(), false);
    CHECK(bare.result.cycles == loop.constant);
    CHECK(bare.result.fidelity == Fidelity::Placeholder);
    CHECK(bare.warnings.at(0).find(loop.passes) != std::string::npos);
  }
}

TEST_CASE("Copying a candidate costs the same for any beam", "[estimators]") {
  constexpr std::string_view kCopy = "CTCGenerateCopyCandidates<float,float,unsigned int>";
  CHECK(compiledCycles(kCopy, {{"beamIdx", 0}}) == compiledCycles(kCopy, {{"beamIdx", 9}}));
  // Two products of probabilities, and a sum of six flops.
  CHECK(builtins().estimate(kCopy, {{"beamIdx", 0}}, ipu2()).flops == 8);
  CHECK(builtins().estimate(kCopy, {}, ipu2()).fidelity == Fidelity::Placeholder);
}

TEST_CASE("A compiled vertex's stored fields cost what the same work does in plain terms",
          "[estimators]") {
  constexpr std::string_view kExtend = "CTCGenerateExtendCandidates<half,half,unsigned int>";
  CHECK(compiledCycles(kExtend, {{"startBeam", 3}, {"endBeam", 8}}) ==
        compiledCycles(kExtend, {{"beams", 5}}));
  CHECK(errorOf(kExtend, {{"startBeam", 3}, {"endBeam", 2}}).field() == "endBeam");

  CHECK(compiledCycles("CTCGenerateOutput<unsigned int>", {{"beamOutput", 12}}) ==
        compiledCycles("CTCGenerateOutput<unsigned int>",
                       {{"beamOutput", 50}, {"outputLength", 12}}));
  CHECK(compiledCycles("CTCRemapLabels<unsigned int>", {{"labelsSlice", 50}, {"labelId", 11}}) ==
        compiledCycles("CTCRemapLabels<unsigned int>", {{"labelsSlice", 12}}));

  const auto scaling = [](const Field& work) {
    return builtins().estimate("SelectiveScaling<float>",
                               {work, {"numChanGroups", 2}, {"chansPerGroup", 4}}, ipu2());
  };
  CHECK(scaling({"scaleWorklist", {{16, 5, 9}}}) == scaling({"positions", 5}));
  CHECK(scaling({"scaleWorklist", {{0, 5, 9, 5, 1, 6}, {6, 3, 4}}}).flops == (5 + 1 + 3) * 2 * 4);
  CHECK(errorOf([&] { scaling({"scaleWorklist", {{0, 5, 9, 5}}}); }).field() == "scaleWorklist");
}

} // namespace
} // namespace vcost::testing

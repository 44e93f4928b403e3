// A query or a planning problem, as a line of a batch or as the words of a command; a saved plan.

#include "io/query.hpp"
#include "commands/batch.hpp"
#include "commands/estimate.hpp"
#include "commands/grid/report.hpp"
#include "commands/plan/plan_sweep.hpp"
#include "commands/plan/report.hpp"
#include "commands/sweep.hpp"
#include "core/text.hpp"
#include "fuzz/fuzzers/harness.hpp"
#include "io/field_reader.hpp"
#include "machines/ipu/planner/plan_file.hpp"
#include "machines/ipu/planner/plan_json.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "vcost/graph.hpp"
#include "words/sweeps.hpp"

#include <algorithm>

namespace vcost::fuzz {
namespace {

const planner::Planner& smallPlanner() {
  static const planner::Planner planner(builtins(), smallIpu());
  return planner;
}

std::string savedPlan(const planner::Plan& plan) {
  std::string text;
  io::JsonWriter json(text);
  planner::writePlan(json.beginObject(), plan, smallIpu());
  json.endObject();
  return text;
}

void usePlan(const planner::Plan& plan) {
  static_cast<void>(commands::planText(plan, smallIpu()));
  const std::string saved = savedPlan(plan);
  claim("a saved plan costs the same again", [&] {
    return planner::PlanFile::fromJson(saved, builtins()).plan.cycles() == plan.cycles();
  });
  claim("the program of a plan costs what the plan does", [&] {
    return graph::costOf(smallPlanner().lower(plan), builtins(), smallIpu()).cycles ==
           plan.cycles();
  });
}

void answerLine(io::Json line, io::JsonWriter& result) {
  if (line.find("plans")) {
    attempt([&] { static_cast<void>(planner::readPlanFile(line, builtins(), {})); });
    usePlan(planner::costSavedPlan(smallPlanner(), line));
  } else if (line.find("op")) {
    usePlan(smallPlanner().plan(planner::readProblem(line)));
  } else {
    io::TargetChooser targets(smallIpu());
    io::Query asked;
    io::readQuery(line, targets, asked);
    const io::Answer answer = io::answer(builtins(), asked, false);
    claimIsJson(commands::estimateJson(answer, asked, true));
    io::writeAnswer(result, answer, *asked.target);
  }
}

void readBatch(std::string_view input) {
  std::optional<Error> refusal;
  const auto handle = [&](io::Json line, io::JsonWriter& result) {
    try {
      answerLine(line, result.member("asked", true));
    } catch (const Error& error) {
      checkRefusal(error);
      refusal = error;
      throw;
    }
  };
  const MemoryFile file(input);
  io::LineReader lines(file.path());
  std::string results;
  commands::runBatch(lines, handle, [&](std::string_view more) { results += more; });
  for (const std::string_view result : split(results, '\n')) {
    if (!result.empty()) {
      claimIsJson(std::string(result));
    }
  }
  if (refusal) {
    throw Error(*refusal);
  }
}

constexpr std::size_t kMostSwept = 256;

/// A word that starts with @ is a --layout, and one with + a --set.
void readSweep(const std::string& vertex, const Texts& words) {
  commands::SweepRequest request{.vertex = vertex};
  Texts settings;
  Texts fields;
  for (const std::string& word : words) {
    if (word.starts_with('@')) {
      const auto [field, layouts] = io::splitAssignment(std::string_view(word).substr(1));
      io::setLayouts(request.layouts, field, layouts);
    } else if (word.starts_with('+')) {
      settings.push_back(word.substr(1));
    } else {
      fields.push_back(word);
    }
  }
  cli::GridReader reader({vertex.starts_with("xla") ? h100() : smallIpu()}, settings, kMostSwept);
  cli::addFields(reader, builtins().resolve(vertex), fields);
  request.grid = reader.grid();
  const commands::Sweep sweep = commands::runSweep(builtins(), request);
  static_cast<void>(commands::sweepText(sweep) + commands::sweepCsv(sweep));
  claimIsJson(commands::sweepJson(sweep));
  static_cast<void>(commands::sweepSvg(sweep, {"cycles"}));
}

/// A command has a word on each line.
void readQueries(std::string_view input) {
  if (!input.starts_with('$')) {
    readBatch(input);
    return;
  }
  const std::vector<std::string_view> words = split(input.substr(1), '\n');
  const Texts assignments(words.begin() + 1, words.end());
  if (words.front() == "matmul" || words.front() == "conv") {
    cli::GridReader reader({smallIpu()}, {}, kMostSwept);
    cli::addProblemKeys(reader, assignments);
    const planner::Problem problem =
        commands::problemOf(words.front(), reader.grid().firstValues());
    readBatch(io::jsonLine([&](io::JsonWriter& json) { planner::writeProblem(json, problem); }));
  } else {
    readSweep(std::string(words.front()), assignments);
  }
}

Texts querySeeds() {
  Texts seeds = referenceQueries();
  const Texts others{
      (R"({"id":[1,"a"],"vertex":"ScaledAdd2D<half,half,half,false>","fields":{"A":[64,7]},)"
       R"("layouts":{"A":["ShortSpan"]},"target":{"base":"ipu2","workerContexts":8}})"),
      R"({"vertex":"xla::Dot<bf16,bf16,f32>","fields":{"b":2,"m":64,"n":8,"k":9},"target":"a100"})",
      (R"({"vertex":"xla::Elementwise<convert,pred>","fields":{"elements":99,"operandBits":8},)"
       R"("target":"mi350"})"),
      (R"({"vertex":"xla::Kernel","target":"h100","fields":{"flops":3000,"operandBytes":[400,40],)"
       R"("accessedBytes":[800,40],"coalesced":[0,1],"elementBytes":[4,2],"outputBytes":400,)"
       R"("blocks":2,"threadsPerBlock":64}})"),
      (R"({"op":"matmul","m":8,"k":16,"n":4,"groups":1,"type":"half","partialsType":"half",)"
       R"("accumulate":true,"memoryProportion":0.5})"),
      (R"({"op":"conv","batch":1,"field":[6],"kernel":[3],"stride":[2],"paddingLower":[1],)"
       R"("paddingUpper":[1],"dilation":[1],"inputDilation":[1],"groups":2,"inChannels":4,)"
       R"("outChannels":2,"type":"float","passes":["forward","backward","update"]})"),
      savedPlan(smallPlanner().plan({planner::Matmul{.m = 8, .k = 32, .n = 8}})),
      savedPlan(smallPlanner().plan({planner::Convolution{
          .field = {4, 4}, .kernel = {3, 1}, .inChannels = 8, .outChannels = 8}})),
      "$matmul\nm=4\nk=32\nn=8\ntype=quarter",
      "$conv\nfield=4,4\nkernel=1\ninChannels=2\noutChannels=2\npasses=forward,update",
      "$NonLinearity1D<half,SWISH>\ndata=1:4096:x2\n+workerContexts=4,6",
      "$NonLinearity2D<half,SWISH>\ndata=[64,7]\n@data=ShortSpan\n+clockHz=1e9:2e9:5e8",
      "$xla::Dot<f32,f32,f32>\nm=1:3\nn=8:64:8\nk=1e3"};
  seeds.insert(seeds.end(), others.begin(), others.end());
  return seeds;
}

Mutator queryMutator(const Texts& seeds) {
  Texts sources = targetKeyNames();
  sources.insert(sources.end(), seeds.begin(), seeds.end());
  return textMutator(sources);
}

} // namespace

Fuzzer queryFuzzer() { return {"query", readQueries, querySeeds, queryMutator}; }

} // namespace vcost::fuzz

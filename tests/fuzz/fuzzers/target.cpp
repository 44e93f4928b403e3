// A target file, or a built-in name with a --set on each further line; and then its use.

#include "commands/targets.hpp"
#include "core/text.hpp"
#include "fuzz/fuzzers/harness.hpp"
#include "io/target_file.hpp"
#include "vcost/planner.hpp"

namespace vcost::fuzz {
namespace {

std::optional<Target> targetFrom(std::string_view input) {
  if (input.starts_with('{')) {
    return targetOfJson(input);
  }
  const std::vector<std::string_view> lines = split(input, '\n');
  Settings settings;
  for (std::size_t line = 1; line < lines.size(); ++line) {
    settings.push_back(io::parseSetting(lines[line]));
  }
  return Target::named(lines.front()).with(settings);
}

/// One vertex of each family.
std::vector<VertexType> sampleVertices(bool ofDevice) {
  std::vector<VertexType> vertices;
  for (const std::string& family : builtins().families()) {
    const Texts names = builtins().vertices(family);
    if (!names.empty() && (family.starts_with("xla") || family.starts_with("gpu")) == ofDevice) {
      vertices.push_back(builtins().resolve(names[names.size() / 2]));
    }
  }
  return vertices;
}

void readTarget(std::string_view input) {
  const std::optional<Target> target = targetFrom(input);
  if (!target) {
    return;
  }
  const std::string saved = commands::targetJson(*target);
  claim("a target's settings give the same target",
        [&] { return commands::targetJson(Target(target->settings())) == saved; });
  claim("a saved target loads as it was",
        [&] { return commands::targetJson(Target::fromJson(saved)) == saved; });
  static_cast<void>(commands::targetText(*target));

  static const std::vector<VertexType> ofIpu = sampleVertices(false);
  static const std::vector<VertexType> ofGpu = sampleVertices(true);
  Dice dice(static_cast<unsigned>(std::hash<std::string>()(saved)));
  for (int i = 0; i != 8; ++i) {
    estimateExamples(dice.pick(target->isIpu() ? ofIpu : ofGpu), *target);
  }
  if (!target->isIpu() && dice.oneIn(2)) {
    attempt([&] {
      const model::NetworkCost cost = model::costOf(gpt2(), {.generate = 1}, builtins(), *target,
                                                    {.devices = 1 + dice.below(2)});
      claim("a network is no faster than the peak", [&] { return cost.shareOfPeak() <= 1; });
    });
  }
  if (target->isIpu() && dice.oneIn(4)) {
    const planner::Convolution conv{.field = {4}, .kernel = {2}, .inChannels = 2, .outChannels = 2};
    const Type type = dice.pick(std::array{Type::Half, Type::Float, Type::Quarter});
    attempt([&] { static_cast<void>(planner::Planner(builtins(), *target).plan({conv, type})); });
  }
}

Texts targetSeeds() {
  return {projectFile("targets/ipu21.json"),
          projectFile("targets/mi350.json"),
          commands::targetJson(smallIpu()),
          commands::targetJson(h100()),
          R"({"base":"bow","vectorWidth":{"half":8,"float":4},"extra":{"a":{"b":-0.5}}})",
          R"({"kind":"npu","clockHz":1e9,"memoryBytesPerSecond":1e11,"linkBytesPerSecond":1e9,
              "launchNanoseconds":5,"matrixFlopsPerSecond":{"f16":1e12},"extra":{"a":[1,"b",true]}})",
          "ipu1\nworkerContexts=4\nvectorWidth.f16=2\nassumeInterleavedMemory=true\nname=mine",
          "a100\nsms=8\nmatrixFlopsPerSecond.bf16=1e14\ncard=A\narchitecture=sm_90"};
}

} // namespace

Fuzzer targetFuzzer() { return {"target", readTarget, targetSeeds}; }

} // namespace vcost::fuzz

#include "core/text.hpp"
#include "support/shell.hpp"
#include "vcost/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace vcost::testing::options {
namespace {

void writeConfig(const TemporaryFolder& folder) {
  static_cast<void>(folder.file("lm.json", R"({"model_type": "llama", "hidden_size": 256,
      "intermediate_size": 512, "num_attention_heads": 4, "num_hidden_layers": 2, "vocab_size": 512})"));
}

TEST_CASE("Every option of model changes the result of some input, or is refused", "[cli]") {
  const std::map<std::string, std::string> values{{"--dim", "N=2"},
                                                  {"--input", "x=2x4"},
                                                  {"--value", "x=1"},
                                                  {"--batch", "3"},
                                                  {"--prompt", "7"},
                                                  {"--generate", "5"},
                                                  {"--weight-type", "int4"},
                                                  {"--cache-type", "float"},
                                                  {"--like", "gpt2"},
                                                  {"--family", "none.json"},
                                                  {"--type", "float"},
                                                  {"--runtime", "eager"},
                                                  {"--devices", "2"},
                                                  {"--stages", "2"},
                                                  {"--concurrency", "3"},
                                                  {"--replicas", "2"},
                                                  {"--expert-devices", "2"},
                                                  {"--micro-batch", "2"},
                                                  {"--interleave", "2"},
                                                  {"--shard", "weights"},
                                                  {"--recompute", "all"},
                                                  {"--optimizer", "sgd"},
                                                  {"--partials-type", "half"},
                                                  {"--memory-proportion", "0.0001"},
                                                  {"--target", "a100"},
                                                  {"--set", "clockHz=1e9"},
                                                  {"--plot", "nothing"},
                                                  {"--plugin", "none.so"},
                                                  {"--estimators", "none.json"},
                                                  {"--profiles", "none.txtpb"},
                                                  {"--html", "-"},
                                                  {"--svg", "-"},
                                                  {"--xla-profile", "-"},
                                                  {"--trace", "-"}};
  const TemporaryFolder folder;
  writeConfig(folder);
  static_cast<void>(folder.file("bare.json", R"({"kind": "npu", "clockHz": 1e9})"));
  const std::array<std::string, 3> inputs{"lm.json", "lm.json --target bare.json",
                                          "lm.json --target ipu2 --set tiles=16 --json"};
  const auto run = [&](const std::string& words) { return shell(folder, "vcost model " + words); };
  const std::string help = run("--help").out;
  std::size_t tried = 0;
  for (const std::string_view line : split(help, '\n')) {
    const std::string flag(split(trimmed(line), ' ').front());
    // The search's bounds must change nothing but its speed.
    if (!line.starts_with("  --") || flag == "--no-bounds") {
      continue;
    }
    INFO(flag);
    ++tried;
    const std::string added =
        fmt::format(" {} {}", flag, values.contains(flag) ? values.at(flag) : "");
    CHECK(std::ranges::any_of(inputs, [&](const std::string& input) {
      const Outcome changed = run(input + added);
      const Outcome plain = run(input);
      // One that needs a value is not refused for having none.
      return plain.status == 0 && !contains(changed.err, "required") &&
             (changed.status != 0 || changed.out != plain.out);
    }));
  }
  CHECK(tried > values.size());
}

TEST_CASE("A sweep gives no time for a point at which products are refused", "[cli]") {
  const TemporaryFolder folder;
  writeConfig(folder);
  static_cast<void>(folder.file("npu.json", R"({"kind": "npu", "clockHz": 1e9,
      "memoryBytesPerSecond": 1e12, "matrixFlopsPerSecond": {"f16": 1e12}})"));
  static_cast<void>(
      folder.file("mine.json", R"({"version": 1, "estimators": [{"vertex": "npu::Matmul<f16>",
      "runsOn": "device", "fields": {"m": "number", "n": "number", "k": "number"},
      "cycles": "m * n * k / target.launchNanoseconds"}]})"));
  const Outcome outcome = shell(
      folder,
      "vcost model lm.json --target npu.json --estimators mine.json --set launchNanoseconds=0,8");
  CHECK(contains(outcome.err, "1 of 2 points have no figures"));
}

TEST_CASE("Calibrating a runtime finds the host's time that was added to its runs", "[cli]") {
  const TemporaryFolder folder;
  writeConfig(folder);
  std::string runs;
  for (const int batch : {1, 4, 16, 64, 256}) {
    const std::string json =
        shell(
            folder,
            fmt::format(
                "vcost model lm.json --runtime compiled --prompt 8 --generate 10 --json --batch {}",
                batch))
            .out;
    const double seconds = std::stod(json.substr(json.find("\"seconds\":") + 10));
    runs += fmt::format(
        R"({{"file": "lm.json", "args": ["--prompt", "8", "--generate", "10", "--batch", "{}"], "seconds": {}}})"
        "\n",
        batch, seconds + (10 * (200e-6 + (3e-6 * batch))));
  }
  static_cast<void>(folder.file("runs.jsonl", runs));
  const std::string command = "vcost calibrate runs.jsonl --runtime compiled -o mine.json --fit ";
  REQUIRE(shell(folder, command + "hostMicroseconds.step,hostMicroseconds.sequence").status == 0);
  const model::Runtime mine = model::loadRuntime(folder.path("mine.json"));
  CHECK(mine.host.step == Approx(200).epsilon(0.02));
  CHECK(mine.host.sequence == Approx(3).epsilon(0.02));
  CHECK(mine.fusions.chains);
  CHECK(contains(shell(folder, command + "efficiency.convolution").err, "bears on 0 of the runs"));

  const std::string fit = command + "hostMicroseconds.step";
  const Outcome clean = shell(folder, fit);
  std::ranges::replace(runs, '\n', '\r');
  static_cast<void>(folder.file("runs.jsonl", "# Saved with CR\r" + runs));
  CHECK(shell(folder, fit).out == clean.out);
}

} // namespace
} // namespace vcost::testing::options

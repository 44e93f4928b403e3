#include "cli/manual.hpp"
#include "io/json.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <filesystem>

namespace vcost::testing {
namespace {

// Llama 3 8B's published size, and what it keeps of a token: keys and values of 8 heads of 128
// in each of 32 layers.
constexpr std::uint64_t kLlamaParameters = 8'030'261'248;
constexpr std::uint64_t kLlamaCachedPerToken = std::uint64_t{2} * 8 * 128 * 32;

/// Runs a command beside llama/config.json.
Outcome besideLlama(std::string_view command) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder.path("llama"));
  std::filesystem::copy_file(inProject("examples/configs/llama3-8b.json"),
                             folder.path("llama/config.json"));
  return shell(folder, command);
}

TEST_CASE("model costs each target with --set applied, and shows no progress off a terminal",
          "[cli]") {
  const Outcome outcome =
      shell("vcost_networks resnet50 net.onnx && vcost model net.onnx --dim N=1 --type half "
            "--target a100 --target h100 --set clockHz=1e9 --strict --csv --html page.html | "
            "awk -F, 'NR > 1 && $6 != int($7 * 1e9 + 0.5) {bad++} {seen[$1]} END {print "
            "length(seen), bad + 0}' && "
            "grep -c '<section>' page.html");
  CHECK(outcome.out == "3 0\n2\n");
  CHECK_FALSE(contains(outcome.err, "planning"));
}

TEST_CASE("A trace shows every run of every launch, and ends when the request does", "[cli]") {
  const std::string target = GENERATE("h100 --devices 2", "h100 --stages 2");
  const Outcome outcome =
      besideLlama("vcost model llama --generate 6 --launches --json --trace t.json --target " +
                  target + " > r.json && cat r.json t.json");
  io::JsonParser first;
  io::JsonParser second;
  const std::string_view both = outcome.out;
  const io::Json report = first.parse(both.substr(0, both.find('\n')));
  std::uint64_t runs = 0;
  for (const io::Json launch : report.at("launches")) {
    runs += launch.at("runs").count();
  }
  double end = 0;
  for (const io::Json event : second.parse(both.substr(both.find('\n'))).at("traceEvents")) {
    if (event.find("dur")) {
      --runs;
      end = std::max(end, event.at("ts").real() + event.at("dur").real());
    }
  }
  CHECK(runs == 0);
  CHECK(end == Approx(1e6 * report.at("seconds").real()));
}

TEST_CASE("A stored graph is told by its contents, and has no dimensions to bind", "[cli]") {
  const std::string copy = "cp " VCOST_TEST_DATA "/graph-v1.json g.bin && vcost model g.bin ";
  CHECK(contains(shell(copy + "--target h100").out, "4 nodes, 3072 MACs"));
  CHECK(contains(shell(copy + "--dim N=1").err, "--dim is for an ONNX file"));
  CHECK(contains(shell(copy + "--stages 1,2 --launches").err, "this is a sweep"));
}

TEST_CASE("model names an option that it cannot read", "[cli]") {
  const std::string option = GENERATE("--dim", "--input", "--type", "--weight-type", "--cache-type",
                                      "--partials-type", "--memory-proportion");
  const Outcome outcome = shell("vcost model net.onnx " + option + " nan");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, option + " is 'nan'"));
}

TEST_CASE("model takes every spelling of a type as that type", "[cli]") {
  const Outcome outcome = besideLlama(
      "for type in half poplar::HALF F16 quarter fp8 float f32; do vcost model llama --target h100 "
      "--type $type --generate 1 --csv | cksum; done | uniq -c | awk '{print $1}'");
  CHECK(outcome.out == "3\n2\n2\n");
}

TEST_CASE("model gives a language model's times, and the memory of its weights and cache",
          "[cli]") {
  const Outcome outcome = besideLlama("vcost model llama --target h100 --runtime vllm --batch 4 "
                                      "--prompt 100 --generate 21 --cache-type fp8 --json");
  io::JsonParser parser;
  const io::Json json = parser.parse(outcome.out);
  CHECK(json.at("network").string() == "llama");
  CHECK(json.at("runtime").string() == "vllm");
  CHECK(json.at("memory").at("weights").count() == 2 * kLlamaParameters);
  CHECK(json.at("memory").at("cache").count() == kLlamaCachedPerToken * 4 * 121);
  const double seconds = json.at("seconds").real();
  CHECK(json.at("firstTokenSeconds").real() + 20 * json.at("secondsPerToken").real() ==
        Approx(seconds));
  CHECK(json.at("tokensPerSecond").real() * seconds == Approx(4 * 21));
  CHECK(json.at("runsPerSecond").real() * seconds == Approx(1));
}

TEST_CASE("model's stages cover the layers, and the slowest sets the throughput", "[cli]") {
  const std::string command = "vcost model llama --target h100 --devices 2 --stages 3 --generate 2";
  const Outcome outcome = besideLlama(command + " --json");
  io::JsonParser parser;
  const io::Json json = parser.parse(outcome.out);
  CHECK(json.at("devices").count() == 2);
  REQUIRE(json.at("stages").size() == 3);
  std::uint64_t layers = 0;
  double slowest = 0;
  for (const io::Json stage : json.at("stages")) {
    CHECK(stage.at("firstLayer").count() == layers);
    CHECK(stage.at("memory").at("total").count() <= json.at("memory").at("total").count());
    layers += stage.at("layers").count();
    slowest = std::max(slowest, stage.at("seconds").real());
  }
  CHECK(layers == json.at("layers").size());
  CHECK(json.at("runsPerSecond").real() * slowest == Approx(1));
  const std::string text = besideLlama(command).out;
  CHECK(contains(text, "6 devices: 3 stages of 2"));
  CHECK(contains(text, "stages on h100"));
}

TEST_CASE("The advice for an open dimension works when pasted", "[cli]") {
  const Outcome outcome =
      shell("vcost_networks resnet50 net.onnx && "
            "advice=$(vcost model net.onnx 2>&1 | sed 's/.*as in //') && echo \"$advice\" && "
            "vcost model net.onnx --target h100 $advice >/dev/null");
  CHECK(outcome.out == "--dim N=1\n");
  CHECK(outcome.status == 0);
}

TEST_CASE("model refuses a bad request before any work, and names the cause", "[cli]") {
  const auto [words, cause] = GENERATE(table<std::string, std::string>({
      {"net.onnx --batch 4", "--batch is for the config.json of a language model"},
      {"net.onnx --cache-type fp8", "--cache-type is for the config.json"},
      {"llama --dim N=4", "--dim is for an ONNX file"},
      {"llama --prompt 0:8", "--prompt is 0"},
      {"llama --stages 1025", "--stages is 1025, but it must be from 1 to 1024"},
      {"llama --batch 65536 --prompt 16777216", "give a smaller batch, prompt or generate"},
      {"llama --batch 65536 --generate 16777216", "give a smaller batch, prompt or generate"},
      {"llama --generate many", "'generate' is"},
      {"llama --prompt 2,048", "thousands"},
      {"llama --batch 1:200 --prompt 1:200", "at most 10000 points"},
      {"net.onnx --dim a=1:200 --stages 1:200", "at most 10000 points"},
      {"net.onnx --dim N=1:8 --svg plot.svg --plot speed", "cannot plot 'speed'"},
      {"a.onnx b.onnx c.onnx", "3 files"},
      {"llama --html llama/config.json", "would overwrite"},
      {"llama --devices 3", "num_attention_heads"},
      {"llama --devices 3,5", "num_attention_heads"},
  }));
  const Outcome outcome = besideLlama("vcost model --target h100 " + words);
  INFO(outcome.err);
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, cause));
}

TEST_CASE("A point of model's sweep is what the same request gives alone", "[cli]") {
  const Outcome outcome =
      shell("vcost_networks resnet50 net.onnx && "
            "vcost model net.onnx --target h100 --dim N=1:4:x4 --set "
            "memoryBytesPerSecond=1e12,2e12 --json; "
            "vcost model net.onnx --target h100 --dim N=4 --set memoryBytesPerSecond=2e12 --json");
  const std::size_t lineEnd = outcome.out.find('\n');
  io::JsonParser sweepParser;
  io::JsonParser aloneParser;
  const io::Json points =
      sweepParser.parse(std::string_view(outcome.out).substr(0, lineEnd)).at("points");
  const io::Json alone = aloneParser.parse(std::string_view(outcome.out).substr(lineEnd));
  std::vector<std::uint64_t> cycles;
  for (const io::Json point : points) {
    cycles.push_back(point.at("cycles").count());
  }
  REQUIRE(cycles.size() == 4);
  CHECK(cycles[3] == alone.at("cycles").count());
  CHECK(cycles[2] < cycles[3]);
  CHECK(cycles[3] < cycles[1]);
}

TEST_CASE("model's plot leaves out what does not fit or cannot be split, and says so once",
          "[cli]") {
  // The cache of 1024 or 2048 such sequences takes over 75 GB even on each of two devices.
  const Outcome outcome = besideLlama(
      "vcost model llama --target a100 --batch 1,8,1024,2048 --devices 1:3 --svg plot.svg "
      "--html page.html > table && grep -c '<circle' plot.svg page.html && grep -c ' no ' table");
  CHECK(outcome.out == "plot.svg:4\npage.html:4\n4\n");
  CHECK(contains(outcome.err, "3 devices cannot share"));
  CHECK(contains(outcome.err, "a point that does not fit"));
  CHECK(!contains(outcome.err, "the network does not fit"));
}

TEST_CASE("model compares two files", "[cli]") {
  const Outcome outcome =
      besideLlama("sed 's/\"num_key_value_heads\": 8/\"num_key_value_heads\": 4/' "
                  "llama/config.json > fewer.json && "
                  "vcost model llama fewer.json --target h100 | grep cache | tr -s ' '");
  // 1024 + 128 tokens of two bytes a value, and then half of that.
  CHECK(outcome.out == " cache 151 MB 75.5 MB -50.0%\n");
}

} // namespace
} // namespace vcost::testing

#include "io/json.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

/// Copies on an A40 that reaches 60% of its 696 GB/s, of which every tenth was disturbed.
std::string slowCopies(int rows, double scale = 1) {
  std::string text = "vertex,elements,seconds\n";
  for (int i = 1; i <= rows; ++i) {
    const double elements = 5e7 * i;
    text += fmt::format("\"gpu::Map<copy,f32>\",{:.0f},{}\n", elements,
                        scale * (i % 10 == 0 ? 3 : 1) * 8 * elements / (0.6 * 696e9));
  }
  return text;
}

/// Eight timings of one product.
std::string cubes(int extent, double seconds) {
  std::string text = "vertex,m,n,k,seconds\n";
  for (int i = 0; i != 8; ++i) {
    text += fmt::format("gpu::Matmul<f16>,{0},{0},{0},{1}\n", extent, seconds);
  }
  return text;
}

Fidelity fidelityOfProduct(const Target& card, std::uint64_t m, std::uint64_t extent) {
  return builtins()
      .estimate("gpu::Matmul<f16>", {{"m", m}, {"n", extent}, {"k", extent}}, card)
      .fidelity;
}

TEST_CASE("A calibration is fitted only near its rows, and on the card as timed", "[cli]") {
  const TemporaryFolder folder;
  const auto calibrated = [&](const std::string& rows) {
    static_cast<void>(folder.file("runs.csv", rows));
    REQUIRE(shell(folder, "vcost calibrate runs.csv --target rtx4090 -o r.json").status == 0);
    return Target::fromFile(folder.path("r.json"));
  };
  const Target tiny = calibrated(cubes(64, 8.8e-6));
  CHECK(fidelityOfProduct(tiny, 96, 96) == Fidelity::Fitted);
  CHECK(fidelityOfProduct(tiny, 8192, 8192) == Fidelity::Rough);
  CHECK(fidelityOfProduct(tiny.with({{"memoryBytes", 1e9}}), 64, 64) == Fidelity::Fitted);
  CHECK(fidelityOfProduct(tiny.with({{"sms", 64}}), 64, 64) == Fidelity::Rough);

  const Target large = calibrated(cubes(4096, 9e-4));
  CHECK(fidelityOfProduct(large, 8192, 4096) == Fidelity::Fitted);
  CHECK(fidelityOfProduct(large, 64, 64) == Fidelity::Rough);
  // It takes as long as the rows did, but waits for memory.
  CHECK(fidelityOfProduct(large, 1, 20480) == Fidelity::Rough);

  std::string streamed = "vertex,m,n,k,seconds\n";
  for (int i = 0; i != 8; ++i) {
    streamed += "gpu::Matmul<f16>,1,8192,8192,1.6e-4\n";
  }
  const Target streaming = calibrated(streamed);
  CHECK(fidelityOfProduct(streaming, 1, 24576) == Fidelity::Fitted);
  CHECK(fidelityOfProduct(streaming, 1, 65536) == Fidelity::Rough);
  CHECK(fidelityOfProduct(streaming, 2048, 2048) == Fidelity::Rough);

  const Target broken = large.with({{"calibration.matmul16.timedSeconds", 1}});
  CHECK(errorOf([&] { fidelityOfProduct(broken, 8, 8); }).field().ends_with("timedSeconds"));
  const Target unrecorded =
      Target::fromFile(VCOST_TEST_DATA "/../released/0.2.0/files/calibrated.json");
  CHECK(fidelityOfProduct(unrecorded, 512, 512) == Fidelity::Fitted);
}

TEST_CASE("A calibrated file keeps a rate that was held while the SMs changed", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs.csv", slowCopies(9)));
  REQUIRE(shell(folder, "vcost calibrate runs.csv --target a40 --set sms=42 --folds 0 -o r.json "
                        "--set matrixFlopsPerSecond.f16=149.7e12")
              .status == 0);
  const Target half = Target::fromFile(folder.path("r.json"));
  CHECK(half.peakRate(Element::F16) == 149.7e12);
  CHECK(half.peakRate(Element::Bf16) == 149.7e12 / 2);
}

TEST_CASE("A gpu vertex with no target runs on the H100", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs.csv", cubes(64, 8.8e-6)));
  static_cast<void>(
      folder.file("q.jsonl", R"({"vertex":"gpu::Map<add,f16>","fields":{"elements":64}})"));
  for (const char* command :
       {"estimate 'gpu::Matmul<f16>' m=4096 n=4096 k=4096 --set sms=66", "batch q.jsonl",
        "sweep 'gpu::Map<add,f16>' elements=1,2", "validate runs.csv", "calibrate runs.csv"}) {
    CAPTURE(command);
    const Outcome usual = shell(folder, fmt::format("vcost {}", command));
    CHECK(usual.status == 0);
    CHECK(usual.out == shell(folder, fmt::format("vcost {} --target h100", command)).out);
    CHECK_FALSE(contains(usual.err, "no effect"));
  }
  CHECK(shell(folder, "vcost validate runs.csv --target ipu2 2>&1 | wc -l").out == "2\n");
}

TEST_CASE("Calibration finds a card's numbers, whatever a few wild rows say", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs.csv", slowCopies(30)));
  const Outcome outcome =
      shell(folder, "vcost calibrate runs.csv --target a40 -o mine.json --json");
  REQUIRE(outcome.status == 0);
  io::JsonParser parser;
  const io::Json set = *parser.parse(outcome.out).at("sets").begin();
  CHECK(set.at("rows").count() == 30);
  CHECK(set.at("before").at("medianPercent").real() > 15);
  CHECK(set.at("after").at("medianPercent").real() < 2);
  for (const io::Json number : set.at("numbers")) {
    CAPTURE(number.at("key").string());
    CHECK(number.at("kept").boolean() == !number.at("key").string().ends_with("bandwidth"));
  }

  const Target mine = Target::fromFile(folder.path("mine.json"));
  CHECK(mine.name() == "mine");
  CHECK(mine.number("calibration.map.bandwidth").value_or(0) == Approx(0.6).margin(0.01));
  CHECK(builtins().estimate("gpu::Map<copy,f16>", {{"elements", 99'000'000}}, mine).fidelity ==
        Fidelity::Fitted);
  CHECK(builtins().estimate("gpu::Matmul<f16>", {{"m", 8}, {"n", 8}, {"k", 8}}, mine).fidelity ==
        Fidelity::Rough);
}

TEST_CASE("A few rows that agree overrule a prior that is far off", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs.csv", slowCopies(9, 3)));
  REQUIRE(shell(folder, "vcost calibrate runs.csv --target a40 --folds 0 -o mine.json").status ==
          0);
  const Target mine = Target::fromFile(folder.path("mine.json"));
  CHECK(mine.number("calibration.map.bandwidth").value_or(0) == Approx(0.2).margin(0.01));
}

TEST_CASE("A calibrated file keeps its card's changes and earlier sets", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs.csv", slowCopies(9)));
  static_cast<void>(folder.file(
      "card.json", R"({"base": "a40", "sms": 70, "calibration": {"decode": {"rate": 0.25}}})"));
  const Outcome outcome =
      shell(folder, "vcost calibrate runs.csv --target card.json -o new.json && "
                    "rm card.json && "
                    "vcost calibrate runs.csv --target h100 -o hopper.json");
  REQUIRE(outcome.status == 0);
  const Target changed = Target::fromFile(folder.path("new.json"));
  CHECK(changed.gpu().sms == 70);
  CHECK(changed.number("calibration.decode.rate") == 0.25);
  const Fields shape{{"m", 512}, {"n", 512}, {"k", 512}};
  CHECK(builtins().estimate("gpu::Matmul<f16>", shape,
                            Target::fromFile(folder.path("hopper.json"))) ==
        builtins().estimate("gpu::Matmul<f16>", shape, Target::named("h100")));
}

TEST_CASE("Calibration says what it cannot use", "[cli]") {
  const TemporaryFolder folder;
  const auto run = [&](const std::string& rows, std::string_view flags, int status) {
    static_cast<void>(folder.file("runs.csv", rows));
    const Outcome outcome = shell(folder, fmt::format("vcost calibrate runs.csv {}", flags));
    CHECK(outcome.status == status);
    return outcome.err;
  };
  CHECK(contains(run(slowCopies(3), "--target a40", 0), "map has too few rows (3"));
  CHECK(contains(run(slowCopies(3) + "\"gpu::Map<copy,f32>\",5,0\n", "--target a40", 1), "line 5"));
  CHECK(contains(run(slowCopies(9), "--target a40 --folds 1", 1), "--folds"));
  CHECK(contains(run(slowCopies(9), "--target a40 -o runs.csv", 1), "overwrite"));
  CHECK(
      contains(run(slowCopies(9, 1e-3), "--target a40 --folds 0", 1), "quicker than this machine"));
  CHECK(contains(run(slowCopies(9, 1e3), "--target a40 -o no.json", 1), "milliseconds"));
  CHECK(contains(run(slowCopies(9, 1e6), "--target a40 --folds 0", 1), "microseconds"));
  CHECK(shell(folder, "test -e no.json").status == 1);
  CHECK(contains(run(cubes(4096, 2e-4) + "gpu::Matmul<f16>,4096,4096,4096,7e-5\n", "", 0),
                 "runs.csv: line 10 (198%)"));
  const std::string matmuls = "vertex,target,m,n,k,seconds\ngpu::Matmul<f8>,a100,8,8,8,1e-5\n";
  CHECK(contains(run(matmuls, "", 1), "runs.csv: line 2"));
  CHECK(contains(run(matmuls, "--target h100", 1), "1 of a100"));
  CHECK(contains(run("vertex,data,cycles\n\"NonLinearity1D<half,SWISH>\",8,99\n", "", 1),
                 "vcost fit"));
}

TEST_CASE("The list of targets says which cards are calibrated", "[cli]") {
  const std::string listing = shell("vcost targets | sed 's/  .*  / /'").out;
  CHECK(contains(listing, "\nh100 fitted ("));
  CHECK(contains(listing, "\na40 rough (from a100_80)\n"));

  const TemporaryFolder folder;
  const auto shown = [&](const std::string& text) {
    static_cast<void>(folder.file("mine.json", text));
    return shell(folder, "vcost targets mine.json 2>&1 | tr -s ' '").out;
  };
  const std::string mine = shown(R"({"base": "a40", "calibration.decode.rate": 0.25})");
  CHECK(contains(mine, "\ndecode rough (from a100_80)\n"));
  CHECK(contains(mine, "\nprefill rough (from a100_80)\n"));
  CHECK(contains(shown(R"({"base": "a40", "calibration.decode.rate": 7})"), "from 0.05 to 1"));
  CHECK(
      contains(shown(R"({"version": 2, "base": "a40", "calibration.decode.rate": 1})"), "version"));
}

} // namespace
} // namespace vcost::testing

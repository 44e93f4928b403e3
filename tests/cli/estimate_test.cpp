#include "io/json.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

constexpr std::string_view kEstimateSwish = "vcost estimate 'NonLinearity1D<half,SWISH>' ";

Outcome estimateSwish(std::string_view arguments) {
  return shell(std::string(kEstimateSwish).append(arguments));
}

TEST_CASE("estimate takes fields and flags in any order", "[cli]") {
  CHECK(estimateSwish("data=1024 --target ipu2").out == "1467 cycles, 2048 flops\n");
  CHECK(estimateSwish("--set tiles=4 --layout data=ScaledPtr32 data=1024.0 --set tiles=5 out=1024")
            .out == "1479 cycles, 2048 flops\n");

  io::JsonParser parser;
  const Outcome outcome = estimateSwish("--json data=1024 --target bow --explain");
  const io::Json result = parser.parse(outcome.out);
  CHECK(result.at("seconds").real() == 1467 / 1.85e9);
  CHECK(result.at("shareOfPeak").real() == Approx(2048.0 / 1467 / 128));
  CHECK(result.at("module").string() == "popnn");
  CHECK(result.at("slips").size() == 1);
}

TEST_CASE("estimate names a changed key that leaves the time as it was", "[cli]") {
  const std::string dot =
      "vcost estimate 'Dot<bf16,bf16,bf16>' m=8192 n=8192 k=8192 --target h100 ";
  const Outcome idle = shell(dot + "--set sms=264 --set clockHz=3e9 --set l2Bytes=4096 "
                                   "--set matrixFlopsPerSecond.f4=1e15 "
                                   "--set matrixFlopsPerSecond.bf16=989.17e12");
  for (const std::string key : {"sms", "clockHz", "l2Bytes", "matrixFlopsPerSecond.f4"}) {
    CHECK(contains(idle.err, "target key '" + key + "' has no effect"));
  }
  const Outcome felt =
      shell(dot + "--set matrixFlopsPerSecond.bf16=2e15 --set launchNanoseconds=0");
  CHECK((felt.status == 0 && !contains(felt.err, "no effect")));

  CHECK(contains(estimateSwish("data=1024 --set convUnitsHalfHalf=32 --json").out, "no effect"));
  CHECK(estimateSwish("data=1024 --set workerContexts=4 --set clockHz=2e9").err.empty());
  // The same cycles at another clock are no matter of rounding.
  CHECK(estimateSwish("data=8 --set clockHz=1.3301e9").err.empty());
}

TEST_CASE("estimate warns of any estimator's figure above the peak", "[cli]") {
  const TemporaryFolder folder;
  const std::string file = folder.file("fast.json", R"({"version":1,"estimators":[
      {"vertex":"my::Product<half>","cycles":"n","flops":"n*perCycle"}]})");
  const std::string product = "vcost estimate 'Product<half>' n=100 --estimators " + file;
  // 16 conv units each do 4 multiply-adds a cycle.
  CHECK(shell(product + " perCycle=128").err.empty());
  CHECK(contains(shell(product + " perCycle=192").err, "150% of the tile's peak for half"));
}

TEST_CASE("The advice for a key that a formula needs works when pasted", "[cli]") {
  const TemporaryFolder folder;
  const std::string file = folder.file("link.json", R"({"version":1,"estimators":[
      {"vertex":"my::Send","cycles":"n / target.networkBytesPerSecond"}]})");
  const std::string send = "vcost estimate Send n=100 --target ipu2 --estimators " + file;
  const std::string advice = " --set networkBytesPerSecond=1000000";
  const Outcome refused = shell(send + " --json");
  CHECK((contains(refused.err, advice) && contains(refused.out, advice)));
  CHECK(shell(send + advice).status == 0);
}

TEST_CASE("Bad input exits with 1 and bad usage with 2, on standard error", "[cli]") {
  const auto [arguments, status, cause] = GENERATE(table<std::string, int, std::string>(
      {{"", 1, "'data' is missing"},
       {"1024", 1, "name=value"},
       {"data=-1", 1, "whole number"},
       {"data=1 data=2", 1, "twice"},
       {"data=1 --target ipu9", 1, "did you mean"},
       {"data=1 --target none.json", 1, "cannot read 'none.json'"},
       {"data=1 --set workerContexts=0", 1, "workerContexts"},
       {"data=1 --layout data=Spam", 1, "did you mean Span"},
       {"data=1 >/dev/full", 1, "cannot write"},
       {"data=1 --explian", 2, "--explian"},
       {"data=1 --target", 2, "--target"},
       {"data=1 --target ipu1 --target ipu2", 2, "--target"}}));
  const Outcome outcome = estimateSwish(arguments);
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(contains(outcome.err, cause));
}

TEST_CASE("Bad usage is told what to type instead", "[cli]") {
  const auto [arguments, advice] = GENERATE(table<std::string, std::string>(
      {{"help estimate", "vcost COMMAND --help"},
       {"--json targets", "'--json' must come after vcost targets"},
       {"plan gemm m=1", "vcost plan COMMAND ...; the commands are matmul, conv"},
       {"plan matmul m=1 --traget=bow", "did you mean --target?"},
       {"plan matmul m=1 --groups 2", "as NAME=VALUE, or see vcost plan matmul --help"},
       {"list a b", "vcost list does not take 'b'"},
       {"profiles convert", "see vcost profiles convert --help"}}));
  const Outcome outcome = shell("vcost " + arguments);
  INFO(outcome.err);
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, advice));
}

TEST_CASE("A refused type is spelled as its family does", "[cli]") {
  CHECK(contains(shell("vcost estimate 'Op<tanhh,f16>'").err, "no vertex <tanhh,f16>"));
  CHECK(contains(shell("vcost estimate 'NonLinearity1D<f16,X>'").err, "no vertex <half,X>"));
}

TEST_CASE("A mistyped command gets the nearest one", "[cli]") {
  CHECK(contains(shell("vcost estimat").err, "did you mean estimate"));
  CHECK(shell("vcost").status == 2);
  CHECK(shell("vcost batch --help").status == 0);
}

TEST_CASE("A placeholder warns, and --strict refuses it", "[cli]") {
  const Outcome lenient = shell("vcost estimate 'ROIAlignForward<half>'");
  CHECK(lenient.status == 0);
  CHECK(contains(lenient.err, "placeholder"));
  const Outcome strict = shell("vcost estimate 'ROIAlignForward<half>' --strict --json");
  CHECK(strict.status == 1);
  CHECK(contains(strict.out, R"("code":"placeholder")"));
}

TEST_CASE("The example of a loaded vertex loads it too", "[cli]") {
  const Outcome outcome =
      shell(R"sh(echo '{"estimators":[{"vertex":"a::B","cycles":25}]}' >"it's.json"
    vcost describe a::B --estimators "it's.json" | tail -n 1 | bash)sh");
  CHECK(outcome.out == "25 cycles, 0 flops\n");
}

TEST_CASE("Every example that describe prints runs in a shell", "[cli]") {
  const Outcome outcome = shell("ln -s '" VCOST_TEST_DATA "/../../examples' ."
                                R"sh(; set -e
    for family in $(vcost list --families); do vcost describe "$family"; done >described
    grep '^  vcost estimate' described >commands
    [ "$(wc -l <commands)" -ge "$(vcost list --families | wc -l)" ]
    bash -e commands)sh");
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

} // namespace
} // namespace vcost::testing

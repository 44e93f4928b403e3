#include "io/json.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

// The vertex takes 1467 cycles, so the errors are 0, +50%, -25% and -50%.
constexpr std::string_view kSwishRuns = "vertex,data,cycles\n"
                                        "NonLinearity1D<half,SWISH>,1024,1467\n"
                                        "NonLinearity1D<half,SWISH>,1024,978\n"
                                        "NonLinearity1D<f16,swish>,1024,1956\n"
                                        "NonLinearity1D<half,SWISH>,1024,2934\n";

TEST_CASE("Validation gives each family's errors and its worst lines", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs", kSwishRuns));
  const Outcome outcome = shell(folder, "vcost validate - --json <runs");
  CHECK(outcome.status == 0);
  io::JsonParser parser;
  const io::Json family = *parser.parse(outcome.out).at("families").begin();
  CHECK(family.at("family").string() == "popnn::NonLinearity1D");
  CHECK(family.at("count").count() == 4);
  CHECK(family.at("medianPercent").real() == Approx(37.5));
  CHECK(family.at("p90Percent").real() == Approx(50));
  CHECK(family.at("biasPercent").real() == Approx(-6.25));
  std::vector<std::uint64_t> lines;
  for (const io::Json each : family.at("worstCases")) {
    lines.push_back(each.at("line").count());
  }
  CHECK(lines == std::vector<std::uint64_t>{3, 5, 4});
}

TEST_CASE("--max-error bounds the worst case", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs", kSwishRuns));
  CHECK(shell(folder, "vcost validate runs --max-error 50").status == 0);
  CHECK(shell(folder, "vcost validate runs --max-error 50%").status == 0);
  const Outcome beyond = shell(folder, "vcost validate runs --max-error 49.9%");
  CHECK(beyond.status == 1);
  CHECK(contains(beyond.err, "2 of 4 estimates are off by more than 49.9%"));
  CHECK(contains(shell(folder, "vcost validate runs --max-error tight").err, "a percentage"));
}

TEST_CASE("A measurement without an estimate fails the validation", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("runs", std::string(kSwishRuns) + "acme::New,1,5\n"));
  const Outcome outcome = shell(folder, "vcost validate runs --json");
  CHECK(outcome.status == 1);
  CHECK(outcome.out.starts_with(R"({"count":4,)"));
  CHECK(contains(outcome.out, R"("failures":[{"error":{"code":"unknown-vertex","line":6,)"));
  CHECK(contains(outcome.err, "runs: line 6: "));
}

TEST_CASE("A sweep validates against itself exactly", "[cli]") {
  const Outcome outcome =
      shell("vcost sweep 'ScaledAdd2D<half,half,half,false>' A=1:90:7 --target ipu1,bow --csv "
            "--set workerContexts=4,8 --set dataPathWidth=64,128 | vcost validate - --max-error 0");
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.out, " 104 "));
  CHECK(outcome.err.empty());
}

TEST_CASE("The CSV of a sweep reads back as the same queries", "[cli]") {
  const std::string sweep = GENERATE(
      "'NonLinearity1D<half,SWISH>' data=1000:1003 --layout data=ShortSpan --target ipu1,ipu2",
      "'ScaledAdd2D<half,half,half,false>' A=998:1001 --layout A=ShortSpan --set "
      "workerContexts=4,8",
      "'ScaledAdd2D<half,half,half,false>' A=64,128 --layout A=Span,ShortSpan",
      "'NonLinearity2D<half,SWISH>' data=100,200");
  CAPTURE(sweep);
  const Outcome outcome = shell("vcost sweep " + sweep + " --csv | vcost validate - --max-error 0");
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
}

TEST_CASE("Times in seconds are fitted and validated on any kind of machine", "[cli]") {
  const Outcome outcome = shell(R"sh(
    echo '{"kind":"npu","clockHz":2e9}' >npu.json
    printf 'vertex,n,seconds\nK,100,2.5e-7\nK,200,4e-7\nK,300,5.5e-7\n' >small
    printf 'vertex,n,seconds\nK,600,1e-6\nK,1000,1.6e-6\n' >large
    vcost fit small large --target npu.json -o k.json | grep cycles
    printf 'vertex,n,seconds\nK,600,8e-7\n' >other
    vcost validate small other --target npu.json --estimators k.json | grep other)sh");
  CHECK(outcome.err.empty());
  CHECK(contains(outcome.out, " 200 + 3*n\n"));
  CHECK(contains(outcome.out, "other:2"));
  CHECK(contains(outcome.out, "+25.0%"));
}

TEST_CASE("--svg plots each estimate against its measurement", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("a<b", kSwishRuns));
  const std::string svg = shell(folder, "vcost validate 'a<b' --svg -").out;
  CHECK(svg.starts_with("<svg"));
  for (const char* part : {"measured cycles", "estimated cycles", "median error 37.5%",
                           "a&#60;b: line 2", "a&#60;b: line 5"}) {
    CHECK(contains(svg, part));
  }
}

TEST_CASE("A rough estimator file warns outside its ranges", "[cli]") {
  const Outcome outcome = shell(R"sh(
    echo '{"estimators":[{"vertex":"a::B","cycles":"n","fidelity":"rough","ranges":{"n":[1,8]}}]}' >file
    for n in 8 9; do echo '{"vertex":"a::B","fields":{"n":'$n'}}'; done |
      vcost batch - --estimators file | grep -n 'outside the measured range' | cut -c1)sh");
  CHECK(outcome.out == "2\n");
}

} // namespace
} // namespace vcost::testing

#include "commands/model/comparison.hpp"
#include "commands/model/network_report.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::testing {
namespace {

const std::string kHostileLayer = "=\"'></title></td></script><script>window.injected=1</script>"
                                  "<img src=x onerror=window.injected=1>\x1b[2J";

commands::NetworkReport handMadeReport() {
  const std::vector<model::Layer> layers{
      {.name = "small", .op = "Relu", .outputShape = model::Shape{2, 3}, .phases = {.compute = 90}},
      {.name = kHostileLayer,
       .op = kHostileLayer,
       .macs = 500,
       .flops = 1000,
       .bytes = 10,
       .phases = {.exchange = 200, .compute = 800},
       .plan = kHostileLayer},
      {.name = "odd", .op = "acme.Odd", .status = model::Layer::Status::Unmodelled},
  };
  commands::NetworkReport made{
      .name = kHostileLayer, .inputs = {kHostileLayer}, .warnings = {kHostileLayer}};
  for (const Target& target : {ipu2(), Target::named("bow")}) {
    made.costs.push_back({.target = target,
                          .layers = layers,
                          .memory = {.weights = 3000, .peakLayer = kHostileLayer, .capacity = 2000},
                          .peakFlopsPerSecond = 1e12,
                          .peakBytesPerSecond = 1e11});
  }
  return made;
}

bool hasChromium() {
  const bool found = shell("command -v chromium").status == 0;
  if (!found) {
    WARN("Skipped: chromium is not on the PATH");
    SUCCEED(); // A test without assertions counts as failed.
  }
  return found;
}

/// What the body of a JavaScript function returns when it runs in the report's page.
std::string evaluateInPage(const commands::NetworkReport& costed, std::string_view script) {
  const TemporaryFolder folder;
  const std::string page =
      folder.file("page.html", commands::networkHtml(costed) + fmt::format(R"(<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const column = (n) => all(`section:not([hidden]) .layers td:nth-child(${{n}})`).map((cell) => cell.textContent);
onload = () => document.body.replaceChildren((() => {{ {} }})());
</script>)",
                                                                           script));
  const Outcome outcome =
      shell(folder, "timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run "
                    "--disable-background-networking --disable-component-update --disable-sync "
                    "--user-data-dir=profile $([ $EUID = 0 ] && echo --no-sandbox) "
                    "--dump-dom 'file://" +
                        page + "'");
  INFO(outcome.err);
  REQUIRE(contains(outcome.out, "<body>"));
  const std::size_t start = outcome.out.find("<body>") + std::string_view("<body>").size();
  return outcome.out.substr(start, outcome.out.find('<', start) - start);
}

TEST_CASE("A network's summary says what is missing and what does not fit", "[commands]") {
  const std::string text = commands::networkText(handMadeReport());
  CHECK(contains(text, "1090 (partial, does not fit)"));
  CHECK(contains(text, "500 MACs (partial)"));
  CHECK(contains(text, "3 kB, does not fit in 2 kB"));
  CHECK(contains(text, "91.7%"));
  CHECK(contains(text, "acme.Odd"));
  CHECK(!contains(text, "\x1b"));
  CHECK(
      mentions(errorOf([] { commands::requireEveryNodeModelled(handMadeReport()); }), "acme.Odd"));
}

TEST_CASE("Only a node that may have products makes the MACs partial", "[commands]") {
  commands::NetworkReport report = handMadeReport();
  report.costs[0].layers[2].macs = 7;
  CHECK(contains(commands::networkText(report), "507 MACs\n"));
  CHECK(contains(commands::networkJson(report), R"("macs":507,"partialMacs":false)"));
}

TEST_CASE("Phases have a kernel's names wherever there is a runtime, except in records",
          "[commands]") {
  commands::NetworkReport report = handMadeReport();
  report.costs.pop_back();
  CHECK(contains(commands::networkText(report), "compute 81.7%, exchange 18.3%"));
  report.costs[0].runtime = "eager";
  CHECK(contains(commands::networkText(report), "compute 81.7%, memory 18.3%"));
  CHECK(contains(commands::networkHtml(report), "</i>memory 18.3%"));
  CHECK(contains(commands::networkJson(report), R"("exchange":200)"));
  CHECK(contains(commands::networkCsv(report), ",compute,exchange,reduction,"));
}

TEST_CASE("A warning that only some targets raise names them", "[commands]") {
  commands::NetworkReport report{.name = "net"};
  report.setCosts({{.target = ipu2(), .warnings = {"shared"}},
                   {.target = Target::named("bow"), .warnings = {"shared", "own"}}});
  CHECK(report.warnings == std::vector<std::string>{"shared", "on bow: own"});
}

TEST_CASE("Strictness refuses a placeholder as it does an unmodelled node", "[commands]") {
  commands::NetworkReport report = handMadeReport();
  report.costs[0].layers[0].fidelity = Fidelity::Placeholder;
  CHECK(mentions(errorOf([&] { commands::requireEveryNodeModelled(report); }),
                 "'small' (Relu) rests on a placeholder"));
}

TEST_CASE("A comparison puts the operator that changed most first", "[commands]") {
  commands::Comparison both{{"old", handMadeReport()}, {"new", handMadeReport()}};
  model::NetworkCost& after = both.after.report.costs[0];
  after.layers[0] = {.name = "small", .op = "Gelu", .bytes = 24, .phases = {.compute = 199}};
  after.memory.weights = 1500;
  both.after.report.warnings.emplace_back("its own");

  const commands::Listing totals = commands::changedTotals(both, 0);
  CHECK(totals.rows.at(1).back() == "+10.0%");
  CHECK(totals.rows.at(2) == commands::Listing::Row{"memory", "3 kB", "1.5 kB", "-50.0%"});
  const commands::Listing operators = commands::changedOperators(both, 0, 2);
  REQUIRE(operators.rows.size() == 3);
  CHECK(operators.rows[1].front() == "Gelu");
  CHECK(operators.rows[1].back() == "+24 B");
  CHECK(operators.rows[2].front() == "2 others");
  CHECK(both.warnings() == std::vector<std::string>{kHostileLayer, "new: its own"});
  CHECK(contains(commands::comparisonCsv(both), "ipu2,Relu,1,0,"));
  CHECK(!contains(commands::comparisonHtml(both), "<img"));
  CHECK(!contains(commands::comparisonText(both), "\x1b"));
}

TEST_CASE("A network's JSON is one object, however many targets there are", "[commands]") {
  const std::string text = commands::networkJson(handMadeReport());
  io::JsonParser parser;
  const io::Json json = parser.parse(text);
  CHECK(json.at("target").string() == "ipu2");
  CHECK(json.at("network").string() == kHostileLayer);
  CHECK(json.at("cycles").count() == 1090);
  CHECK(json.at("macs").count() == 500);
  CHECK(contains(text, R"("lowerBound":true)"));
  CHECK(contains(text, R"("unmodelled":[{"name":"odd","op":"acme.Odd")"));
  CHECK(contains(text, R"("outputShape":null)"));
  CHECK(contains(text, R"({"target":"bow","cycles":1090)"));
}

TEST_CASE("A layer's name is no formula in CSV", "[commands]") {
  commands::NetworkReport report = handMadeReport();
  report.costs[0].layers[0].name = "a\xff\xc2\x9b\xe2\x80\xae\xe2\x80\xac";
  const std::string text = commands::networkCsv(report);
  CHECK(std::ranges::all_of(text, [](char byte) {
    return byte == '\r' || byte == '\n' || (byte >= ' ' && byte <= '~');
  }));
  CHECK(contains(text, "bow,small,Relu,2x3,0,90,"));
  CHECK(contains(text, "ipu2,\"'="));
  CHECK(!contains(text, "\x1b"));
}

TEST_CASE("In a browser the page sorts, changes target, and keeps names as text", "[browser]") {
  if (hasChromium()) {
    CHECK(evaluateInPage(handMadeReport(), R"(
      const seen = [column(1)];
      for (const click of [1, 2]) {
        all(".layers th")[5].click();
        seen.push(column(1));
      }
      all("nav button")[1].click();
      seen.push(all("section:not([hidden]) .cards span")[0].textContent);
      seen.push(column(2)[1].includes("onerror"), "injected" in window, all("[src], [href]").length);
      return seen.join("; ");)") == "1,2,3; 2,1,3; 3,1,2; Time on bow; true; false; 0");
  }
}

TEST_CASE("In a browser a large network shows some rows, but sorts and filters all", "[browser]") {
  commands::NetworkReport large{.name = "large", .costs = {{.target = ipu2()}}};
  for (std::uint64_t i = 1; i <= 20'000; ++i) {
    large.costs[0].layers.push_back(
        {.name = fmt::format("layer{}.", i), .op = "Add", .phases = {.compute = i}});
  }
  if (hasChromium()) {
    CHECK(evaluateInPage(large, R"(
      all(".layers th")[5].click();
      const seen = [all(".bars div").length, column(2).length, column(2)[0]];
      all(".rest")[0].click();
      seen.push(column(2).length);
      all("input")[0].value = "layer777.";
      all("input")[0].dispatchEvent(new Event("input"));
      return [...seen, column(1)].join("; ");)") == "150; 200; layer20000.; 400; 777");
  }
}

} // namespace
} // namespace vcost::testing

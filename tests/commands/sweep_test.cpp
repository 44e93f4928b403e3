#include "commands/sweep/sweep.hpp"

#include "commands/sweep/sweep_report.hpp"
#include "io/csv_writer.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

commands::Sweep sweepOf(std::vector<std::string> fields, std::vector<std::string> settings = {},
                        std::string vertex = "NonLinearity1D<half,SWISH>") {
  return commands::runSweep(builtins(), {.vertex = std::move(vertex),
                                         .fields = std::move(fields),
                                         .targets = {ipu2()},
                                         .settings = std::move(settings)});
}

TEST_CASE("A range includes its end and cannot wrap", "[commands]") {
  const auto [range, labels] = GENERATE(table<std::string, std::vector<std::string>>(
      {{"data=1:3", {"1", "2", "3"}},
       {"data=0:25:10", {"0", "10", "20"}},
       {"data=1:1e2:x10", {"1", "10", "100"}},
       {"data=8, 2", {"8", "2"}},
       {"data=1:18446744073709551615:x4294967296", {"1", "4294967296"}}}));
  CHECK(sweepOf({range}).axes.at(0).labels == labels);
}

TEST_CASE("Each point of a sweep is the estimate at its coordinates", "[commands]") {
  const commands::Sweep sweep = sweepOf({"data=100:300:100"}, {"workerContexts=4,8", "tiles=2"},
                                        "NonLinearity1D<float,SWISH>");
  REQUIRE(sweep.points.size() == 6);
  CHECK(sweep.constants == std::vector<std::string>{"target=ipu2", "tiles=2"});
  for (std::size_t i = 0; i != 6; ++i) {
    CHECK(sweep.points[i].result ==
          builtins().estimate(sweep.vertex, {{"data", 100 * (1 + i % 3)}},
                              ipu2().with({{"workerContexts", i < 3 ? 4 : 8}})));
  }
  CHECK(sweepOf({"data=7:8"}, {}, "NonLinearity2D<half,SWISH>").points.at(1).result ==
        builtins().estimate("NonLinearity2D<half,SWISH>", {{"data", {8}}}, ipu2()));
}

TEST_CASE("A bad sweep says why", "[commands]") {
  const auto [range, cause] =
      GENERATE(table<std::string, std::string>({{"data=9:1", "below its start"},
                                                {"data=1:9:0", "never advances"},
                                                {"data=0:9:x2", "never advances"},
                                                {"data=1:a", "whole numbers"},
                                                {"data=1:2:3:4", "form"},
                                                {"data=1-10", "FIRST:LAST"},
                                                {"data=1..10", "FIRST:LAST"},
                                                {"data=0:1e18", "at most"},
                                                {"date=1:2", "at date=1: "}}));
  const std::vector<std::string> fields{range};
  CHECK(mentions(errorOf([&] { sweepOf(fields); }), cause));
}

TEST_CASE("A sweep that is too large is refused before its other ranges are read", "[commands]") {
  CHECK(errorOf([] { sweepOf({"data=9:1", "a=1:1001", "b=1:1000"}); }).code() == ErrorCode::Limit);
}

TEST_CASE("A plot has labelled axes and a line for each combination", "[commands]") {
  const std::string svg =
      commands::sweepSvg(sweepOf({"data=1:64"}, {"workerContexts=4,6"}), "cycles");
  for (const char* text :
       {">data</text>", ">cycles</text>", ">workerContexts=6</text>", "1D&#60;half"}) {
    CHECK(contains(svg, text));
  }
  CHECK_FALSE(contains(svg, "nan"));
  CHECK(mentions(
      errorOf([] { static_cast<void>(commands::sweepSvg(sweepOf({"data=1"}), "cycles")); }),
      "range"));
}

TEST_CASE("CSV cells stay text in a spreadsheet", "[commands]") {
  CHECK(io::csvRecord({"a<b,c>", "say \"x\"", "=1+1", "-3", ""}) ==
        "\"a<b,c>\",\"say \"\"x\"\"\",'=1+1,-3,\n");
}

} // namespace
} // namespace vcost::testing

#include "commands/sweep.hpp"

#include "commands/grid/report.hpp"
#include "commands/plan/plan_sweep.hpp"
#include "io/csv_writer.hpp"
#include "support/shell.hpp"
#include "words/sweeps.hpp"

namespace vcost::testing {
namespace {

commands::Sweep sweepOf(const std::vector<std::string>& fields,
                        const std::vector<std::string>& settings = {},
                        const std::string& vertex = "NonLinearity1D<half,SWISH>") {
  cli::GridReader reader({ipu2()}, settings, commands::Grid().mostPoints);
  cli::addFields(reader, builtins().resolve(vertex), fields);
  return commands::runSweep(builtins(), {vertex, reader.grid()});
}

commands::Sweep plansOf(const std::string& operation, const std::vector<std::string>& keys,
                        const std::vector<std::string>& settings) {
  cli::GridReader reader({ipu2()}, settings, commands::kMostPlansSwept);
  cli::addProblemKeys(reader, keys);
  return commands::sweepPlans(builtins(), {operation, reader.grid()});
}

std::uint64_t cyclesAt(const commands::Sweep& sweep, std::size_t point) {
  return std::get<std::uint64_t>(sweep.points.at(point).cells.at(0));
}

TEST_CASE("A range includes its end and cannot wrap", "[commands]") {
  const auto [range, labels] = GENERATE(table<std::string, std::vector<std::string>>(
      {{"data=1:3", {"1", "2", "3"}},
       {"data=0:25:10", {"0", "10", "20"}},
       {"data=1:1e2:x10", {"1", "10", "100"}},
       {"data=8, 2", {"8", "2"}},
       {"data=1:18446744073709551615:x4294967296", {"1", "4294967296"}}}));
  const commands::Axis axis = sweepOf({range}).axes.at(0);
  REQUIRE(axis.size() == labels.size());
  for (std::size_t i = 0; i != axis.size(); ++i) {
    CHECK(axis.label(i) == labels[i]);
  }
}

TEST_CASE("Each point of a sweep is the estimate at its coordinates", "[commands]") {
  const commands::Sweep sweep = sweepOf({"data=100:300:100"}, {"workerContexts=4,8", "tiles=2"},
                                        "NonLinearity1D<float,SWISH>");
  REQUIRE(sweep.points.size() == 6);
  CHECK(sweep.constants == std::vector<commands::Sweep::Named>{{"target", "ipu2"}, {"tiles", "2"}});
  for (std::size_t i = 0; i != 6; ++i) {
    CHECK(cyclesAt(sweep, i) == builtins()
                                    .estimate("NonLinearity1D<float,SWISH>",
                                              {{"data", 100 * (1 + i % 3)}},
                                              ipu2().with({{"workerContexts", i < 3 ? 4 : 8}}))
                                    .cycles);
  }
  CHECK(cyclesAt(sweepOf({"data=7:8"}, {}, "NonLinearity2D<half,SWISH>"), 1) ==
        builtins().estimate("NonLinearity2D<half,SWISH>", {{"data", {8}}}, ipu2()).cycles);
}

TEST_CASE("A sweep names the key along which the time never changes", "[commands]") {
  const commands::Sweep sweep = sweepOf(
      {"data=100:300:100"}, {"clockHz=1e9,2e9", "convUnitsHalfHalf=8,16,32", "workerContexts=4,8"});
  REQUIRE(sweep.warnings.size() == 1);
  CHECK(sweep.warnings[0].starts_with("target key 'convUnitsHalfHalf' has no effect"));
}

TEST_CASE("Each point of a sweep over several fields is what a query gives", "[commands]") {
  const std::string vertex = "ContinuousReduce<ReduceAdd,float,half,false>";
  const commands::Sweep sweep =
      sweepOf({"numPartials=1:40", "numOutputs=1:30"}, {"dataPathWidth=64,128"}, vertex);
  REQUIRE(sweep.points.size() == 2400);
  for (const std::size_t point : {0U, 41U, 1023U, 1024U, 1199U, 1200U, 2399U}) {
    const Fields fields{{"numPartials", 1 + point % 40}, {"numOutputs", 1 + point / 40 % 30}};
    const Target target = ipu2().with({{"dataPathWidth", point < 1200 ? 64 : 128}});
    CHECK(cyclesAt(sweep, point) == builtins().estimate(vertex, fields, target).cycles);
  }
  CHECK(sweepOf({"aligned_width=1:3"}, {}, "ROIAlignForward<half>").warnings.size() == 1);
}

TEST_CASE("A point that is refused is marked, and spoils no other", "[commands]") {
  const std::string vertex = "ContinuousReduce<ReduceAdd,float,half,false>";
  const std::vector<std::string> widths{"dataPathWidth=64,128"};
  const commands::Sweep sweep = sweepOf({"numPartials=8", "numOutputs=0,4,0,1"}, widths, vertex);
  const commands::Sweep sound = sweepOf({"numPartials=8", "numOutputs=4,1"}, widths, vertex);
  REQUIRE(sweep.points.size() == 8);
  for (std::size_t i = 0; i != 4; ++i) {
    CHECK(sweep.points[2 * i].cells.empty());
    CHECK(cyclesAt(sweep, 2 * i + 1) == cyclesAt(sound, i));
  }
  CHECK(contains(sweep.warnings.at(0), "4 of 8 points are refused"));
  CHECK(contains(commands::sweepText(sweep), "refused\n"));
  CHECK(contains(commands::sweepCsv(sweep), ",refused\n"));
  CHECK(contains(commands::sweepJson(sweep), R"("fidelity":null,"refused":")"));
  CHECK_FALSE(contains(commands::sweepSvg(sweep, {"cycles"}), "numOutputs=0: "));
  CHECK(mentions(errorOf([&] { sweepOf({"numPartials=8,9", "numOutputs=0"}, {}, vertex); }),
                 "at numPartials=8: "));
}

TEST_CASE("A sweep too large to keep prints what it would if it were kept", "[commands]") {
  using Words = std::vector<std::string>;
  const auto [vertex, target, fields, settings] =
      GENERATE(table<std::string, std::string, Words, Words>(
          {{"NonLinearity1D<half,SWISH>", "ipu2", {"data=1:3000"}, {"tiles=4,8"}},
           {"NonLinearity2D<half,SWISH>", "ipu2", {"data=0:50000:10"}, {}},
           {"ContinuousReduce<ReduceAdd,float,half,false>",
            "ipu2",
            {"numPartials=1:1500", "numOutputs=1,2,0,3"},
            {}},
           {"gpu::Matmul<bf16>",
            "h100",
            {"m=1:2500", "n=512", "k=512", "tileM=128", "tileN=256", "tileK=64", "stages=4,5"},
            {}}}));
  cli::GridReader reader({Target::named(target)}, settings, commands::Grid().mostPoints);
  cli::addFields(reader, builtins().resolve(vertex), fields);
  const commands::Sweep kept = commands::runSweep(builtins(), {vertex, reader.grid()});
  const commands::Sweep replayed = commands::runSweep(
      builtins(), {.vertex = vertex, .grid = reader.grid(), .needsAllPoints = false});
  REQUIRE(replayed.points.empty());
  for (const auto form : {commands::sweepCsv, commands::sweepJson, commands::sweepText}) {
    CHECK((form(replayed) == form(kept)));
  }
}

TEST_CASE("A large sweep that fails prints nothing", "[commands]") {
  const TemporaryFolder folder;
  const auto run = shell(folder, "vcost sweep 'NonLinearity1D<half,SWISH>' data=1:20000 --csv "
                                 "--set workerContexts=6,0");
  CHECK(run.out.empty());
  CHECK(contains(run.err, "at workerContexts=0 data=1: "));
}

TEST_CASE("A placeholder is plotted only among its like", "[commands]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file(
      "f.json", R"({"version":1,"estimators":[{"vertex":"my::Short","cycles":"n - 4"}]})"));
  const auto plotOf = [&](const std::string& values) {
    return shell(folder,
                 "vcost sweep Short --estimators f.json --svg p.svg n=" + values + " && cat p.svg")
        .out;
  };
  CHECK_FALSE(contains(plotOf("2,8"), "n=2: "));
  CHECK(contains(plotOf("2,8"), "n=8: "));
  CHECK(contains(plotOf("1,2"), "n=2: "));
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
                                                {"data=1,024", "thousands separators"},
                                                {"date=1:2", "at date=1: "}}));
  const std::vector<std::string> fields{range};
  CHECK(mentions(errorOf([&] { sweepOf(fields); }), cause));
}

TEST_CASE("A sweep that is too large is refused before its other ranges are read", "[commands]") {
  CHECK(errorOf([] { sweepOf({"a=1:1001", "b=1:1000", "data=9:1"}); }).code() == ErrorCode::Limit);
}

TEST_CASE("The last --set of a key stands, and a field is given once", "[commands]") {
  CHECK(sweepOf({"data=8"}, {"workerContexts=4,8", "workerContexts=2"}).points.size() == 1);
  CHECK(mentions(errorOf([] { sweepOf({"data=1:2", "data=8"}); }), "'data' is given twice"));
}

TEST_CASE("A plot has labelled axes and a line for each combination", "[commands]") {
  const std::string svg =
      commands::sweepSvg(sweepOf({"data=1:64"}, {"workerContexts=4,6"}), {"cycles"});
  for (const char* text :
       {">data</text>", ">cycles</text>", ">workerContexts=6</text>", "1D&#60;half"}) {
    CHECK(contains(svg, text));
  }
  CHECK_FALSE(contains(svg, "nan"));
  CHECK(mentions(
      errorOf([] { static_cast<void>(commands::sweepSvg(sweepOf({"data=1"}), {"cycles"})); }),
      "range"));
}

TEST_CASE("CSV cells stay text in a spreadsheet", "[commands]") {
  CHECK(io::csvRecord({"@a", "+x", " =1", "a;b", "1e-06", "a\tb"}) ==
        "'@a,'+x,' =1,\"a;b\",1e-06,a\\x09b\n");
  CHECK(io::csvRecord({"a<b,c>", "say \"x\"", "=1+1", "-3", ""}) ==
        "\"a<b,c>\",\"say \"\"x\"\"\",'=1+1,-3,\n");
}

TEST_CASE("Each point of a sweep of plans is the plan at its coordinates", "[commands]") {
  const commands::Sweep sweep = plansOf("matmul", {"m=16:32:x2", "k=32", "n=8"}, {"tiles=4,8"});
  REQUIRE(sweep.points.size() == 4);
  for (std::size_t i = 0; i != 4; ++i) {
    const planner::Planner planner(builtins(), ipu2().with({{"tiles", i < 2 ? 4 : 8}}));
    CHECK(cyclesAt(sweep, i) == planner.plan({planner::Matmul{16 * (1 + i % 2), 32, 8}}).cycles());
  }
}

TEST_CASE("Commas make one list of extents, unless its lists are written with x", "[commands]") {
  const auto pointsWith = [](const std::string& field) {
    return plansOf("conv", {field, "kernel=1", "inChannels=4", "outChannels=4"}, {"tiles=2"})
        .points.size();
  };
  CHECK(pointsWith("field=4,6") == 1);
  CHECK(pointsWith("field=4x4,6x6") == 2);
  CHECK(mentions(errorOf([&] { pointsWith("field=1,024"); }), "thousands separators"));
}

TEST_CASE("A point that no plan fits has no figures, and the sweep goes on", "[commands]") {
  const commands::Sweep sweep = plansOf("matmul", {"m=1e5,16", "k=1024", "n=1024"}, {"tiles=2"});
  CHECK(cyclesAt(sweep, 1) > 0);
  CHECK(contains(commands::sweepJson(sweep), R"({"at":{"m":100000},"cycles":null,)"));
  CHECK(contains(sweep.warnings.at(0), "no plan fits"));
  CHECK(contains(commands::sweepSvg(sweep, {"cycles"}), "m=16: "));
  CHECK_FALSE(contains(commands::sweepSvg(sweep, {"cycles"}), "m=1e5: "));
}

TEST_CASE("A key changes the targets that have it", "[commands]") {
  const std::vector both{ipu2(), Target::named("h100")};
  std::vector<std::string> warnings;
  const std::vector<Target> changed =
      commands::changeEach(both, {{"tiles", 8}, {"sms", 4}, {"clockHz", 1e9}}, warnings);
  CHECK(changed[0].ipu().tiles == 8);
  CHECK(changed[1].gpu().sms == 4);
  CHECK(changed[0].clockHz() + changed[1].clockHz() == 2e9);
  CHECK(warnings == std::vector<std::string>{"the key 'tiles' does not apply to h100",
                                             "the key 'sms' does not apply to ipu2"});
  for (const Setting& bad : Settings{{"tiless", 8}, {"tiles", 0}}) {
    CHECK(errorOf([&] { (void)commands::changeEach(both, {bad}, warnings); }).field() == bad.key);
  }
}

TEST_CASE("A sweep marks the points that do not fit, and gives the first reason", "[commands]") {
  const auto tilesOf = [](const std::string& stages) {
    cli::GridReader reader({Target::named("h100")}, {}, commands::Grid().mostPoints);
    cli::addFields(reader, builtins().resolve("gpu::Matmul<bf16>"),
                   {"m=512", "n=512", "k=512", "tileM=128", "tileN=256", "tileK=64", stages});
    return commands::runSweep(builtins(), {"gpu::Matmul<bf16>", reader.grid()});
  };
  const commands::Sweep sweep = tilesOf("stages=5,4,6");
  CHECK(sweep.points.at(0).cells.empty());
  CHECK(sweep.points.at(1).refusal.empty());
  CHECK(sweep.points.at(2).refusal == "does-not-fit");
  CHECK(contains(commands::sweepText(sweep), "does not fit\n"));
  CHECK(contains(sweep.warnings.back(), "2 of 3 points do not fit"));
  CHECK(contains(sweep.warnings.back(), "stages=5 needs"));
  CHECK(tilesOf("stages=5").points.at(0).refusal == "does-not-fit");
}

} // namespace
} // namespace vcost::testing

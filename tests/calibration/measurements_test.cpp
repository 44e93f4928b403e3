#include "calibration/measurements/measurements.hpp"

#include "core/text.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

struct ReadMeasurements {
  explicit ReadMeasurements(std::string_view contents) {
    const TemporaryFolder folder;
    io::TargetChooser targets(ipu2());
    all = calibration::readMeasurements(folder.file("runs", contents), builtins(), targets,
                                        &warnings);
  }

  /// "vertex field=value cycles", joined by bars.
  [[nodiscard]] std::string text() const {
    std::vector<std::string> rows;
    for (const calibration::Measurement& each : all) {
      std::string& row = rows.emplace_back(each.vertex);
      for (const Field& field : each.fields) {
        row += fmt::format(" {}={}", field.name(), field.view().text());
      }
      row += fmt::format(" {}", each.cycles);
    }
    return join(rows, "|");
  }

  std::vector<std::string> warnings;
  std::vector<calibration::Measurement> all;
};

TEST_CASE("Measurements read the same however they were saved", "[calibration]") {
  const std::string contents = GENERATE(
      "vertex,n,cycles\n\"a::K<half,true>\",64,210\n\"a::K<half,true>\",16384,21890\n",
      "\xef\xbb\xbfRuns\r\n\r\nVERTEX;N; Cycles \r\na::K<f16, true>;64;210\r\n;;\r\n"
      "A::k<half,TRUE>;16.384;21.890\r\n",
      "id\tVertex\tN\tcycles\tnote\n1\ta::K<half,true>\t64\t210\tcold\n"
      "2\ta::K<half,true>\t16 384\t21 890\t3\n",
      "```csv\nvertex,n,cycles\na::K<half,true>,64,210\na::K<half,true>,\"16,384\",\"21,890\"\n```",
      "# runs\r\n"
      R"({"vertex":"a::K<fp16,true>","fields":{"n":64},"expect":{"cycles":210}})"
      "\r\r"
      R"({"vertex":"a::K<half,true>","fields":{"n":16384},"expect":{"cycles":21890.0}})");
  const ReadMeasurements read(contents);
  CHECK(read.text() == "a::K<half,true> n=64 210|a::K<half,true> n=16384 21890");
  CHECK(read.warnings.empty());
}

TEST_CASE("A column takes a declared field's spelling, or else camel case", "[calibration]") {
  CHECK(ReadMeasurements("vertex,DATA,a,cycles\n"
                         "ScaledAdd2D<f16,f16,f16,false>,,64,9\n"
                         "a::K,5,,8\n")
            .text() == "popops::ScaledAdd2D<half,half,half,false> A=[64] 9|a::K data=5 8");
  CHECK(ReadMeasurements("vertex,numRows,NumCols,Row Size,IN_PLACE,cycles\na::K,1,-2,0.5,TRUE,9\n")
            .text() == "a::K numRows=1 numCols=-2 rowSize=0.5 in_place=true 9");
}

TEST_CASE("A list is told from a number by its field and its column", "[calibration]") {
  CHECK(ReadMeasurements("vertex,r,cycles\nK,[64, 7],1\nK,64 7,2\nK,64 128,3\nK,5,4\n").text() ==
        "K r=[64,7] 1|K r=[64,7] 2|K r=[64,128] 3|K r=[5] 4");
  CHECK(ReadMeasurements("vertex,r,cycles\nK,64 128,1\nK,1 024,2\n").text() ==
        "K r=64128 1|K r=1024 2");
  CHECK(contains(
      ReadMeasurements("vertex,A,cycles\nScaledAdd2D<half,half,half,false>,64 128,1").text(),
      "A=[64,128]"));
  CHECK(contains(ReadMeasurements("vertex,data,cycles\nNonLinearity1D<half,SWISH>,64 128,1").text(),
                 "data=64128"));
}

TEST_CASE("Columns set a row's target and layouts", "[calibration]") {
  const ReadMeasurements read("vertex,Target,Worker Contexts,vectorWidth.HALF,n.layout,cycles\n"
                              "K,bow,4,8,Span,1\n"
                              "K,,,,,2\n");
  REQUIRE(read.all.size() == 2);
  CHECK(read.all[0].target.clockHz() == Target::named("bow").clockHz());
  CHECK(read.all[0].target.ipu().workerContexts == 4);
  CHECK(read.all[0].target.ipu().vectorWidth(Type::Half) == 8);
  CHECK(read.all[0].fields.at(0).view().layouts()[0] == Layout::Span);
  CHECK(read.all[1].target.name() == "ipu2");
  CHECK(read.all[1].fields.empty());
  CHECK(read.all[1].line == 3);
}

TEST_CASE("Whatever a table leaves out has a reason", "[calibration]") {
  const ReadMeasurements read(",vertex,m,board,cycles\n"
                              "0,K,1,left,10\n"
                              "1,NonLinearity1D<half,SWISH>,2,,20\n"
                              ",Total:,3,,30\n"
                              "Average,,1.5,,15\n"
                              "Taken on Monday\n");
  CHECK(read.text() == "K m=1 10|popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH> 20");
  const std::string warnings = join(read.warnings, "\n");
  for (const char* reason : {"runs: line 4: the row 'Total:'", "line 5: the row 'Average'",
                             "line 6", "column 1 is ignored", "'board' is ignored: it holds text",
                             "'m' is ignored: it is no field of popnn::NonLinearity1D"}) {
    CHECK(contains(warnings, reason));
  }
}

TEST_CASE("A row that starts with a hash is kept if that is its label", "[calibration]") {
  const ReadMeasurements labelled(
      "id,vertex,n,cycles\n#1,K,10,100\n# warm, from here\n2,K,20,200\n");
  CHECK(labelled.text() == "K n=10 100|K n=20 200");
  CHECK(labelled.warnings.empty());

  const std::string contents =
      GENERATE("vertex,n,cycles\n#K,10,100\nK,20,200\n", "n,vertex,cycles\n#10,K,100\n20,K,200\n",
               "cycles,vertex,n\n#N/A,K,10\n200,K,20\n");
  const ReadMeasurements commented(contents);
  CHECK(commented.text() == "K n=20 200");
  CHECK(contains(join(commented.warnings, "\n"), "line 2: the row is ignored, as a comment"));
}

TEST_CASE("Seconds count where a row has no cycles", "[calibration]") {
  const ReadMeasurements table("vertex,clockHz,cycles,seconds\n"
                               "K,2e9,,3e-6\n"
                               "K,2e9,70,3e-6\n"
                               "NonLinearity2D<half,SWISH>,2e9,,3e-6\n");
  CHECK(table.all.at(0).cycles == Approx(6000));
  CHECK(table.all.at(1).cycles == 70);
  CHECK(table.all.at(2).cycles == Approx(1000)); // One of six workers runs it.
  const ReadMeasurements lines(
      R"({"vertex":"K","target":{"clockHz":2e9},"expect":{"seconds":3e-6}})");
  CHECK(lines.all.at(0).cycles == Approx(6000));
}

TEST_CASE("A bad measurement is refused with its file and line", "[calibration]") {
  const auto [contents, message] = GENERATE(table<std::string, std::string>({
      {"vertex,n,cycles\nK,1,0\n", "runs: line 2: 'cycles' is '0'"},
      {"vertex,n,seconds\nK,1,0\n", "runs: line 2: 'seconds' is '0'"},
      {"vertex,n,time\nK,1,5\n", "cycles or seconds"},
      {"vertex,n,cycles\nK,1,\n", "runs: line 2: 'cycles' is empty"},
      {"vertex,n,cycles\nK,1,5\nK,n/a,6\n", "runs: line 3: 'n' is 'n/a'"},
      {"vertex,n,cycles\nK,1,5\n,1,5\n", "runs: line 3: 'vertex' is empty"},
      {"vertex,n,cycles\nK<half,1,5\n", "runs: line 2: 'K<half' is not a vertex name"},
      {"vertex,n,cycles\nK,64 128,5\n", "could be a list or one number"},
      {"vertex;n;cycles\nK;64,7;5\n", "could be a list or one number"},
      {"vertex;n;cycles\nK;1;1.467\n", "could be 1.467 or 1467"},
      {"vertex,n,cycles\nK,[1,-2],5\n", "a list holds whole numbers"},
      {"vertex,target,cycles\nK,ipu9,5\n", "runs: line 2: unknown target"},
      {"vertex,n,cycles\n", "no measurements"},
      {"\n{\"vertex\":\"K\"}", "runs: line 2: the query has no measured cycles"},
      {R"({"vertex":"K","expect":{"cycles":-1}})", "above zero"},
      {R"({"vertex":"K","expect":{"cycles":1e308}})", "from 1e-6 to 2^64"},
      {"vertex,n,cycles\nK,1,1e200\n", "from 1e-6 to 2^64"},
      {"vertex,n,cycles\nK,1,1e-300\n", "from 1e-6 to 2^64"},
      {R"([{"vertex":"K"}])", "one query to a line"},
  }));
  const Error error = errorOf([text = contents] { static_cast<void>(ReadMeasurements(text)); });
  INFO(error.what());
  CHECK(mentions(error, message));
}

} // namespace
} // namespace vcost::testing

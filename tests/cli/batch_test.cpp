#include "core/text.hpp"
#include "io/json.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("A batch answers every line in order, and goes on after a bad one", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file(
      "queries",
      "\xef\xbb\xbf"
      R"json({"id":[1,"a"],"vertex":"NonLinearity1D<half,SWISH>","fields":{"data":1.024e3},"note":0})json"
      "\r\n\r\n"
      R"json({"vertex":)json"
      "\n"
      R"json({"id":7,"vertex":"NonLinearity1D<half,SWISH>","fields":{"data":"1"}})json"
      "\n"
      R"json({"vertex":"NonLinearity1D<half,SWISH>","feilds":{}})json"
      "\n"
      R"json({"vertex":"NonLinearity1D<half,SWISH>","fields":{"data":1,"data":2}})json"
      "\n"
      R"json({"vertex":"NonLinearity1D<half,SWISH>","fields":{"data":1024},"layouts":{"data":["ShortSpan"]}})json"));
  const Outcome outcome = shell(folder, "vcost batch - <queries");
  CHECK(outcome.status == 1);
  const std::vector<std::string_view> lines = split(trimmed(outcome.out), '\n');
  REQUIRE(lines.size() == 6);
  CHECK(lines[0].starts_with(
      R"json({"id":[1,"a"],"vertex":"popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH>","cycles":1467,"flops":2048,)json"));
  CHECK(lines[1].starts_with(R"({"error":{"code":"bad-json","line":3,)"));
  CHECK(lines[2].starts_with(R"({"id":7,"error":{"code":"bad-field","field":"data","line":4,)"));
  CHECK(contains(lines[3], "did you mean fields"));
  CHECK(contains(lines[4], "twice"));
  CHECK(contains(lines[5], R"("cycles":1479)"));
  CHECK(shell("vcost batch -").status == 0);
}

TEST_CASE("A batch says why a comment or indented JSON is no query", "[cli]") {
  const Outcome outcome = shell(R"sh(printf '// sizes\n[\n  {\n' | vcost batch -)sh");
  const std::vector<std::string_view> lines = split(trimmed(outcome.out), '\n');
  REQUIRE(lines.size() == 3);
  CHECK(contains(lines[0], "cannot be a comment"));
  CHECK(contains(lines[1], "jq -c '.[]'"));
  CHECK(contains(lines[2], "jq -c '.'"));
}

TEST_CASE("Several jobs give the same lines in the same order, and fail as one does", "[cli]") {
  const Outcome outcome = shell(R"sh(
    seq 6000 | sed 's/.*/{"id":&,"vertex":"NonLinearity1D<half,SWISH>","fields":{"data":&}}/; 4000s/}$//' >queries
    vcost batch queries >one; vcost batch queries --jobs 3 >three
    cmp one three && cut -d, -f1 three | sed -n '3999,4001p;$p'
    vcost batch queries --jobs 3 >/dev/full; echo $?)sh");
  CHECK(outcome.out ==
        "{\"id\":3999\n{\"error\":{\"code\":\"bad-json\"\n{\"id\":4001\n{\"id\":6000\n1\n");
  CHECK(contains(outcome.err, "1 of 6000 lines failed"));
  CHECK(contains(outcome.err, "cannot write"));
}

} // namespace
} // namespace vcost::testing

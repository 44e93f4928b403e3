#include "io/line_reader.hpp"
#include "io/query.hpp"
#include "support/testing.hpp"

#include <filesystem>
#include <set>

namespace vcost::testing {
namespace {

using CaseVisitor = std::function<void(const io::Query&, io::Json expect)>;

void forEachPoplibsCase(const CaseVisitor& visit) {
  io::TargetChooser targets(ipu2());
  io::JsonParser parser;
  io::Query query;
  for (const auto& file : std::filesystem::directory_iterator(VCOST_TEST_DATA "/poplibs")) {
    io::LineReader reader(file.path());
    for (io::LineBlock block; reader.next(block);) {
      io::forEachLine(block, [&](std::string_view line, std::size_t /*number*/) {
        INFO(line);
        const io::Json json = parser.parse(line);
        io::readQuery(json, targets, query);
        visit(query, json.at("expect"));
      });
    }
  }
}

TEST_CASE("Estimates are PopLibs', or the true value where it fails", "[estimators]") {
  forEachPoplibsCase([](const io::Query& query, io::Json expect) {
    if (const auto field = expect.find("error")) {
      CHECK(errorOf(query.vertex, query.fields, *query.target).field() == field->string());
      return;
    }
    const Result result = builtins().estimate(query.vertex, query.fields, *query.target);
    if (const auto most = expect.find("maxCycles")) {
      CHECK(result.cycles >= (expect.find("minCycles") ? expect.at("minCycles").count() : 1));
      CHECK(result.cycles <= most->count());
      CHECK(result.flops < std::uint64_t{1} << 40);
    } else {
      CHECK(result.cycles == expect.at("cycles").count());
      CHECK(result.flops == expect.at("flops").count());
    }
  });
}

TEST_CASE("Every PopLibs vertex has a case, under its canonical name", "[estimators]") {
  std::set<std::string, std::less<>> tested;
  forEachPoplibsCase([&](const io::Query& query, io::Json) { tested.emplace(query.vertex); });
  for (const std::string& family : builtins().families()) {
    for (const std::string& vertex : builtins().vertices(family)) {
      INFO(vertex);
      CHECK((!family.starts_with("pop") || tested.contains(vertex)));
    }
  }
}

TEST_CASE("A bound query agrees with a named one, and allocates nothing", "[estimators]") {
  forEachPoplibsCase([](const io::Query& query, io::Json expect) {
    if (expect.find("error")) {
      return;
    }
    std::vector<std::string> varying;
    std::vector<ValueView> values;
    Fields layouts;
    for (const Field& field : query.fields) {
      layouts.emplace_back(field.name(), Value(), field.view().layouts());
      if (field.view().kind() != ValueView::Kind::Absent) {
        varying.push_back(field.name());
        values.push_back(field.view());
      }
    }
    const BoundEstimator bound = builtins().bind(query.vertex, *query.target, varying, layouts);
    Result result;
    CHECK(allocationsDuring([&] { result = bound.apply(values); }) == 0);
    CHECK(result == builtins().estimate(query.vertex, query.fields, *query.target));
  });
}

} // namespace
} // namespace vcost::testing

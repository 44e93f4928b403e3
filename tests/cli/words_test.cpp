#include "commands/plan/plan_sweep.hpp"
#include "support/testing.hpp"
#include "words/network.hpp"
#include "words/sweeps.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("Bindings are read from text, or refused with an example", "[cli]") {
  const commands::Grid rest{.targets = {ipu2()}};
  const commands::Axes dims = cli::parseDims({"a=b=3", "N=1:8:x2", "a=b=4"}, rest);
  REQUIRE(dims.size() == 2);
  CHECK(dims[0].size() == 4);
  CHECK(dims[1].name() == "a=b");
  CHECK(dims[1].value(0).count() == 4);
  const model::Bindings bindings = cli::parseBindings({"x:0=1x3X8"}, {"on=True", "size=[2, -1.5]"});
  CHECK(bindings.values.at("on") == std::vector{1.0});
  CHECK(bindings.values.at("size") == std::vector{2.0, -1.5});
  CHECK(bindings.inputs.at("x:0") == model::Shape{1, 3, 8});
  const std::string bad =
      GENERATE("N", "=4", "N=", "N=-1", "N=1.5", "N=2x", "N=99999999999999999999");
  CHECK(mentions(errorOf([&] { (void)cli::parseDims({bad}, rest); }), "N=4"));
  CHECK(mentions(errorOf([&] { (void)cli::parseBindings({bad}, {}); }), "1x3x224x224"));
  const std::string value = GENERATE("on", "on=", "on=yes", "on=nan", "on=[1,");
  CHECK(mentions(errorOf([&] { (void)cli::parseBindings({}, {value}); }), "steps=10"));
}

TEST_CASE("A problem is read from words, with lists in any spelling", "[cli]") {
  const std::string field = GENERATE("field=8x12", "field=8,12", "field=[8, 12]");
  cli::GridReader reader({ipu2()}, {}, 1);
  cli::addProblemKeys(
      reader, {field, "kernel=3", "inChannels=1e2", "outChannels=4", "passes=forward,update"});
  const planner::Problem problem = commands::problemOf("conv", reader.grid().firstValues());
  const auto& conv = std::get<planner::Convolution>(problem.operation);
  CHECK(conv.field == std::vector<std::uint64_t>{8, 12});
  CHECK(conv.kernel == std::vector<std::uint64_t>{3, 3});
  CHECK(conv.inChannels == 100);
  CHECK(problem.passes == std::vector{planner::Pass::Forward, planner::Pass::Update});
}

} // namespace
} // namespace vcost::testing

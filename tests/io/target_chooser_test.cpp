#include "io/target_chooser.hpp"

#include "support/testing.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("A query's own keys win over --set, which wins over the base", "[io]") {
  io::TargetChooser chooser(Target::named("bow"), {{"tiles", 10}});
  io::JsonParser parser;
  const auto choose = [&](std::string_view json) { return chooser.choose(parser.parse(json)); };
  CHECK(chooser.choose(std::nullopt).ipu().tiles == Count(10));
  CHECK(choose(R"("ipu1")").ipu().tiles == Count(10));
  CHECK(choose(R"({"base":"ipu1","tiles":20})").ipu().tiles == Count(20));
  CHECK(choose(R"({"workerContexts":4})").clockHz() == 1.85e9);
  CHECK(errorOf([&] { choose("3"); }).field().empty());
  CHECK(errorOf([&] { choose(R"({"base":{"tiles":4}})"); }).code() == ErrorCode::BadInput);
  for (int tiles = 1; tiles != 600; ++tiles) {
    const Target based = choose(R"({"base":"ipu1","syncCycles":)" + std::to_string(tiles) + "}");
    REQUIRE((based.name() == "ipu1" && based.ipu().syncCycles == Count(tiles)));
    REQUIRE(based.ipu().tiles == Count(10));
    REQUIRE(choose(R"({"tiles":)" + std::to_string(tiles) + "}").ipu().tiles == Count(tiles));
  }
}

TEST_CASE("With no target, each vertex takes the usual one of its kind", "[io]") {
  io::TargetChooser chooser(builtins(), {{"clockHz", 1e9}});
  io::JsonParser parser;
  for (const auto& [vertex, usual] :
       {std::pair("gpu::Matmul<f16>", "h100"), std::pair("NonLinearity1D<half,SWISH>", "ipu2"),
        std::pair("Attention<f16>", "h100"), std::pair("Unknown", "ipu2")}) {
    chooser.turnTo(vertex);
    CHECK(chooser.choose(std::nullopt).name() == usual);
    CHECK(chooser.choose(std::nullopt).clockHz() == 1e9);
    CHECK(chooser.choose(parser.parse(R"({"extra.x":1})")).name() == usual);
  }
  CHECK(io::TargetChooser(builtins(), {{"sms", 66}}).fallback().gpu().sms == 66);
  CHECK(mentions(errorOf([] { io::TargetChooser(builtins(), {{"sms", 0}}); }), "from 1 to"));
}

} // namespace
} // namespace vcost::testing

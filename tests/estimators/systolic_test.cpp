#include "io/line_reader.hpp"
#include "io/query.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("A systolic array takes SCALE-Sim's cycles", "[estimators]") {
  io::TargetChooser targets(ipu2(), {}, builtins());
  io::JsonParser parser;
  io::Query query;
  io::LineReader reader(VCOST_TEST_DATA "/systolic/scale-sim.jsonl");
  for (io::LineBlock block; reader.next(block);) {
    io::forEachLine(block, [&](std::string_view line, std::size_t /*number*/) {
      INFO(line);
      const io::Json json = parser.parse(line);
      io::readQuery(json, targets, query);
      CHECK(builtins().estimate(query.vertex, query.fields, *query.target).cycles ==
            json.at("expect").at("cycles").count());
    });
  }
}

TEST_CASE("A systolic product is bound by the array or by memory", "[estimators]") {
  const auto cycles = [](std::string_view vertex, const Settings& changes) {
    const Target target = builtins().target("systolic").with(changes);
    return builtins().estimate(vertex, {{"b", 3}, {"m", 10}, {"n", 32}, {"k", 32}}, target).cycles;
  };
  constexpr std::uint64_t kElements = 3 * (320 + 1024 + 320ULL);
  CHECK(cycles("systolic::Matmul<int8>", {}) == 3 * (2 * 32 + 32 + 10 - 2ULL));
  CHECK(cycles("systolic::Matmul<int8>", {{"memoryBytesPerSecond", 1e9}}) == kElements);
  CHECK(cycles("systolic::Matmul<float>",
               {{"memoryBytesPerSecond", 1e9}, {"launchNanoseconds", 50}}) == 4 * kElements + 50);
}

TEST_CASE("A systolic array's peak follows from its size", "[estimators]") {
  const Target target = builtins().target("systolic");
  CHECK(target.with({{"rows", 128}}).matrixRate(Element::Bf16) == 2 * 128 * 32 * 1e9);
  CHECK(errorOf([&] {
          static_cast<void>(target.with({{"matrixFlopsPerSecond.f16", 1e15}}));
        }).field() == "matrixFlopsPerSecond.f16");
  CHECK(errorOf("systolic::Matmul<s8>", {{"m", 1}, {"n", 1}, {"k", 1}}).code() ==
        ErrorCode::WrongTarget);
}

} // namespace
} // namespace vcost::testing

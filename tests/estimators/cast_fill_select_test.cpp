#include "support/testing.hpp"

namespace vcost::testing {
namespace {

using RowLengths = std::vector<std::uint64_t>;

TEST_CASE("The other edges of a cast, fill, select or clamp must agree with the first",
          "[estimators]") {
  const RowLengths rows{64, 7};
  CHECK(builtins().estimate("Clamp<half>", {{"in1", rows}, {"in2", rows}, {"out", 2}}, ipu2()) ==
        builtins().estimate("Clamp<half>", {{"in1", rows}}, ipu2()));
  CHECK(builtins().estimate("Iota<int>", {{"out", rows}, {"offsets", 2}}, ipu2()) ==
        builtins().estimate("Iota<int>", {{"out", rows}}, ipu2()));

  CHECK(errorOf("Cast1D<half,float>", {{"numElems", 8}, {"dst", 9}}).field() == "dst");
  CHECK(errorOf("Cast2D<half,float>", {{"src", rows}, {"dst", 1}}).field() == "dst");
  CHECK(errorOf("Iota<int>", {{"out", rows}, {"offsets", 3}}).field() == "offsets");
  CHECK(errorOf("SelectInPlace<int>", {{"in1Out", rows}, {"in3", RowLengths{7, 64}}}).field() ==
        "in3");
  CHECK(errorOf("BroadcastSelect<half>", {{"in3", rows}, {"out", 3}}).field() == "out");
  CHECK(errorOf("BroadcastClamp<half>", {{"in1", rows}, {"in2", 2}}).field() == "in2");
}

TEST_CASE("Interleaved memory lets a narrowing cast make both of its loads at once",
          "[estimators]") {
  const auto cycles = [](bool interleaved) {
    const Target target = ipu2().with({{"assumeInterleavedMemory", interleaved}});
    return builtins()
        .estimate("Cast1DSingleWorker<float,half>", {{"numElems", 400}}, target)
        .cycles;
  };
  CHECK(cycles(false) - cycles(true) == 400 / 4);
}

TEST_CASE("Empty rows cost their overhead, and long ones do not wrap", "[estimators]") {
  const auto cycles = [](std::string_view vertex, std::string_view edge, const RowLengths& rows) {
    return builtins().estimate(vertex, {{edge, rows}}, ipu2()).cycles;
  };
  constexpr std::uint64_t kLong = std::uint64_t{1} << 32;
  CHECK(cycles("Fill2d<long long>", "out", {}) == 5);
  CHECK(cycles("Fill2d<long long>", "out", {0, kLong}) == 5 + 2 * 3 + kLong);
  CHECK(cycles("Iota<int>", "out", {0, kLong - 1}) == 10 + 2 * 4 + 3 * kLong / 2);
  CHECK(cycles("Select<half>", "in1", {0, kLong}) == 5 + 2 * 6 + 5 * kLong);
  CHECK(cycles("BroadcastSelectorSelect<float>", "in1", {0, kLong}) == 12 + 2 * 35 + kLong);
}

} // namespace
} // namespace vcost::testing

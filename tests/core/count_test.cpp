#include "support/testing.hpp"

#include <cmath>
#include <limits>

namespace vcost::testing {
namespace {

TEST_CASE("A count is exact up to 2^64 - 1 and never wraps", "[core]") {
  const Count most = std::numeric_limits<std::uint64_t>::max();
  CHECK(Count(0xffffffffU) * 0x100000001ULL == most);
  CHECK(ceilDiv(most, 2) == Count(1ULL << 63));
  CHECK(roundUp(7, 4) == Count(8));
  CHECK(minusOrZero(3, 5) == Count(0));
  CHECK(Count::floor(2.9) == Count(2));
  CHECK(Count::round(2.5) == Count(3));

  const std::vector<std::function<Count()>> faults{
      [&] { return most + 1; },          [&] { return most * 2; },
      [] { return Count(3) - 4; },       [] { return Count(3) / 0; },
      [] { return Count(3) % 0; },       [] { return Count(-1); },
      [&] { return roundUp(most, 2); },  [] { return Count::floor(0x1p64); },
      [] { return Count::floor(-0.5); }, [] { return Count::floor(std::nan("")); }};
  for (const auto& fault : faults) {
    CHECK(errorOf(fault).code() == ErrorCode::Overflow);
  }
}

} // namespace
} // namespace vcost::testing

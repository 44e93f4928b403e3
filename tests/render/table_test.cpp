#include "render/table.hpp"

#include "render/units.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("A table aligns its columns and keeps control characters out", "[render]") {
  render::Table table("lr");
  table.add({"é", "1"});
  table.add({"\x1b[", "100"});
  CHECK(table.text() == "é        1\n\\x1b[  100\n");
}

TEST_CASE("A wide character takes two columns, and a combining one none", "[render]") {
  render::Table table("ll");
  table.add({"卷积", "1"});
  table.add({"e\u0301", "2"});
  table.add({"\xff", "3"});
  CHECK(table.text() == "卷积  1\ne\u0301     2\n\\xff  3\n");
}

TEST_CASE("Amounts take an SI prefix", "[render]") {
  CHECK(render::withPrefix(1467 / 1.33e9, "s") == "1.103 us");
  CHECK(render::withPrefix(7200, "s") == "7200 s");
  CHECK(render::withPrefix(86400, "s") == "86400 s");
  CHECK(render::withPrefix(999.97e-6, "s") == "1 ms");
  CHECK(render::withPrefix(0, "s") == "0 s");
  CHECK(render::withPrefix(2.5e14, "FLOP/s") == "250 TFLOP/s");
}

} // namespace
} // namespace vcost::testing

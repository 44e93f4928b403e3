#include "report/table.hpp"

#include "report/units.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("A table aligns its columns and keeps control characters out", "[report]") {
  report::Table table("lr");
  table.add({"é", "1"});
  table.add({"\x1b[", "100"});
  CHECK(table.text() == "é        1\n\\x1b[  100\n");
}

TEST_CASE("A wide character takes two columns, and a combining one none", "[report]") {
  report::Table table("ll");
  table.add({"卷积", "1"});
  table.add({"e\u0301", "2"});
  table.add({"\xff", "3"});
  CHECK(table.text() == "卷积  1\ne\u0301     2\n\xff     3\n");
}

TEST_CASE("Amounts take an SI prefix", "[report]") {
  CHECK(report::withPrefix(1467 / 1.33e9, "s") == "1.103 us");
  CHECK(report::withPrefix(7200, "s") == "7200 s");
  CHECK(report::withPrefix(0, "s") == "0 s");
  CHECK(report::withPrefix(2.5e14, "FLOP/s") == "250 TFLOP/s");
}

} // namespace
} // namespace vcost::testing

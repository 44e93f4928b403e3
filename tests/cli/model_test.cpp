#include "support/shell.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("model costs each target with --set applied, and shows no progress off a terminal",
          "[cli]") {
  const Outcome outcome =
      shell("vcost_networks resnet50 net.onnx && vcost model net.onnx --dim N=1 --type half "
            "--target a100 --target h100 --set clockHz=1e9 --strict --csv --html page.html | "
            "awk -F, 'NR > 1 && $6 != int($7 * 1e9 + 0.5) {bad++} {seen[$1]} END {print "
            "length(seen), bad + 0}' && "
            "grep -c '<section>' page.html");
  CHECK(outcome.out == "3 0\n2\n");
  CHECK_FALSE(contains(outcome.err, "planning"));
}

TEST_CASE("model names an option that it cannot read", "[cli]") {
  const std::string option =
      GENERATE("--dim", "--input", "--type", "--partials-type", "--memory-proportion");
  const Outcome outcome = shell("vcost model net.onnx " + option + " nan");
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, option + " is 'nan'"));
}

} // namespace
} // namespace vcost::testing

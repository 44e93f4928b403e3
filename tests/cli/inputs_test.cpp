// A command destroys none of its inputs, and a user's text stays text.

#include "core/text.hpp"
#include "support/shell.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("An output may not overwrite an input or another output", "[cli]") {
  const std::string plan = "vcost plan matmul m=8 k=8 n=8 --set tiles=2 ";
  const std::string command = GENERATE_COPY(
      as<std::string>(), "vcost fit in.json -o in.json", "vcost fit - -o in.json < in.json",
      "vcost validate in.json --svg link", "vcost calibrate in.json --target h100 -o hard",
      "vcost calibrate m.csv --target child.json -o in.json",
      "vcost model in.json --html ./in.json", "vcost graph link --trace in.json",
      "vcost graph in.json --trace hard", "vcost profiles convert in.json link --to csv",
      "vcost sweep K n=1:2 --target bow,in.json --svg in.json",
      "vcost plan cost in.json --program in.json", plan + "--target in.json -o link",
      plan + "--target child.json -o in.json", plan + "--estimators in.json -o in.json",
      plan + "-o new --program ./new", plan + "-o new --program dangling");
  const Outcome outcome =
      shell(R"(echo '{"base":"bow"}' > in.json; echo '{"base":"in.json"}' > child.json; )"
            "ln -s in.json link; ln in.json hard; ln -s new dangling; " +
            command + "; echo $?; cat link hard; test ! -e new");
  CHECK(contains(outcome.err, "would overwrite"));
  CHECK(outcome.out == "1\n{\"base\":\"bow\"}\n{\"base\":\"bow\"}\n");
  CHECK(outcome.status == 0);
}

TEST_CASE("A plan may replace itself, a file with a target's name, or nothing", "[cli]") {
  const std::string plan = "vcost plan matmul m=8 k=8 n=8 --set tiles=2 --target bow ";
  const Outcome outcome = shell(plan + "-o bow && " + plan + "-o bow && " + plan +
                                "-o /dev/null --program /dev/null && vcost plan cost bow -o bow");
  CHECK(outcome.status == 0);
}

TEST_CASE("What could drive a terminal or disguise text is escaped", "[cli]") {
  CHECK(printable("a\x1b\x7f\xff\xc2\x9b\xe2\x80\xae\xe2\x80\xac\u00e9\xe2\x80") ==
        "a\\x1b\\x7f\\xff\\u009b\\u202e\\u202c\u00e9\\xe2\\x80");
  const std::string command = GENERATE(
      as<std::string>(), "estimate K --estimators e.json", "describe K --estimators e.json",
      "describe K --estimators e.json --json", "graph p.json", "graph p.json --json",
      "graph p.json --trace -", "sweep K \"$odd=1:2\" --estimators any.json --csv",
      "sweep K \"$odd=1:2\" --estimators any.json --svg -", "graph \"$odd\"", "list \"--$odd\"");
  const Outcome outcome = shell(
      R"(odd=$'\e\xc2\x9b\xe2\x80\xae\xff'; text='"\u001b\u009b\u202e"'
         echo '{"estimators":[{"vertex":"a::K","cycles":"n","fields":{"n":{"meaning":'$text'}}}]}' > e.json
         echo '{"estimators":[{"vertex":"a::K","cycles":"5"}]}' > any.json
         echo '{"steps":[{"name":'$text',"copy":[{"tile":0,"bytes":8}]}]}' > p.json
         vcost )" +
      command);
  const std::string all = outcome.out + outcome.err;
  CHECK(contains(all, "u009b"));
  CHECK(all.find_first_of("\x1b\x9b\xae\xff") == std::string::npos);
}

TEST_CASE("A suggested word reaches the command unchanged", "[cli]") {
  const std::string text = GENERATE(as<std::string>(), "N=4", "past + new=N", "it's $HOME `a` \\",
                                    "2*n", "~", "", "a\x1b'\\\xff");
  CHECK(shell("printf '[%s]' " + shellWord(text)).out == '[' + text + ']');
}

} // namespace
} // namespace vcost::testing

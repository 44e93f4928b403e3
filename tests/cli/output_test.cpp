// A full disk, a closed pipe or a signal leaves no half-written file and no false success.

#include "networks/builder.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

constexpr std::string_view kInputsOfAllCommands = R"sh(
  swish='NonLinearity1D<half,SWISH>'
  echo '{"vertex":"'$swish'","fields":{"data":1024}}' >query
  echo '{"op":"matmul","m":8,"k":8,"n":8}' >problem
  echo '{"steps":[{"copy":[{"tile":0,"bytes":8}]}]}' >program
  vcost sweep $swish data=100:400:100 --csv >measured
  echo 'entries { key: "sm_80" value { entries { instruction { opcode: "add" shape { element_type: F32 } } clock_cycles: 4 } } }' >profile.txtpb
  mkdir out
)sh";

Outcome withInputs(std::string_view command) {
  networks::Model model;
  model.graph.outputs = {model.graph.apply("Relu", {model.graph.input("x", {8})})};
  const TemporaryFolder folder;
  static_cast<void>(folder.file("network", model.bytes()));
  return shell(folder, fmt::format("{}{}", kInputsOfAllCommands, command));
}

TEST_CASE("No command succeeds if it cannot print", "[cli]") {
  const std::string command =
      GENERATE("--help", "--version", "plan matmul --help", "estimate $swish data=8", "batch query",
               "list", "describe $swish", "targets", "sweep $swish data=1:2", "profiles show",
               "profiles convert profile.txtpb - --to csv", "fit measured", "validate measured",
               "graph program", "plan matmul m=8 k=8 n=8", "plan batch problem", "model network");
  CAPTURE(command);
  // Descriptor 4 is a pipe whose reader has gone.
  const Outcome outcome = withInputs(fmt::format(R"sh(
    vcost {0} >/dev/full; echo $?
    mkfifo pipe; exec 3<>pipe 4>pipe 3<&-
    env --default-signal=PIPE vcost {0} >&4; echo $?
    trap '' PIPE; vcost {0} >&4; echo $?)sh",
                                                 command));
  CHECK(outcome.out == "1\n141\n1\n");
  CHECK(contains(outcome.err, "No space left"));
  CHECK(contains(outcome.err, "Broken pipe"));
}

TEST_CASE("Every output file is written whole or not at all", "[cli]") {
  const std::string command = GENERATE(
      "sweep $swish data=1:2 --svg", "profiles convert profile.txtpb --to csv -o",
      "fit measured -o", "validate measured --svg", "graph program --trace",
      "plan matmul m=8 k=8 n=8 -o", "plan matmul m=8 k=8 n=8 --program", "model network --html");
  CAPTURE(command);
  const Outcome outcome = withInputs(fmt::format(R"sh(
    echo old >out/kept
    for file in out/kept out/new /dev/full; do
      (ulimit -f 0; vcost {0} $file 2>&1; echo $?) | tail -n 2 | sed 's/.*: //'
    done
    ls -A out; cat out/kept
    vcost {0} out/kept >/dev/null && vcost {0} - | cmp - out/kept && ls -A out)sh",
                                                 command));
  CHECK(outcome.out == "File too large\n1\nFile too large\n1\nNo space left on device\n1\n"
                       "kept\nold\nkept\n");
}

TEST_CASE("A file that is also standard output is added to, not replaced", "[cli]") {
  const Outcome outcome = withInputs(
      "echo first >log; vcost graph program --trace /dev/stdout >>log; cut -c1-5 log | head -n 2");
  CHECK(outcome.out == "first\n{\"dis\n");
}

TEST_CASE("A signal during a write leaves the old file or the whole new one", "[cli]") {
  const std::string signal = GENERATE("INT", "TERM");
  // It is sent as soon as a second file shows. That may be too late, which does no harm.
  const Outcome outcome = withInputs("signal=" + signal + R"sh(
    shopt -s dotglob; echo old >out/plot
    env --default-signal vcost sweep $swish data=1:20000 --svg out/plot &
    until files=(out/*); ((${#files[@]} == 2)) || ! kill -0 $!; do :; done
    kill -$signal $!; wait
    ls -A out; tail -n 1 out/plot)sh");
  CHECK((outcome.out == "plot\n</svg>\n" || outcome.out == "plot\nold\n"));
}

TEST_CASE("A batch on an open pipe answers, and ends when it must", "[cli]") {
  const std::string command = GENERATE("line=query; run=batch", "line=problem; run='plan batch'");
  const std::string jobs = GENERATE("1", "2");
  CAPTURE(command, jobs);
  // The input stays open throughout. The timeouts only keep a failure from hanging.
  const Outcome outcome = withInputs(command + "; jobs=" + jobs + R"sh(
    mkfifo input results; exec 3<>input; trap '' PIPE
    start() {
      timeout -s KILL 60 vcost $run input --jobs $jobs >results & exec 4<results
      for n in 1 2; do cat $line >&3; read -r -t 60 result <&4 && echo answered; done
    }
    start; exec 4<&-; cat $line >&3; wait $!; echo $?
    start; kill -TERM $!; wait $!; echo $?)sh");
  CHECK(outcome.out == "answered\nanswered\n1\nanswered\nanswered\n143\n");
}

} // namespace
} // namespace vcost::testing

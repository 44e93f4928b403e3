// Input at and past each limit of docs/formats.md, in a gigabyte of address space.

#include "networks/builder.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitised = true;
#elif defined(__has_feature)
constexpr bool kSanitised = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool kSanitised = false;
#endif

/// `many TEXT N` prints TEXT N times, and `swish` a query.
constexpr std::string_view kLimitHelpers = R"sh(
  many() { yes "$1" | head -n "$2" | tr -d '\n'; }
  swish() { echo '{"vertex":"NonLinearity1D<half,SWISH>","fields":{"data":1024}}'; }
)sh";

/// A sanitiser reserves terabytes, so it runs without the limit.
Outcome inOneGigabyte(std::string_view command, const TemporaryFolder& folder = TemporaryFolder()) {
  return shell(folder, fmt::format("{}{}\n{}", kLimitHelpers, kSanitised ? "" : "ulimit -v 1000000",
                                   command));
}

void checkRefused(const Outcome& outcome, std::string_view limit) {
  CAPTURE(outcome.err);
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.out + outcome.err, limit));
}

/// Each flag or argument that names a JSON file, which is `in`.
const std::vector<std::string>& jsonReaders() {
  static const std::vector<std::string> commands{
      "targets in", "list --estimators in", "graph in",    "plan cost in",
      "batch in",   "plan batch in",        "validate in", "fit in"};
  return commands;
}

TEST_CASE("A huge file is refused by whatever reads it", "[cli]") {
  const auto [command, cause] = GENERATE(table<std::string, std::string>({
      {"targets ./in", "256 MiB"},
      {"estimate Zero --target ./in", "256 MiB"},
      {"list --estimators in", "256 MiB"},
      {"list --profiles in", "256 MiB"},
      {"list --plugin ./in", "in"},
      {"profiles show in", "256 MiB"},
      {"profiles convert in out.csv", "256 MiB"},
      {"graph in", "256 MiB"},
      {"graph - <in", "256 MiB"},
      {"plan cost in", "256 MiB"},
      {"validate in", "256 MiB"},
      {"fit in", "256 MiB"},
      {"model in", "2048 MiB"},
  }));
  CAPTURE(command);
  checkRefused(inOneGigabyte("truncate -s 2G in; vcost " + command), cause);
}

TEST_CASE("Endless input is refused", "[cli]") {
  const auto [command, cause] = GENERATE(table<std::string, std::string>(
      {{"plan batch", "16 MiB"}, {"graph", "256 MiB"}, {"model", "not an ONNX model"}}));
  CAPTURE(command);
  checkRefused(inOneGigabyte("vcost " + command + " - </dev/zero"), cause);
}

TEST_CASE("An endless line stops a batch, after the results before it", "[cli]") {
  const Outcome outcome = inOneGigabyte("{ swish; cat /dev/zero; } | vcost batch - --jobs 2");
  checkRefused(outcome, "line 2 has no end");
  CHECK(contains(outcome.out, R"("cycles":1467)"));
  CHECK(contains(outcome.out, R"("code":"limit","line":2)"));
}

TEST_CASE("A line may have 16 MiB and no more", "[cli]") {
  const std::string padded = R"sh(
    line() { swish | tr -d '\n'; head -c $(($1 - $(swish | wc -c) + 1)) /dev/zero | tr '\0' ' '; echo; }
  )sh";
  CHECK(inOneGigabyte(padded + "line 16777216 | vcost batch -").status == 0);
  const std::string command = GENERATE("batch", "validate");
  checkRefused(inOneGigabyte(padded + "line 16777217 | vcost " + command + " -"), "16 MiB");
}

TEST_CASE("Every JSON input has the same limit on nesting", "[cli]") {
  const std::string command = GENERATE(from_range(jsonReaders()));
  CAPTURE(command);
  const auto nested = [&](int depth) {
    return inOneGigabyte(fmt::format(
        R"({{ printf '{{"note":'; many [ {0}; many ] {0}; echo }}; }} >in.json; vcost {1})",
        depth - 1, std::string(command).append(".json")));
  };
  checkRefused(nested(65), "at most 64 deep");
  checkRefused(nested(100'000), "at most 64 deep");
  const Outcome within = nested(64);
  CHECK_FALSE(contains(within.out + within.err, "at most 64 deep"));
}

TEST_CASE("A list may have 2^22 elements, and a document 2^24 values", "[cli]") {
  if (kSanitised) {
    SUCCEED("It takes minutes without optimisation");
    return;
  }
  const std::string query = R"sh(
    query() { printf '{"vertex":"NonLinearity2D<half,SWISH>","fields":{"data":['; many 1, $1; echo ']}}'; }
    program() { printf '{"steps":[],"note":['; many 0, $(($1 - 3)); echo ']}'; }
  )sh";
  CHECK(inOneGigabyte(query + "query 4194304 | vcost batch -").status == 0);
  checkRefused(inOneGigabyte(query + "query 4194305 | vcost batch -"), "at most 4194304");
  CHECK(inOneGigabyte(query + "program 16777216 | vcost graph -").status == 0);
  checkRefused(inOneGigabyte(query + "program 16777217 | vcost graph -"), "at most 16777216");
}

TEST_CASE("A size on the command line is refused before the work", "[cli]") {
  const auto [command, limit] = GENERATE(table<std::string, std::string>({
      {"sweep 'NonLinearity1D<half,SWISH>' data=0:1000000", "1000000 points"},
      {"sweep 'NonLinearity1D<half,SWISH>' data=0:18446744073709551615", "1000000 points"},
      {"sweep 'NonLinearity1D<half,SWISH>' {a,b,c,d}{a..z}=1:65536", "1000000 points"},
      {"sweep 'NonLinearity1D<half,SWISH>' x=1:9 --set tiles=1:25 --svg x", "the most is 24"},
      {"plan matmul m=8 k=8 n=8 --set tiles=1048577", "1 to 1048576"},
      {"plan matmul m=8 k=8 n=8 --set tiles=1e300", "1 to 1048576"},
      {"plan matmul m=8 k=8 n=8 --top 1001", "1000"},
      {"plan matmul m=4e9 k=4e9 n=4e9", "2^54"},
      {"batch - --jobs 257", "1 to 256"},
  }));
  CAPTURE(command);
  checkRefused(inOneGigabyte("vcost " + command), limit);
}

TEST_CASE("A language model's files are held to their limits", "[cli]") {
  const std::string files = R"sh(
    ignoring() {
      echo '{"model_type":"llama","quantization_config":{"quant_method":"fp8",
             "modules_to_not_convert":['"$1"']}}' >c.json
    }
    chain() {
      printf '{"families":{'; for i in $(seq "$1"); do printf '"f%d":{"base":"f%d"},' $i $((i + 1)); done
      echo '"f'$(($1 + 1))'":{}}}'
    }
  )sh";
  const auto [command, limit] = GENERATE(table<std::string, std::string>({
      {R"sh(ignoring "\"re:$(many a 2001)\""; vcost model c.json)sh", "2000 characters"},
      {R"sh(ignoring "$(many '"re:a",' 1025)"; vcost model c.json)sh", "1024 regular expressions"},
      {"ignoring; chain 31 >f.json; vcost model c.json --family f.json", "more than 31 families"},
      {"ignoring; chain 1024 >f.json; vcost model c.json --family f.json", "at most 1024 families"},
  }));
  CAPTURE(command);
  checkRefused(inOneGigabyte(files + command), limit);
}

TEST_CASE("An HLO module's entry may not pass the limit on instructions by itself", "[cli]") {
  if (kSanitised) {
    SUCCEED("It takes minutes without optimisation");
    return;
  }
  checkRefused(inOneGigabyte(R"sh(
    { echo 'ENTRY e {'; seq -f 'v%.0f = f32[] constant(0)' 2000001; echo }; } >in; vcost model in)sh"),
               "2000000 instructions");
}

TEST_CASE("The most tiles, repeats and jobs take little memory", "[cli]") {
  const std::string command = GENERATE(
      "vcost plan matmul m=64 k=64 n=64 --set tiles=1048576 --program p && vcost graph p",
      R"(echo '{"steps":[{"repeat":1e15,"steps":[{"copy":[{"tiles":"all","bytes":8}]}]}]}' |
         vcost graph - --set tiles=1048576 --trace t)",
      R"sh(yes "$(swish)" | head -n 10000 | vcost batch - --jobs 256 | grep -c 1467 | grep -x 10000)sh");
  CAPTURE(command);
  CHECK(inOneGigabyte(command).status == 0);
}

TEST_CASE("Repeats that overflow are named", "[cli]") {
  const auto repeated = [](std::string_view step) {
    return inOneGigabyte(fmt::format(
        R"(echo '{{"steps":[{{"repeat":1e19,"steps":[{}]}}]}}' | vcost graph -)", step));
  };
  checkRefused(repeated(R"({"repeat":2,"steps":[]})"), "'repeat' is 2 inside others");
  checkRefused(repeated(R"({"copy":[]})"), "repeated 10000000000000000000 times");
}

std::string wireField(char tag, const std::string& contents, std::size_t bytesToFollow = 0) {
  std::string field(1, tag);
  std::size_t length = contents.size() + bytesToFollow;
  for (; length >= 128; length /= 128) {
    field += static_cast<char>(128 + length % 128);
  }
  return field + static_cast<char>(length) + contents;
}

constexpr char kGraphTag = 7 * 8 + 2;

TEST_CASE("An ONNX file with too many nodes is refused before any is built", "[cli]") {
  std::string nodes;
  for (int i = 0; i != 500'001; ++i) {
    nodes += std::string_view("\n\0", 2); // A node without an operator, which is an error too.
  }
  const TemporaryFolder folder;
  static_cast<void>(folder.file("in", wireField(kGraphTag, nodes)));
  checkRefused(inOneGigabyte("vcost model in", folder), "more than 500000 nodes");
}

TEST_CASE("The weights in an ONNX file take no memory", "[cli]") {
  networks::Model model;
  model.graph.outputs = {model.graph.apply("MatMul", {model.graph.input("x", {1, 16384}), "w"})};
  // Protobuf merges a second graph into the first. It has the float weight w of 16384 x 16384.
  constexpr std::size_t kBytes = std::size_t{1} << 30;
  const std::string weight = "\x08\x80\x80\x01\x08\x80\x80\x01\x10\x01" +
                             wireField(8 * 8 + 2, "w") + wireField(9 * 8 + 2, "", kBytes);
  const TemporaryFolder folder;
  static_cast<void>(folder.file(
      "in", model.bytes() + wireField(kGraphTag, wireField(5 * 8 + 2, weight, kBytes), kBytes)));
  checkRefused(inOneGigabyte("truncate -s +1000000 in; vcost model in", folder), "truncated");
  const Outcome outcome = inOneGigabyte(
      "truncate -s +$((2**30 - 1000000)) in; vcost model in --target h100 --json", folder);
  CHECK(contains(outcome.out, R"("macs":268435456)"));
}

TEST_CASE("Running out of memory is an error like any other", "[cli]") {
  if (kSanitised) {
    SUCCEED("A sanitiser cannot start under ulimit -v");
    return;
  }
  const Outcome outcome = shell("truncate -s 200M in; ulimit -v 100000; vcost graph in --json");
  checkRefused(outcome, "out of memory");
  CHECK(contains(outcome.out, R"("code":"limit")"));
}

} // namespace
} // namespace vcost::testing

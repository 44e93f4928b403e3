#include "support/shell.hpp"

#include <string>

namespace vcost::testing {
namespace {

/// The number with which the output of a command starts.
double leadingFigure(const TemporaryFolder& folder, const std::string& command) {
  const Outcome outcome = shell(folder, command);
  INFO(command << ": " << outcome.err);
  REQUIRE(outcome.status == 0);
  return std::stod(outcome.out);
}

TEST_CASE("Generated tables, read back, give the estimates that they came from", "[cli]") {
  const TemporaryFolder folder;
  const std::string card = " --target b200 --set sms=100 --set linkBytesPerSecond=300e9";
  REQUIRE(shell(folder, "vcost profiles generate --matmuls m.txtpb --collectives c.binpb" + card)
              .status == 0);
  const auto cycles = [&](const std::string& query) {
    return leadingFigure(folder, "vcost estimate " + query + card);
  };
  CHECK(cycles("'xla::Dot<bf16,bf16,bf16>' b=4 m=256 n=8192 k=1024 --profiles m.txtpb") ==
        cycles("'gpu::Matmul<bf16>' b=4 m=256 n=8192 k=1024"));
  for (const std::string op : {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"}) {
    CAPTURE(op);
    // Each rounds up to whole cycles.
    const double difference = cycles("'xla::Collective<" + op +
                                     ",f32>' bytes=3145728 devicesPerGroup=4 --profiles c.binpb") -
                              cycles("'gpu::Collective<" + op + ">' bytes=3145728 devices=4");
    CHECK(difference * difference <= 1);
  }
  // XLA counts no bytes in a shape that has no layout.
  CHECK(contains(shell(folder, "vcost profiles convert c.binpb - --to text").out,
                 "minor_to_major: 0"));
  // XLA rejects a GemmPerfTable, which has no opcodes.
  CHECK(contains(shell(folder, "head m.txtpb").out, R"(opcode: "dot")"));
}

TEST_CASE("Generated rates approach the data sheet's and never pass them", "[cli]") {
  // NVIDIA's dense rates for an H100 SXM, at whose clock of 1.98 GHz the rows count cycles.
  const auto [type, spelled, peak] =
      GENERATE(table<std::string, std::string, double>({{"bf16", "bf16,bf16,bf16", 989.5e12},
                                                        {"tf32", "f32,f32,f32", 494.8e12},
                                                        {"f32", "f32,f32,f32", 67e12},
                                                        {"f64", "f64,f64,f64", 67e12},
                                                        {"f8", "f8e4m3fn,f8e4m3fn,bf16", 1979e12},
                                                        {"s8", "s8,s8,s32", 1979e12}}));
  CAPTURE(type);
  const TemporaryFolder folder;
  const double fastest =
      leadingFigure(folder, "vcost profiles generate --matmuls m.csv --type " + type + R"sh( &&
    awk -F, 'NR > 1 { print 2 * $6 * $7 * $8 * $9 * 1.98e9 / $10 }' m.csv | sort -gr | sed -n 1p)sh");
  CHECK(fastest <= peak);
  CHECK(fastest > 0.4 * peak);
  CHECK(shell(folder, "sed 1d m.csv | cut -d, -f3-5 | uniq").out == spelled + "\n");
}

TEST_CASE("A generated permutation is bounded by the link, in each of XLA's patterns", "[cli]") {
  const TemporaryFolder folder;
  const double fastest = leadingFigure(folder, R"sh(vcost profiles generate --collectives c.csv &&
    grep permute c.csv | cut -d, -f8 | sort -gr | sed -n 1p)sh");
  CHECK(fastest <= 450e9);
  CHECK(fastest > 225e9);
  CHECK(shell(folder, "grep permute c.csv | cut -d, -f7 | uniq").out ==
        "one-way\nmutual\ntwo-way\n");
}

TEST_CASE("Generated tables have the key under which XLA looks for the card", "[cli]") {
  const auto [card, key] = GENERATE(table<std::string, std::string>({{"h200", "sm_90"},
                                                                     {"b200", "sm_100_B200"},
                                                                     {"gb200", "sm_100_GB200"},
                                                                     {"b300", "sm_103"},
                                                                     {"mi350", "gfx950"},
                                                                     {"p100", "sm_60"}}));
  CHECK(shell("vcost profiles generate --matmuls m.csv --collectives c.csv --target " + card +
              " && tail -qn+2 m.csv c.csv | cut -d, -f1 | uniq")
            .out == key + "\n");
}

TEST_CASE("Generated tables hold the figures of a user's own estimators", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("mine.json", R"({"version": 1, "estimators": [
    {"vertex": "gpu::Matmul<bf16>", "cycles": 1234},
    {"vertex": "gpu::Collective<reduce-scatter>", "cycles": 1000}]})"));
  const Outcome outcome = shell(folder, R"sh(
    vcost profiles generate --matmuls m.csv --collectives c.csv --estimators mine.json --set clockHz=1e9
    sed 1d m.csv | cut -d, -f10 | uniq
    grep reduce-scatter,f32,512,1,8, c.csv | cut -d, -f8)sh");
  CHECK(outcome.out == "1234\n512000000\n"); // 512 bytes in a microsecond.
}

TEST_CASE("A table takes the form that --to names, and --json lists the files", "[cli]") {
  const Outcome outcome = shell(R"sh(
    vcost profiles generate --collectives c.json --to csv --json
    vcost profiles convert c.json c.csv --json
    vcost profiles generate --collectives - --to csv --json | cmp - c.json && cmp c.json c.csv && echo same)sh");
  CHECK(outcome.out == R"({"files":["c.json"]}
{"files":["c.csv"]}
same
)");
}

TEST_CASE("Tables that cannot be made leave no file", "[cli]") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>(
      {{"", "--matmuls FILE"},
       {"--matmuls m.csv --target ipu2", "GPU"},
       {"--matmuls m.csv --target a100 --type f8", "does not multiply f8"},
       {"--matmuls m.csv --type bf61", "bf61"},
       {"--matmuls m.csv --collectives c.json", ".txtpb"}}));
  const Outcome outcome = shell("vcost profiles generate " + arguments + " || ls");
  INFO(outcome.err);
  CHECK(contains(outcome.err, message));
  CHECK(!contains(outcome.out, "m.csv"));
}

} // namespace
} // namespace vcost::testing

#include "support/shell.hpp"

namespace vcost::testing {
namespace {

constexpr std::string_view kMixedProfiles =
    "device,opcode,lhs,rhs,type,b,m,n,k,bytes,groups,devicesPerGroup,pattern,clockCycles,"
    "flopsPerSecond,bytesPerSecond,fingerprint\n"
    "sm_100,tanh,,,f16,,,,,,,,,30,,,\n"
    "sm_90,tanh,,,f16,,,,,,,,,40,,,\n"
    "sm_90,dot,f16,bf16,f32,2,3,5,7,,,,,11,9007199254740993,,0a1b\n"
    "sm_90,reduce-scatter,,,f32,,,,,1024,2,4,stride 2,,,500,\n"
    "sm_90,all-gather,,,f32,,,,,1024,4,2,stride 2,,,600,\n"
    "sm_90,all-to-all,,,s8,,,,,64,2,2,0 3/1 2,,,700,\n"
    "sm_90,all-reduce,,,f32,,,,,288,1,72,,,,,\n"
    "sm_90,collective-permute,,,f32,,,,,8,4,2,mutual,,,800,\n";

TEST_CASE("Conversion through every format keeps every figure, and says nothing", "[cli]") {
  const TemporaryFolder folder;
  const std::string_view csv =
      GENERATE(as<std::string_view>{}, kMixedProfiles,
               std::string_view("device,opcode,lhs,rhs,type,b,m,n,k,flopsPerSecond\n"
                                "gfx950,dot,f16,f16,f16,1,2,3,4,50\n"
                                "gfx950,dot,f32,f32,f32,1,2,3,4,25\n"));
  static_cast<void>(folder.file("in", csv));
  const Outcome outcome = shell(folder, R"sh(set -e
    vcost profiles convert in a.txtpb
    vcost profiles convert a.txtpb -o b.binpb
    vcost profiles convert b.binpb c --to text
    cmp a.txtpb c
    vcost profiles convert b.binpb - --to csv)sh");
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK(outcome.out == csv);
  CHECK(contains(shell(folder, "cat c").out, R"(key: "f32xf32->f32")") == (csv != kMixedProfiles));
}

TEST_CASE("Conversion says what the output cannot hold", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("in", R"(entries { key: "sm_90" value { # An H100
    entries { instruction { opcode: "add" colour: 1 shape { element_type: F32 layout { memory_space: 1 } } } clock_cycles: 4 }
    entries { instruction { opcode: "all-reduce" shape { element_type: F32 } } } } })"));
  const Outcome csv = shell(folder, "vcost profiles convert in - --to csv");
  CHECK(csv.out == "device,opcode,type,clockCycles\nsm_90,add,f32,4\n");
  CHECK(contains(csv.err, "in: line 3: CSV cannot hold the all-reduce"));
  CHECK(contains(csv.err, "cannot hold 'layout'"));
  CHECK(contains(csv.err, "unknown fields 'colour'"));
  CHECK(contains(csv.err, "comments"));

  const Outcome binary = shell(folder, R"sh(vcost profiles convert in a.pb 2>/dev/null
    printf '\x78\x01' >>a.pb
    vcost profiles convert a.pb b.pb && cmp a.pb b.pb && vcost profiles convert b.pb c.txtpb)sh");
  CHECK(binary.status == 0);
  CHECK(binary.err ==
        "vcost: warning: b.pb: the output leaves out unknown fields, which only binary can hold\n");

  CHECK(contains(shell(folder, "vcost profiles convert in out.json").err,
                 "--to text, binary or csv"));
  CHECK(shell(folder, "vcost profiles convert in").status == 2);
}

TEST_CASE("Profiles are shown side by side, with later rows overriding", "[cli]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("a", kMixedProfiles));
  static_cast<void>(folder.file("b", "device,opcode,type,clockCycles\nsm_90,tanh,f16,44\n"));
  const Outcome outcome = shell(folder, "vcost profiles show a b --only tanh | tr -s ' '");
  CHECK(outcome.out == "opcode type sm_90 sm_100\ntanh f16 44 30\n");
  CHECK(outcome.err == "vcost: warning: a: line 8: skipped the all-reduce on sm_90, which has no "
                       "rate for its 288 bytes\n");
  CHECK(
      shell(folder, "vcost profiles show a --only SM_100 --json").out ==
      R"({"ops":[{"device":"sm_100","opcode":"tanh","type":"f16","clockCycles":30}],"dots":[],"collectives":[]})"
      "\n");
  CHECK(contains(shell("vcost profiles show --only tahn").err, "did you mean tanh"));
}

TEST_CASE("A target file is told from a device description by its content", "[cli]") {
  const TemporaryFolder folder;
  // The first message is 123 bytes long, so that the file starts with a line end and a brace.
  const std::string binary =
      std::string("\x0a\x7b\x30\x07\x38\x40\x58\x80\x80\x80\x80\x01\x60\x80\x20"
                  "\x6d\x01\x01\x80\x3f\xf2\x01\x66") +
      std::string(102, 'v');
  static_cast<void>(folder.file("binary.json", binary));
  static_cast<void>(folder.file(
      "text.json", "# A card\ngpu_device_info { core_count: 7 fpus_per_core: 64 "
                   "clock_rate_ghz: 1 memory_bandwidth: 268435456 l2_cache_size: 4096 }"));
  static_cast<void>(folder.file("json.txtpb", R"({"base": "h100", "sms": 7})"));
  for (const std::string name : {"binary.json", "text.json", "json.txtpb"}) {
    CAPTURE(name);
    CHECK(contains(shell(folder, "vcost targets " + name + " | tr -s ' '").out, "\nsms 7 "));
  }
  static_cast<void>(folder.file("table.txtpb", "entries { value { entries { b: 1 } } }"));
  CHECK(
      contains(shell(folder, "vcost targets --target table.txtpb").err, "load it with --profiles"));
}

TEST_CASE("The profile commands take the flags that all others do", "[cli]") {
  const Outcome outcome = shell(R"sh(
    vcost profiles show --target h100 --set clockHz=1e9 --strict | cmp - <(vcost profiles show)
    vcost profiles convert missing out.csv --target h100 --strict --json; echo $?)sh");
  CHECK(outcome.out == "1\n");
  CHECK(contains(outcome.err, "cannot read"));
}

} // namespace
} // namespace vcost::testing

#include "support/testing.hpp"
#include "vcost/modules/xla.hpp"
#include "xla/profiles/conversion.hpp"
#include "xla/tables.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

using namespace std::string_literals;

constexpr std::string_view kTanhRow =
    R"(instruction { opcode: "tanh" shape { element_type: BF16 } } clock_cycles: 40)";

/// A table whose one row stands on line 3.
std::string tableOfRow(std::string_view row) {
  return fmt::format("entries {{ key: \"sm_90\"\n value {{\n entries {{ {} }}\n }}\n}}\n", row);
}

std::string collectiveTable(std::string_view opcode, std::string_view groups,
                            std::string_view shape = "element_type: F32 dimensions: [4, 64]") {
  return tableOfRow(fmt::format(
      R"(instruction {{ opcode: "{}" shape {{ {} }} {} }} network_throughput_bytes_per_sec: 500)",
      opcode, shape, groups));
}

xla::Tables tablesIn(std::string_view contents) {
  const TemporaryFolder folder;
  xla::Profiles profiles;
  CHECK(profiles.load(folder.file("table", contents)).empty());
  return *xla::Tables::of(profiles);
}

Error errorLoading(std::string_view contents) {
  const TemporaryFolder folder;
  xla::Profiles profiles;
  const Error error =
      errorOf([&] { static_cast<void>(profiles.load(folder.file("table", contents))); });
  CHECK(mentions(error, folder.path("table") + ": "));
  CHECK(xla::Tables::of(profiles) == nullptr);
  return error;
}

TEST_CASE("An op table loads from every form", "[estimators]") {
  const std::string text = tableOfRow(kTanhRow);
  // Assembled from XLA's field numbers, with an unknown field 15 after the cycles.
  const std::string binary =
      "\x12\x1b\x0a\x05sm_90\x12\x12\x0a\x10\x0a\x0a\x12\x04tanh\x1a\x02\x10\x10\x10\x28\x78\x01";
  const std::string contents = GENERATE_COPY(
      as<std::string>{}, text, binary, "\xef\xbb\xbf# A comment\r\n" + text,
      "#ifndef H\n// entries {\nconstexpr char kTable[] = R\"pb(\n" + text + ")pb\";\n#endif\n",
      tableOfRow("later { b: 1 m: [1, 2] } note: 'x' "s += kTanhRow),
      "Architecture;Opcode;Type;Clock cycles\nsm_90;Tanh;BF16;40\n"s);
  CAPTURE(contents);
  const xla::Tables tables = tablesIn(contents);
  REQUIRE(tables.ops.size() == 1);
  const auto& [device, opcode, type, cycles] = tables.ops[0];
  CHECK(fmt::format("{} {} {} {}", device, opcode, type, cycles) == "sm_90 tanh bf16 40");
}

TEST_CASE("A dot is reduced to its four extents", "[estimators]") {
  const std::string contents = GENERATE(
      tableOfRow(R"(instruction { opcode: "dot" shape { element_type: F32 } dot_dimension_numbers {
          lhs_batch_dimensions: 1 lhs_contracting_dimensions: [0, 4]
          rhs_batch_dimensions: 0 rhs_contracting_dimensions: [2, 3] } }
        operands { shape { element_type: F16 dimensions: [7, 2, 3, 5, 2] } }
        operands { shape { element_type: BF16 dimensions: [2, 11, 7, 2] } } flops: 9000)"),
      tableOfRow(R"(b: 2 m: 15 n: 11 k: 14 flops { key: "f16xbf16->f32" value: 9000 })"),
      "\x0a\x27\x0a\x05sm_90\x12\x1e\x0a\x1c\x08\x02\x10\x0f\x18\x0b\x20\x0e\x2a\x12\x0a\x0d"
      "f16xbf16->f32\x10\xa8\x46"s);
  const xla::Tables tables = tablesIn(contents);
  REQUIRE(tables.dots.size() == 1);
  const xla::DotRow& row = tables.dots[0];
  CHECK(fmt::format("{} {} {} {} {} {} {}", row.lhs, row.rhs, row.out, row.b, row.m, row.n,
                    row.k) == "f16 bf16 f32 2 15 11 14");
  CHECK(row.flopsPerSecond == 9000);
}

TEST_CASE("Every way of naming device groups gives one spelling", "[estimators]") {
  const std::string iota = "num_replica_groups: 2 num_devices_per_group: 4 ";
  const std::string listed =
      "replica_groups { replica_ids: [7, 1, 3, 5] } replica_groups { replica_ids: [0, 2, 4, 6] }";
  const std::string transposed = iota + "iota_reshape_dims: [4, 2] iota_transpose_perm: [1, 0]";
  const std::string mesh =
      "mesh_axes_replica_group_list { mesh { axes { size: 4 } axes { size: 2 } ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"iota_collective_device_list {" + iota + "iota_reshape_dims: 8 iota_transpose_perm: 0 }",
       "2x4 "},
      {"iota_collective_device_list {" + transposed + "}", "2x4 stride 2"},
      {"collective_device_list { iota_replica_group_list {" + transposed + "} }", "2x4 stride 2"},
      {"collective_device_list {" + listed + "}", "2x4 stride 2"},
      {listed, "2x4 stride 2"},
      {"replica_groups { replica_ids: [2, 1] } replica_groups { replica_ids: [0, 3] }",
       "2x2 0 3/1 2"},
      {mesh + "} axes {} }", "2x4 stride 2"},
      {mesh + "} axes { mesh_axis_index: 1 } }", "4x2 "},
      {mesh + "} axes { sub_axis_info { pre_size: 1 size: 2 } } }", "4x2 stride 4"},
      {mesh + "} axes { sub_axis_info { pre_size: 2 size: 2 } } }", "4x2 stride 2"},
      {mesh + "device_ids: [0, 4, 1, 5, 2, 6, 3, 7] } axes {} }", "2x4 "},
      {mesh + "iota_transform { reshape_dims: [2, 4] transpose_perm: [1, 0] } } axes {} }", "2x4 "},
  };
  for (const auto& [groups, expected] : cases) {
    CAPTURE(groups);
    const xla::CollectiveRow row =
        tablesIn(collectiveTable("all-reduce", groups)).collectives.at(0);
    CHECK(fmt::format("{}x{} {}", row.groups, row.devicesPerGroup, row.pattern) == expected);
    CHECK(row.bytes == 1024);
    CHECK(row.bytesPerSecond == 500);
  }
}

TEST_CASE("A collective's size and pattern follow its opcode", "[estimators]") {
  const auto rowOf = [](const auto&... parts) {
    return tablesIn(collectiveTable(parts...)).collectives.at(0);
  };
  const char* const three = "replica_groups { replica_ids: [0, 1, 2] }";
  const char* const tuple = "element_type: TUPLE tuple_shapes { element_type: F16 dimensions: 10 } "
                            "tuple_shapes { element_type: F16 dimensions: 30 }";
  CHECK(rowOf("reduce-scatter", three).bytes == 3 * 1024);
  CHECK(rowOf("all-to-all", three, tuple).bytes == 80);
  CHECK(rowOf("all-gather-start", three, tuple).bytes == 60);
  CHECK(rowOf("all-gather-start", three, tuple).opcode == "all-gather");
  const auto patternOf = [&](const char* second) {
    return rowOf("collective-permute",
                 fmt::format("source_target_pairs {{ target: 1 }} source_target_pairs {{ {} }}",
                             second))
        .pattern;
  };
  CHECK(patternOf("source: 2 target: 3") == "one-way");
  CHECK(patternOf("source: 1") == "mutual");
  CHECK(patternOf("source: 1 target: 2") == "two-way");
}

TEST_CASE("Loading adds rows, skips those without a figure, and leaves copies alone",
          "[estimators]") {
  const TemporaryFolder folder;
  xla::Profiles profiles;
  CHECK(profiles.load(folder.file("first", tableOfRow(kTanhRow))).empty());
  const xla::Profiles copy = profiles;
  const std::vector<std::string> warnings = profiles.load(folder.file(
      "second", "device,opcode,type,clockCycles\nsm_90,add,f32,\nsm_90,tanh,bf16,44\n"));
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with(folder.path("second") + ": line 2: skipped the add on sm_90"));
  REQUIRE(xla::Tables::of(profiles)->ops.size() == 2);
  CHECK(xla::Tables::of(profiles)->ops[1].cycles == 44);
  CHECK(xla::Tables::of(copy)->ops.size() == 1);

  const std::string slip =
      folder.file("third", "device,opcode,type,clockCycles\nsm_90,tahn,f32,4\n");
  CHECK(profiles.load(slip).at(0).starts_with(slip + ": line 2: 'tahn' is not one of"));
}

TEST_CASE("A bad profile file is refused with its cause and line", "[estimators]") {
  const std::string table = tableOfRow(kTanhRow);
  const std::string pair = "replica_groups { replica_ids: [0, 1] }";
  const std::string csv =
      "device,opcode,type,bytes,groups,devicesPerGroup,pattern,bytesPerSecond\n";
  std::string nested;
  for (int i = 0; i != 20'000; ++i) {
    nested += "a {";
  }
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "line 1: the file is empty"},
      {"# Nothing\n", "empty but for comments"},
      {R"({"vertex": 1})", "line 1: it is not a profile file"},
      {"gpu_device_info { core_count: 1 }", "describes a device"},
      {"entries { key: 'sm_90' }", "no rows"},
      {fmt::format("\nentries {{ {} }}", kTanhRow), "line 2: the rows name no device"},
      {table.substr(0, 70), "line 3: the file ends inside a message"},
      {"// A header\nconst char* k = R\"pb(\n" + table,
       "line 7: the file ends inside the C++ string"},
      {"\n\nk = R\"(" + tableOfRow("clock_cycles: x") + ")\";", "line 5: "},
      {"\x12\x1b\x0a\x05sm_90\x12", "truncated"},
      {tableOfRow("instruction { shape { element_type: F33 } }"),
       "line 3: Unknown enumeration value"},
      {tableOfRow("instruction { opcode: 'add' } clock_cycles: 1"),
       "line 3: the row lacks an element type"},
      {tableOfRow("clock_cycles: -1"), "line 3: 'clock_cycles' is -1"},
      {tableOfRow("instruction { opcode: 'dot' } flops: 1"), "line 3: a dot needs two 'operands'"},
      {tableOfRow("b: 1 flops { key: 'f32' value: 1 }"), "must name three types"},
      {tableOfRow("b: 1 m: 1 n: 1 flops { key: 'f32xf32->f32' value: 1 }"), "must give 'k'"},
      {tableOfRow("b: 1 m: 4294967296 n: 4294967296 k: 1 flops { key: 'f32xf32->f32' }"),
       "too large"},
      {tableOfRow(nested), "line 3: Message is too deep"},
      {tableOfRow("a: " + std::string(200'000, '[')), "line 3: Message is too deep"},
      {collectiveTable("all-reduce", pair,
                       "element_type: F32 dimensions: [4294967296, 4294967296]"),
       "line 3: the shape is too large"},
      {collectiveTable("all-reduce", pair + pair), "each device once"},
      {collectiveTable("all-reduce", "iota_collective_device_list { num_replica_groups: 4294967296 "
                                     "num_devices_per_group: 4294967296 }"),
       "from 1 to 131072 devices"},
      {collectiveTable(
           "all-reduce",
           "iota_collective_device_list { iota_reshape_dims: 2 iota_transpose_perm: 9 }"),
       "each axis once"},
      {collectiveTable("all-reduce",
                       "mesh_axes_replica_group_list { axes { mesh_axis_index: 3 } }"),
       "no axis 3"},
      {csv + "sm_90,all-reduce,f33,8,1,2,,5\n", "line 2: unknown element type 'f33'"},
      {csv + "sm_90,all-reduce,f32,8,3,2,stride 2,5\n", "line 2: the pattern 'stride 2'"},
      {csv + "sm_90,collective-permute,f32,8,1,2,,5\n", "one-way, mutual or two-way"},
      {csv + "sm_90,allreduce,f32,8,1,2,,5\n", "only a collective has"},
      {csv + "sm_90,collective-permute,f32,8,1,2,two-way,5\n", "one-way, mutual or two-way"},
      {csv + "=sm_90,all-reduce,f32,8,1,2,,5\n", "the device '=sm_90' must be a short name"},
      {tableOfRow("instruction { opcode: 'add ' }"), "the opcode 'add ' must be a short name"},
      {tableOfRow("b: 0"), "line 3: the row is empty"},
      {"opcode,type,clockCycles\nadd,f32,1\n", "no column 'device'"},
  };
  for (const auto& [contents, cause] : cases) {
    const Error error = errorLoading(contents);
    CAPTURE(cause, error.what());
    CHECK(mentions(error, cause));
  }
}

TEST_CASE("An opcode has one spelling in every form", "[estimators]") {
  const std::string contents =
      GENERATE(collectiveTable("All-Reduce-Start", "replica_groups { replica_ids: [0, 1] }"),
               "device,opcode,type,bytes,groups,devicesPerGroup,bytesPerSecond\n"
               "sm_90,ALL-REDUCE-START,f32,8,1,2,5\n"s);
  CHECK(tablesIn(contents).collectives.at(0).opcode == "all-reduce");
}

TEST_CASE("What is converted to CSV can be loaded", "[estimators]") {
  const TemporaryFolder folder;
  const auto converted = [&](std::string_view row) {
    return xla::convertProfiles(folder.file("in", tableOfRow(row)), xla::ProfileFormat::Csv);
  };
  CHECK(converted("instruction { opcode: 'add' shape { element_type: F32 } }").contents ==
        "device,opcode,type,clockCycles\nsm_90,add,f32,\n");

  const xla::Conversion marked = converted(R"(fingerprint: "\001" )"s += kTanhRow);
  CHECK(tablesIn(marked.contents).ops.size() == 1);
  CHECK(marked.warnings.at(0).find("CSV cannot hold the fingerprint") != std::string::npos);
}

TEST_CASE("Rows of CSV cannot stand for pairs without bound", "[estimators]") {
  std::string csv = "device,opcode,type,bytes,groups,devicesPerGroup,pattern,bytesPerSecond\n";
  for (int row = 0; row != 9; ++row) {
    csv += "sm_90,collective-permute,f32,8,131072,2,mutual,5\n";
  }
  CHECK(tablesIn(csv).collectives.size() == 9);
  const TemporaryFolder folder;
  const Error error = errorOf([&] {
    static_cast<void>(xla::convertProfiles(folder.file("in", csv), xla::ProfileFormat::Binary));
  });
  CHECK(error.code() == ErrorCode::Limit);
  CHECK(mentions(error, "line 10: "));
}

TEST_CASE("A device description gives a target", "[estimators]") {
  const TemporaryFolder folder;
  const auto load = [&](std::string_view fields) {
    return xla::loadDeviceDescription(folder.file(
        "card.txtpb", fmt::format("gpu_device_info {{ fpus_per_core: 64 clock_rate_ghz: 1.41 "
                                  "memory_bandwidth: 2000000000 l2_cache_size: 4096 {} }}",
                                  fields)));
  };
  const Target cuda = load(R"(core_count: 10 name: "Acme G1" device_memory_size: 8000000000
    cuda_compute_capability { major: 10 minor: 3 feature_extension: ACCELERATED_FEATURES }
    matrix_unit_description { rate_infos { key: 20 value { clock_rate_ghz: 1.5 units_per_core: 4 ops_per_clock: 100 } } })");
  CHECK(cuda.name() == "Acme G1");
  CHECK(cuda.architecture() == "sm_103");
  CHECK(cuda.clockHz() == 1.41e9);
  CHECK(cuda.gpu().memoryBytes == 8'000'000'000);
  CHECK(cuda.gpu().matrixRate("f8e5m2") == 2 * 1.5e9 * 4 * 100 * 10);
  CHECK(cuda.gpu().dramTransferBytes == 64);

  const Target rocm = load(
      R"(core_count: 2 threads_per_warp: 64 rocm_compute_capability { gcn_arch_name: "gfx942:xnack-" })");
  CHECK(rocm.name() == "card");
  CHECK(rocm.architecture() == "gfx942");
  CHECK(rocm.gpu().warpSize == 64);
  CHECK(rocm.gpu().dramTransferBytes == 128);

  CHECK(
      mentions(errorOf([&] { load(""); }), "card.txtpb: 'gpu_device_info' must give 'core_count'"));
  CHECK(errorOf([&] { load("core_count: -5"); }).field() == "sms");
}

} // namespace
} // namespace vcost::testing

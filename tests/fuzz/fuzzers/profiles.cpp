// One of XLA's files: a device description, or profiles that are shown, converted and asked.

#include "fuzz/fuzzers/harness.hpp"
#include "profile_report.hpp"
#include "vcost/modules/xla.hpp"
#include "xla/profiles/conversion.hpp"

#include <fmt/core.h>

namespace vcost::fuzz {
namespace {

using xla::ProfileFormat;

xla::Profiles profilesIn(const MemoryFile& file) {
  xla::Profiles profiles;
  static_cast<void>(profiles.load(file.path()));
  return profiles;
}

/// Asks for the work of the first rows, and for work beside it.
void askProfiles(const xla::Profiles& profiles) {
  Registry registry;
  xla::addEstimators(registry, profiles);
  const auto ask = [&](const std::string& vertex, const Fields& fields) {
    Explanation explanation;
    attempt([&] { static_cast<void>(registry.estimate(vertex, fields, h100(), &explanation)); });
  };
  const xla::Tables& tables = *xla::Tables::of(profiles);
  if (!tables.ops.empty()) {
    const xla::OpRow& row = tables.ops.front();
    ask(fmt::format("xla::Elementwise<{},{}>", row.opcode, row.type), {{"elements", 4096}});
  }
  for (const std::uint64_t more : {0U, 300U, 1U << 20U}) {
    if (!tables.dots.empty()) {
      const xla::DotRow& row = tables.dots.front();
      ask(fmt::format("xla::Dot<{},{},{}>", row.lhs, row.rhs, row.out),
          {{"b", row.b}, {"m", row.m + more}, {"n", row.n}, {"k", row.k}});
    }
    if (!tables.collectives.empty()) {
      const xla::CollectiveRow& row = tables.collectives.front();
      ask(fmt::format("xla::Collective<{},{}>", row.opcode, row.type),
          {{"bytes", row.bytes + more},
           {"groups", row.groups},
           {"devicesPerGroup", row.devicesPerGroup}});
    }
  }
}

void readProfiles(std::string_view input) {
  const MemoryFile file(input);
  if (input.find("gpu_device_info") != std::string_view::npos) {
    estimateExamples(builtins().resolve("xla::Dot<f16,f16,f32>"),
                     xla::loadDeviceDescription(file.path()));
    return;
  }
  const xla::Profiles profiles = profilesIn(file);
  const std::string shown = cli::profilesJson(*xla::Tables::of(profiles), {});
  claimIsJson(shown);
  static_cast<void>(cli::profilesText(*xla::Tables::of(profiles), {}));
  askProfiles(profiles);
  for (const auto format : {ProfileFormat::Text, ProfileFormat::Binary, ProfileFormat::Csv}) {
    xla::Conversion converted;
    if (attempt([&] { converted = xla::convertProfiles(file.path(), format); })) {
      claim("a converted file loads, with the same rows or a warning", [&] {
        const xla::Profiles again = profilesIn(MemoryFile(converted.contents));
        return !converted.warnings.empty() ||
               cli::profilesJson(*xla::Tables::of(again), {}) == shown;
      });
    }
  }
}

std::string tableOf(std::string_view row) {
  return fmt::format("entries {{ key: 'sm_90' value {{\nentries {{\n{}\n}}\n}} }}\n", row);
}

std::string collectiveOf(std::string_view opcode, std::string_view devices) {
  return tableOf(fmt::format("instruction {{ opcode: '{}'\nshape {{ element_type: TUPLE "
                             "tuple_shapes {{ element_type: F32 dimensions: [4, 64] }} }}\n{} }}\n"
                             "network_throughput_bytes_per_sec: 500",
                             opcode, devices));
}

Texts profileSeeds() {
  const std::string tanh = tableOf("instruction { opcode: 'tanh' shape { element_type: BF16 } }\n"
                                   "later { a: 1 }\nclock_cycles: 40");
  Texts seeds{
      projectFile("examples/profiles/lab.csv"),
      projectFile("examples/profiles/matmuls.txtpb"),
      projectFile("examples/profiles/collectives.txtpb"),
      ("device,opcode,type,bytes,groups,devicesPerGroup,pattern,bytesPerSecond\n"
       "sm_90,all-gather,s8,64,2,4,stride 2,5\nsm_90,all-to-all,f16,64,2,2,0 3/1 2,5\n"
       "sm_90,collective-permute,f32,8,2,2,mutual,5\n"),
      "constexpr char kTable[] = R\"pb(\n" + tanh + ")pb\";\n",
      tableOf("instruction { opcode: 'dot' shape { element_type: F32 } dot_dimension_numbers {\n"
              "lhs_batch_dimensions: 0 lhs_contracting_dimensions: [2]\n"
              "rhs_batch_dimensions: 0 rhs_contracting_dimensions: [1] } }\n"
              "operands { shape { element_type: F16 dimensions: [2, 3, 5] } }\n"
              "operands { shape { element_type: F16 dimensions: [2, 5, 7] } }\nflops: 9000"),
      collectiveOf(
          "reduce-scatter",
          "replica_groups { replica_ids: [2, 1] }\nreplica_groups { replica_ids: [0, 3] }"),
      collectiveOf("all-gather-start",
                   "iota_collective_device_list { num_replica_groups: 2 num_devices_per_group: 4\n"
                   "iota_reshape_dims: [4, 2] iota_transpose_perm: [1, 0] }"),
      collectiveOf("all-reduce",
                   "mesh_axes_replica_group_list { mesh { axes { size: 4 }\naxes { size: 2 }\n"
                   "iota_transform { reshape_dims: [2, 4] transpose_perm: [1, 0] } }\n"
                   "axes { mesh_axis_index: 0 sub_axis_info { pre_size: 1 size: 2 } }\n}"),
      collectiveOf("all-to-all", "mesh_axes_replica_group_list { mesh { axes { size: 4 }\n"
                                 "device_ids: [0, 2, 1, 3] }\naxes {} }"),
      collectiveOf("collective-permute", "source_target_pairs { source: 0 target: 1 }\n"
                                         "source_target_pairs { source: 1 target: 2 }")};
  for (std::size_t index = 1, texts = seeds.size(); index != texts; ++index) {
    seeds.push_back(
        xla::convertProfiles(MemoryFile(seeds[index]).path(), ProfileFormat::Binary).contents);
  }
  seeds.emplace_back(
      "gpu_device_info { core_count: 10 fpus_per_core: 64 clock_rate_ghz: 1.4 name: 'G1'\n"
      "memory_bandwidth: 2000000000 l2_cache_size: 4096 device_memory_size: 8000\n"
      "cuda_compute_capability { major: 10 minor: 3 }\nmatrix_unit_description { rate_infos {\n"
      "key: 10 value { clock_rate_ghz: 1.5 units_per_core: 4 ops_per_clock: 100 } } } }");
  return seeds;
}

} // namespace

Fuzzer profilesFuzzer() { return {"profiles", readProfiles, profileSeeds}; }

} // namespace vcost::fuzz

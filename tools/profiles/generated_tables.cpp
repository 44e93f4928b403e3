#include "generated_tables.hpp"

#include "vcost/error.hpp"
#include "xla/device_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace vcost::cli {
namespace {

// XLA takes the rate of the nearest row and does not interpolate, so the grids are full and dense.
constexpr auto kBatches = std::to_array<std::uint64_t>({1, 4, 16, 64});
constexpr auto kExtents =
    std::to_array<std::uint64_t>({1, 4, 16, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384});
/// Every size divides into whole elements for the largest group.
constexpr std::uint64_t kFewestBytes = 512;
constexpr std::uint64_t kLargestGroup = 64;
/// XLA compares sizes as signed 32-bit integers.
constexpr std::uint64_t kLargestPowerOfBytes = 1U << 30U;

/// How XLA writes a dot of one of gpu::Matmul's types.
struct DotSpelling {
  Element type;
  std::string_view operands;
  Element result;
};

constexpr auto kDotSpellings = std::to_array<DotSpelling>({
    {Element::Bf16, "bf16", Element::Bf16},
    {Element::F16, "f16", Element::F16},
    {Element::Tf32, "f32", Element::F32},
    {Element::F32, "f32", Element::F32},
    {Element::F64, "f64", Element::F64},
    {Element::F8, "f8e4m3fn", Element::Bf16},
    {Element::F4, "f4e2m1fn", Element::Bf16},
    {Element::S8, "s8", Element::S32},
    {Element::S4, "s4", Element::S32},
});

const DotSpelling& dotSpellingOf(const VertexType& matmul, std::string_view type) {
  const auto* const found =
      std::ranges::find(kDotSpellings, parseElement(type), &DotSpelling::type);
  if (found == kDotSpellings.end()) {
    throw Error(ErrorCode::BadInput, fmt::format("XLA has no dot for {}", matmul.name()));
  }
  return *found;
}

/// XLA tells the cards of one architecture apart by their names.
std::string tableKeyOf(const Target& target) {
  const xla::DeviceKeys keys(target);
  return target.architecture() == "sm_100" ? std::string(*keys.begin()) : target.architecture();
}

/// Adds the estimate's doubts to those of `table`.
double secondsOfRow(const VertexType& vertex, const Fields& fields, const Target& target,
                    GeneratedTable& table) {
  const Result result = vertex.estimate(fields, target);
  table.fidelity = std::max(table.fidelity, result.fidelity);
  if (result.doubtful) {
    Explanation explanation;
    static_cast<void>(vertex.estimate(fields, target, &explanation));
    for (const std::string& doubt : explanation.warnings) {
      const std::string warning = fmt::format("rows of {}: {}", vertex.family().name, doubt);
      if (std::ranges::count(table.warnings, warning) == 0) {
        table.warnings.push_back(warning);
      }
    }
  }
  // XLA truncates a row's time to nanoseconds, and then divides by it.
  const double seconds = result.seconds(target);
  if (seconds < 1e-9) {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} takes less than a nanosecond, which XLA's tables cannot say",
                            vertex.name()));
  }
  return seconds;
}

/// XLA's fields are signed, and a figure of zero is one that is not given.
std::uint64_t figureOfRow(double value) {
  return static_cast<std::uint64_t>(std::clamp(std::round(value), 1.0, 0x1p62));
}

} // namespace

GeneratedTable matmulTable(const Registry& registry, const Target& target, std::string_view type) {
  xla::Record row;
  row.device = tableKeyOf(target);
  if (type.empty()) {
    type = target.matrixRate(Element::Bf16) ? "bf16" : "f16";
  }
  const VertexType matmul = registry.resolve(fmt::format("gpu::Matmul<{}>", type));
  const DotSpelling& dot = dotSpellingOf(matmul, type);
  row.opcode = "dot";
  row.lhs = row.rhs = dot.operands;
  row.type = spelling(dot.result);

  GeneratedTable table;
  const auto add = [&](std::uint64_t b, std::uint64_t m, std::uint64_t n, std::uint64_t k) {
    // XLA quantises the input in an instruction of its own.
    const Fields fields{{"b", b},
                        {"m", m},
                        {"n", n},
                        {"k", k},
                        {"inputBits", bitsOf(dot.type)},
                        {"outputBits", bitsOf(dot.result)}};
    row.b = b;
    row.m = m;
    row.n = n;
    row.k = k;
    row.cycles = figureOfRow(secondsOfRow(matmul, fields, target, table) * target.clockHz());
    table.rows.push_back(row);
  };
  for (const std::uint64_t b : kBatches) {
    for (const std::uint64_t m : kExtents) {
      for (const std::uint64_t n : kExtents) {
        for (const std::uint64_t k : kExtents) {
          add(b, m, n, k);
        }
      }
    }
  }
  return table;
}

GeneratedTable collectiveTable(const Registry& registry, const Target& target) {
  xla::Record row;
  row.device = tableKeyOf(target);
  row.type = "f32";

  GeneratedTable table;
  const auto addSizes = [&](std::string_view pricedAs, std::uint64_t buffers) {
    const VertexType collective = registry.resolve(fmt::format("gpu::Collective<{}>", pricedAs));
    for (std::uint64_t power = kFewestBytes; power <= kLargestPowerOfBytes; power *= 2) {
      for (const std::uint64_t bytes : {power, power + power / 2}) {
        const Fields fields{{"bytes", buffers * bytes}, {"devices", row.devices.devicesPerGroup}};
        row.bytes = bytes;
        row.bytesPerSecond = figureOfRow(static_cast<double>(bytes) /
                                         secondsOfRow(collective, fields, target, table));
        table.rows.push_back(row);
      }
    }
  };

  // Between hosts XLA uses a formula, and no table.
  const double linked =
      std::clamp<double>(target.number("linkDevices").value_or(8), 2, kLargestGroup);
  for (const char* const opcode : {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"}) {
    row.opcode = opcode;
    for (std::uint64_t devices = 2; static_cast<double>(devices) <= linked; devices *= 2) {
      row.devices = {.groups = 1, .devicesPerGroup = devices, .pattern = ""};
      addSizes(opcode, 1);
    }
  }
  // A table replaces all of XLA's own, so it needs permutations too. Each device sends its buffer
  // to one other, as in an all-gather between two.
  row.opcode = "collective-permute";
  for (const char* const pattern : {"one-way", "mutual", "two-way"}) {
    row.devices = {.groups = 2, .devicesPerGroup = 2, .pattern = pattern};
    addSizes("all-gather", 2);
  }
  return table;
}

} // namespace vcost::cli

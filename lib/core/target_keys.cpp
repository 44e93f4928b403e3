#include "core/target_keys.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace vcost {
namespace {

using enum TargetKey::Domain;

constexpr std::nullopt_t kRequired = std::nullopt;
/// As the fallback of a text: a target may go without it.
constexpr double kOmitted = 0;
constexpr double kHuge = std::numeric_limits<double>::max();

constexpr auto kSharedKeys = std::to_array<TargetKey>({
    {"name", "What results call the machine", Text},
    {"kind", "The kind of machine", Text},
    {"architecture", "The instruction set", Text},
    {"clockHz", "Clock frequency", Real, 1e6, 1e11},
    {"extra.", "A number for a user's own estimators", Real, -kHuge, kHuge},
});

constexpr auto kIpuKeys = std::to_array<TargetKey>({
    {"tiles", "Tiles on the chip", Whole, 1, 1 << 20, kRequired, &IpuTarget::tiles},
    {"bytesPerTile", "Memory of a tile", Whole, 1024, 0x1p32, kRequired, &IpuTarget::bytesPerTile},
    {"workerContexts", "Worker threads of a tile", Whole, 1, 64, kRequired,
     &IpuTarget::workerContexts},
    {"dataPathWidth", "Bits that one instruction loads or stores", PowerOfTwo, 64, 4096, kRequired,
     &IpuTarget::dataPathWidth},
    {"vectorWidth.", "Elements of a type in one vector; by default, what fills the data path",
     Whole, 1, 4096},
    {"atomicStoreGranularity", "Bytes in the smallest store that needs no read", PowerOfTwo, 1, 64,
     4, &IpuTarget::atomicStoreGranularity},
    {"rptCountMax", "Most passes of a hardware loop", Whole, 1, 0x1p32, 65535,
     &IpuTarget::rptCountMax},
    {"convUnitsHalfHalf", "Conv units of a tile for half inputs and half partials", Whole, 0, 1024,
     kRequired, &IpuTarget::convUnitsHalfHalf},
    {"convUnitsHalfFloat", "The same for half inputs and float partials", Whole, 0, 1024, kRequired,
     &IpuTarget::convUnitsHalfFloat},
    {"convUnitsFloatFloat", "The same for float inputs and float partials", Whole, 0, 1024,
     kRequired, &IpuTarget::convUnitsFloatFloat},
    {"convUnitsQuarterHalf", "The same for quarter inputs and half partials", Whole, 0, 1024, 0,
     &IpuTarget::convUnitsQuarterHalf},
    {"convUnitMaxPipelineDepth", "Stages in a conv unit", Whole, 1, 64, 4,
     &IpuTarget::convUnitMaxPipelineDepth},
    {"convUnitCoeffLoadBytesPerCycle", "Weights loaded in a cycle, with 128-bit loads", PowerOfTwo,
     2, 4096, 16, &IpuTarget::convUnitCoeffLoadBytesPerCycle},
    {"exchangeBytesPerCycle", "What a tile sends or receives in a cycle", Whole, 1, 4096, 4,
     &IpuTarget::exchangeBytesPerCycle},
    {"tilesPerSharedExchangeBus", "Neighbours that can hear one broadcast at their joint rate",
     Whole, 1, 64, 2, &IpuTarget::tilesPerSharedExchangeBus},
    {"memcpyBytesPerCycle", "Rate of a copy within a tile", Whole, 1, 4096, 8,
     &IpuTarget::memcpyBytesPerCycle},
    {"syncCycles", "A barrier between all tiles", Whole, 0, 1e6, 90, &IpuTarget::syncCycles},
    {"exchangeSetupCycles", "The rest of the fixed cost of an exchange and the step it feeds",
     Whole, 0, 1e6, 470, &IpuTarget::exchangeSetupCycles},
    {"launchCycles", "Starting a compute set or a copy", Whole, 0, 1e6, 33,
     &IpuTarget::launchCycles},
    {"gatherCyclesPerByte", "A copy of short runs within a tile", Real, 0, 1000, 0.25},
    {"transposeCyclesPerByte", "A transposition within a tile", Real, 0, 1000, 0.5},
    {"assumeInterleavedMemory", "Price vertices as if their data were in interleaved memory",
     Boolean, 0, 1, 0},
});

constexpr TargetKey gpuKey(TargetKey key, Count GpuTarget::* member) {
  key.gpuMember = member;
  return key;
}

constexpr auto kGpuKeys = std::to_array<TargetKey>({
    {"card", "The product, where profiles tell apart those of one architecture", Text, 0, 0,
     kOmitted},
    gpuKey({"sms", "Streaming multiprocessors, or compute units", Whole, 1, 1 << 20},
           &GpuTarget::sms),
    gpuKey({"fpusPerSm", "32-bit floating-point units of each", Whole, 1, 1 << 16},
           &GpuTarget::fpusPerSm),
    gpuKey({"threadsPerSm", "Most threads resident on each", Whole, 1, 1 << 20, 2048},
           &GpuTarget::threadsPerSm),
    gpuKey({"warpSize", "Threads that run in step", Whole, 1, 1024, 32}, &GpuTarget::warpSize),
    gpuKey({"memoryBytes", "Device memory; 0 if unknown", Whole, 0, 1e15, 0},
           &GpuTarget::memoryBytes),
    gpuKey({"memoryBytesPerSecond", "Its bandwidth", Whole, 1e8, 1e15},
           &GpuTarget::memoryBytesPerSecond),
    gpuKey({"l2Bytes", "Second-level cache", Whole, 1024, 1e12}, &GpuTarget::l2Bytes),
    gpuKey({"l1BytesPerSm", "First-level cache that a kernel can count on", Whole, 1, 1e9, 2048},
           &GpuTarget::l1BytesPerSm),
    gpuKey({"dramTransferBytes", "One transfer from memory to the cache", Whole, 1, 4096, 64},
           &GpuTarget::dramTransferBytes),
    gpuKey(
        {"bytesPerBlockCycle", "What one block of threads can read in a cycle", Whole, 1, 4096, 32},
        &GpuTarget::bytesPerBlockCycle),
    gpuKey({"launchNanoseconds", "Launching a kernel", Whole, 0, 1e9, 1000},
           &GpuTarget::launchNanoseconds),
    {"matrixFlopsPerSecond.", "Peak of the matrix units for a type of input", Real, 1e8, 1e19},
});

std::string numberText(double number) {
  return number == std::trunc(number) && std::abs(number) < 1e18 ? fmt::format("{:.0f}", number)
                                                                 : fmt::format("{}", number);
}

/// Whether it can be shown, and saved in JSON, as it is.
bool isShortText(std::string_view text) {
  namespace utf = boost::locale::utf;
  constexpr std::size_t kLongestText = 120;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, end))) {
      return false;
    }
  }
  return !text.empty() && text.size() <= kLongestText && printable(text) == text;
}

bool admits(const TargetKey& key, const Setting& setting) {
  if (key.domain == Text) {
    return setting.kind == Setting::Kind::Text && isShortText(setting.text);
  }
  const double number = setting.number;
  const bool rightKind = setting.kind == Setting::Kind::Number ||
                         (setting.kind == Setting::Kind::Boolean && key.domain == Boolean);
  if (!rightKind || std::isnan(number) || number < key.least || number > key.most) {
    return false;
  }
  return key.domain == Real ||
         (number == std::trunc(number) &&
          (key.domain != PowerOfTwo || std::has_single_bit(static_cast<std::uint64_t>(number))));
}

std::string expectation(const TargetKey& key) {
  const std::string range = key.most == kHuge ? ""
                                              : fmt::format(" from {} to {}", numberText(key.least),
                                                            numberText(key.most));
  switch (key.domain) {
  case Whole:
    return "a whole number" + range;
  case PowerOfTwo:
    return "a power of two" + range;
  case Real:
    return "a number" + range;
  case Boolean:
    return "true or false";
  case Text:
    break;
  }
  return "a short text in UTF-8";
}

} // namespace

std::vector<TargetKey> targetKeys(std::string_view kind) {
  std::vector<TargetKey> keys(kSharedKeys.begin(), kSharedKeys.end());
  if (kind == "ipu") {
    keys.insert(keys.end(), kIpuKeys.begin(), kIpuKeys.end());
  } else if (kind == "gpu") {
    keys.insert(keys.end(), kGpuKeys.begin(), kGpuKeys.end());
  } else {
    rejectKey("kind", fmt::format("is {}, but it must be ipu or gpu", inQuotes(kind)));
  }
  return keys;
}

std::vector<TargetKey> targetKeys(const Target& target) {
  return targetKeys(target.isGpu() ? "gpu" : "ipu");
}

const TargetKey& checkSetting(std::span<const TargetKey> keys, const Setting& setting) {
  for (const TargetKey& key : keys) {
    const bool governs = key.isGroup()
                             ? setting.key.starts_with(key.name) && setting.key != key.name
                             : setting.key == key.name;
    if (governs) {
      if (key.isGroup() && !isShortText(setting.key)) {
        rejectKey(setting.key, "must have a short name in UTF-8");
      }
      if (!admits(key, setting)) {
        const bool isText = setting.kind == Setting::Kind::Text;
        rejectKey(setting.key, fmt::format("is {}{}, but it must be {}", isText ? "the text " : "",
                                           inQuotes(valueText(setting)), expectation(key)));
      }
      return key;
    }
  }
  std::vector<std::string> names;
  for (const TargetKey& key : keys) {
    names.push_back(fmt::format("{}{}", key.name, key.isGroup() ? "NAME" : ""));
  }
  rejectKey(setting.key, fmt::format("is unknown; {}", suggest(setting.key, "keys", names)));
}

void rejectKey(std::string_view key, std::string_view problem) {
  throw Error(ErrorCode::BadTarget, fmt::format("target key {} {}", inQuotes(key), problem), key);
}

std::string valueText(const Setting& setting) {
  if (setting.kind == Setting::Kind::Boolean) {
    return setting.number == 0 ? "false" : "true";
  }
  return setting.kind == Setting::Kind::Text ? setting.text : numberText(setting.number);
}

} // namespace vcost

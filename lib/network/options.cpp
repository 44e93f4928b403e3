#include "network/options.hpp"

#include "vcost/error.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

constexpr std::uint64_t kMostSequences = std::uint64_t{1} << 16;
constexpr std::uint64_t kMostTokens = std::uint64_t{1} << 24;

std::uint64_t largestCount(std::string_view name) {
  if (name == "batch" || name == "microBatch" || name == "concurrency") {
    return name == "concurrency" ? kMostClients.value() : kMostSequences;
  }
  if (name == "replicas" || name == "totalDevices") {
    return kMostDevices * kMostDevices;
  }
  return name == "prompt" || name == "generate" ? kMostTokens : kMostDevices;
}

} // namespace

void checkCount(std::string_view name, std::uint64_t count) {
  if (const std::uint64_t most = largestCount(name); count == 0 || count > most) {
    throw Error(count == 0 ? ErrorCode::BadInput : ErrorCode::Limit,
                Message{Hint{std::string(name)},
                        fmt::format(" is {}, but it must be from 1 to {}", count, most)},
                name);
  }
}

Error tooManyFlops() {
  return {ErrorCode::Overflow,
          "the request takes more than 2^64 flops, which is too many to count; "
          "give a smaller batch, prompt or generate"};
}

void refuseOption(const std::string& option, const std::string& problem) {
  throw Error(ErrorCode::BadInput, Message{Hint{option}, ' ' + problem}, option);
}

Precision checkedPrecision(const CostOptions& options) {
  const auto require = [](bool holds, const char* problem, std::string_view field) {
    if (!holds) {
      throw Error(ErrorCode::BadInput, problem, field);
    }
  };
  using enum Element;
  const std::optional<Element> element = options.element;
  const bool isNarrow = element == F8 || element == F4 || element == S8;
  require(!element || isNarrow || element == F16 || element == Bf16 || element == F32,
          "the type must be float, half, bf16, fp8, fp4 or int8", "type");
  require(!options.partialsType || options.partialsType == F16 || options.partialsType == F32,
          "the type of partials must be half or float", "partialsType");
  require(element != F32 || options.partialsType != F16, "the type float needs float partials",
          "partialsType");
  require(options.memoryProportion > 0 && options.memoryProportion <= 1,
          "the memory proportion must be above 0 and at most 1", "memoryProportion");
  checkCount("devices", options.devices);
  checkCount("stages", options.stages);
  checkCount("replicas", options.replicas);
  return isNarrow ? Precision{F16, element} : Precision{element, std::nullopt};
}

} // namespace vcost::model

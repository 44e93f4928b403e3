#include "network/limits.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

constexpr std::uint64_t kMostSequences = std::uint64_t{1} << 16;
constexpr std::uint64_t kMostTokens = std::uint64_t{1} << 24;

std::uint64_t largestCount(std::string_view name) {
  if (name == "batch") {
    return kMostSequences;
  }
  return name == "prompt" || name == "generate" ? kMostTokens : kMostDevices;
}

} // namespace

void checkCount(std::string_view name, std::uint64_t count) {
  if (const std::uint64_t most = largestCount(name); count == 0 || count > most) {
    throw Error(count == 0 ? ErrorCode::BadInput : ErrorCode::Limit,
                fmt::format("'{}' is {}, but it must be from 1 to {}", name, count, most), name);
  }
}

} // namespace vcost::model

#include "calibration/trace/cards.hpp"

#include "core/text.hpp"
#include "vcost/target.hpp"

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost::calibration::trace {
namespace {

/// Whether `word` is one or more whole words of `name`: "rtx4090" is in "geforce rtx 4090", but
/// "h200" is not in "gh200".
bool hasWord(std::string_view name, std::string_view word) {
  std::string letters;
  std::vector<bool> isBoundary{true};
  for (const char letter : lowercase(name)) {
    if ((letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9')) {
      letters += letter;
      isBoundary.push_back(false);
    } else {
      isBoundary.back() = true;
    }
  }
  isBoundary.back() = true;
  for (std::size_t at = letters.find(word); at != std::string::npos;
       at = letters.find(word, at + 1)) {
    if (isBoundary[at] && isBoundary[at + word.size()]) {
      return true;
    }
  }
  return false;
}

/// These editions have the SMs of a built-in card, but other clocks.
bool isOtherEdition(std::string_view name) {
  return hasWord(name, "nvl") || hasWord(name, "workstation") ||
         (hasWord(name, "pcie") && !hasWord(name, "a100"));
}

} // namespace

std::optional<std::string> builtinCard(const Device& device) {
  if (isOtherEdition(device.name)) {
    return std::nullopt;
  }
  std::optional<std::string> best;
  std::pair<double, bool> least;
  for (const std::string& name : Target::builtinNames()) {
    const Target target = Target::named(name);
    if (!target.isGpu() || target.gpu().sms != Count(device.sms) ||
        !hasWord(device.name, lowercase(target.text("card").value_or(name)))) {
      continue;
    }
    // The editions of one card differ in their memory, and then in their socket.
    const std::pair distance(
        std::abs(target.gpu().memoryBytes.real() - static_cast<double>(device.memoryBytes)),
        hasWord(device.name, "pcie") != hasWord(name, "pcie"));
    if (!best || distance < least) {
      best = target.name();
      least = distance;
    }
  }
  return best;
}

} // namespace vcost::calibration::trace

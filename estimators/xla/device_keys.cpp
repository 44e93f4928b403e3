#include "xla/device_keys.hpp"

#include <cctype>

namespace vcost::xla {
namespace {

/// The one architecture whose tables XLA keeps by card.
constexpr std::string_view kSplitArchitecture = "sm_100";
constexpr std::array<std::string_view, 2> kSplitKeys{"sm_100_B200", "sm_100_GB200"};

std::string_view cardOf(const Target& target) {
  const std::string_view words = target.text("card").value_or(target.name());
  return words.substr(words.rfind(' ') + 1);
}

} // namespace

DeviceKeys::DeviceKeys(const Target& target) {
  static_cast<void>(target.gpu());
  const std::string_view architecture = target.architecture();
  ownKey_ = target.architecture() + '_';
  for (const char letter : cardOf(target)) {
    ownKey_ += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  keys_[size_++] = ownKey_;
  keys_[size_++] = architecture;
  for (const std::string_view key : kSplitKeys) {
    if (architecture == kSplitArchitecture && key != keys_[0]) {
      keys_[size_++] = key;
    }
  }
}

} // namespace vcost::xla

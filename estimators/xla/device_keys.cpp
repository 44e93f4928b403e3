#include "xla/device_keys.hpp"

#include <algorithm>
#include <cctype>

namespace vcost::xla {
namespace {

/// The one architecture whose tables XLA keeps by card.
constexpr std::string_view kSplitArchitecture = "sm_100";
constexpr std::array<std::string_view, 2> kSplitKeys{"sm_100_B200", "sm_100_GB200"};

std::string_view cardOf(const Target& target) {
  const Settings& settings = target.settings();
  const auto card = std::find_if(settings.begin(), settings.end(),
                                 [](const Setting& setting) { return setting.key == "card"; });
  const std::string_view words = card != settings.end() ? card->text : target.name();
  return words.substr(words.rfind(' ') + 1);
}

} // namespace

DeviceKeys::DeviceKeys(const Target& target) {
  static_cast<void>(target.gpu());
  const std::string_view architecture = target.architecture();
  const std::string_view card = cardOf(target);
  const std::size_t length = std::min(architecture.size() + 1 + card.size(), ownKey_.size());
  for (std::size_t i = 0; i != length; ++i) {
    if (i <= architecture.size()) {
      ownKey_[i] = i < architecture.size() ? architecture[i] : '_';
    } else {
      const auto letter = static_cast<unsigned char>(card[i - architecture.size() - 1]);
      ownKey_[i] = static_cast<char>(std::toupper(letter));
    }
  }
  keys_[size_++] = {ownKey_.data(), length};
  keys_[size_++] = architecture;
  for (const std::string_view key : kSplitKeys) {
    if (architecture == kSplitArchitecture && key != keys_[0]) {
      keys_[size_++] = key;
    }
  }
}

} // namespace vcost::xla

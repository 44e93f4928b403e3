#pragma once

#include "vcost/target.hpp"

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace vcost::xla {

/// The keys under which a table may hold rows for a target, best first: its architecture and card
/// ("sm_100_GB200"), its architecture ("sm_100"), then the other cards of that architecture that
/// XLA has measured ("sm_100_B200"). The card is the target's key `card`, or else the last word of
/// its name. It is a view of a Target.
class DeviceKeys {
public:
  /// Throws WrongTarget unless it is a GPU.
  explicit DeviceKeys(const Target& target);
  DeviceKeys(const DeviceKeys&) = delete;
  DeviceKeys& operator=(const DeviceKeys&) = delete;
  ~DeviceKeys() = default;

  [[nodiscard]] const std::string_view* begin() const { return keys_.data(); }
  [[nodiscard]] const std::string_view* end() const { return keys_.data() + size_; }

  /// Whether `key`, one of these, is that of another card.
  [[nodiscard]] bool isBorrowed(std::string_view key) const {
    return key != keys_[0] && key != keys_[1];
  }

private:
  std::string ownKey_;
  std::array<std::string_view, 4> keys_;
  std::size_t size_ = 0;
};

} // namespace vcost::xla

#pragma once

#include "core/machines.hpp"
#include "vcost/element.hpp"
#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace vcost::detail {

/// What the copies of a Target share.
struct TargetData {
  struct Indexed {
    std::uint64_t hash = 0;
    const Setting* setting = nullptr;
  };
  struct Rates {
    std::optional<double> matrix;
    double peak = 0;
  };
  struct View {
    ViewMaker maker;
    std::shared_ptr<const void> value;
    std::unique_ptr<const View> older;
  };

  /// Checks `settings` against `kind`. Throws BadTarget.
  [[nodiscard]] static Target make(std::shared_ptr<const KnownKind> kind, const Settings& settings);
  /// `base` with `changes`, and with peak rates that follow its clock and its SMs.
  [[nodiscard]] static Target change(const Target& base, std::shared_ptr<const KnownKind> kind,
                                     const Settings& changes);
  [[nodiscard]] static const TargetData& of(const Target& target) { return *target.data_; }

  /// A key that is given or derived, in its canonical spelling; null if there is none.
  [[nodiscard]] const Setting* find(FieldKey key) const {
    return index[slotOf(hashOf(key))].setting;
  }
  /// Where `index` holds that hash, or else the empty slot that would.
  [[nodiscard]] std::size_t slotOf(std::uint64_t hash) const {
    std::size_t slot = hash & (index.size() - 1);
    while (index[slot].setting != nullptr && index[slot].hash != hash) {
      slot = (slot + 1) & (index.size() - 1);
    }
    return slot;
  }

  std::shared_ptr<const KnownKind> kind;
  Settings settings;
  Settings derived;
  /// A hash table with linear probing, at most half full. A given key hides a derived one.
  std::vector<Indexed> index;

  std::string name;
  std::string architecture;
  double clockHz = 0;
  std::array<Rates, static_cast<std::size_t>(Element::F64) + 1> rates{};
  IpuTarget ipu;
  GpuTarget gpu;

  // A list that only grows at its head, so that reading it takes no lock.
  mutable std::atomic<const View*> newestView = nullptr;
  mutable std::unique_ptr<const View> views;
  mutable std::mutex addingView;

private:
  /// `settings` are checked and complete.
  [[nodiscard]] static Target build(std::shared_ptr<const KnownKind> kind, Settings settings);
};

} // namespace vcost::detail

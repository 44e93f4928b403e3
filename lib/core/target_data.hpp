#pragma once

#include "core/machines.hpp"
#include "vcost/element.hpp"
#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <algorithm>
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
    std::uint64_t hash;
    const Setting* setting;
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
  [[nodiscard]] static const TargetData& of(const Target& target) { return *target.data_; }

  /// A key that is given or derived, in its canonical spelling; null if there is none.
  [[nodiscard]] const Setting* find(FieldKey key) const {
    const auto found = std::ranges::lower_bound(index, hashOf(key), {}, &Indexed::hash);
    return found != index.end() && found->hash == hashOf(key) ? found->setting : nullptr;
  }

  std::shared_ptr<const KnownKind> kind;
  Settings settings;
  Settings derived;
  /// Sorted by hash, with a given key before a derived one.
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
};

} // namespace vcost::detail

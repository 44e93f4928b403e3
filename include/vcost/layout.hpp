#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace vcost {

/// How a vertex stores the pointer to an edge. Compact ones take cycles to unpack.
enum class Layout : std::uint8_t {
  OnePtr,
  Span,
  ShortSpan,
  ScaledPtr32,
  ScaledPtr64,
  ScaledPtr128,
  DeltaNElements, ///< For a vector list.
  DeltaN,         ///< For a vector list.
};

[[nodiscard]] std::string_view spelling(Layout layout);

/// The layouts of one field, from the outermost level of nesting inwards.
class alignas(4) Layouts {
public:
  static constexpr std::size_t kMaxDepth = 3;

  constexpr Layouts() = default;
  constexpr Layouts(Layout outermost) : levels_{outermost}, depth_(1) {}
  Layouts(std::initializer_list<Layout> levels);

  /// Reads "Span" or "Span,ShortSpan", in any letter case. Throws BadField.
  [[nodiscard]] static Layouts parse(std::string_view text);

  /// How many levels were given.
  [[nodiscard]] constexpr std::size_t depth() const noexcept { return depth_; }
  /// The layout at `level`; OnePtr where none was given.
  [[nodiscard]] constexpr Layout operator[](std::size_t level) const noexcept {
    return level < kMaxDepth ? levels_[level] : Layout::OnePtr;
  }

private:
  void append(Layout layout);

  std::array<Layout, kMaxDepth> levels_{};
  std::uint8_t depth_ = 0;
};

} // namespace vcost

#pragma once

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
class Layouts {
public:
  static constexpr std::size_t kMaxDepth = 3;

  constexpr Layouts() = default;
  constexpr Layouts(Layout outermost) { append(outermost); }
  Layouts(std::initializer_list<Layout> levels);

  /// Reads "Span" or "Span,ShortSpan", in any letter case. Throws BadField.
  [[nodiscard]] static Layouts parse(std::string_view text);

  /// How many levels were given.
  [[nodiscard]] constexpr std::size_t depth() const noexcept { return bytes_ >> (8 * kMaxDepth); }
  /// The layout at `level`; OnePtr where none was given.
  [[nodiscard]] constexpr Layout operator[](std::size_t level) const noexcept {
    return level < kMaxDepth ? static_cast<Layout>(bytes_ >> (8 * level) & 0xff) : Layout::OnePtr;
  }

private:
  constexpr void append(Layout layout) {
    if (depth() == kMaxDepth) {
      throwTooDeep();
    }
    bytes_ += static_cast<std::uint32_t>(layout) << (8 * depth()) | 1U << (8 * kMaxDepth);
  }
  [[noreturn]] static void throwTooDeep();

  /// A byte for each level, then the depth. As one word, it stays in a register.
  std::uint32_t bytes_ = 0;
};

} // namespace vcost

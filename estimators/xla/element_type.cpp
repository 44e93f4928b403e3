#include "xla/element_type.hpp"

#include <array>

namespace vcost::xla {
namespace {

struct ElementTraits {
  std::string_view name;
  std::uint8_t bits;
};

/// In the order of the enumeration.
constexpr auto kElementTraits = std::to_array<ElementTraits>({
    {"pred", 8},
    {"s1", 1},
    {"s2", 2},
    {"s4", 4},
    {"s8", 8},
    {"s16", 16},
    {"s32", 32},
    {"s64", 64},
    {"u1", 1},
    {"u2", 2},
    {"u4", 4},
    {"u8", 8},
    {"u16", 16},
    {"u32", 32},
    {"u64", 64},
    {"f4e2m1fn", 4},
    {"f6e2m3fn", 6},
    {"f6e3m2fn", 6},
    {"f8e3m4", 8},
    {"f8e4m3", 8},
    {"f8e4m3fn", 8},
    {"f8e4m3fnuz", 8},
    {"f8e4m3b11fnuz", 8},
    {"f8e5m2", 8},
    {"f8e5m2fnuz", 8},
    {"f8e8m0fnu", 8},
    {"bf16", 16},
    {"f16", 16},
    {"f32", 32},
    {"f64", 64},
    {"c64", 64},
    {"c128", 128},
});
static_assert(kElementTraits.size() == static_cast<std::size_t>(ElementType::C128) + 1);

constexpr auto kElementTypes = [] {
  std::array<ElementType, kElementTraits.size()> types{};
  for (std::size_t i = 0; i != types.size(); ++i) {
    types[i] = static_cast<ElementType>(i);
  }
  return types;
}();

} // namespace

std::string_view spelling(ElementType type) {
  return kElementTraits[static_cast<std::size_t>(type)].name;
}

Count bitsOf(ElementType type) { return kElementTraits[static_cast<std::size_t>(type)].bits; }

std::span<const ElementType> elementTypes() { return kElementTypes; }

std::optional<ElementType> parseElementType(std::string_view text) {
  for (const ElementType type : kElementTypes) {
    if (spelling(type) == text) {
      return type;
    }
  }
  return std::nullopt;
}

std::optional<ElementType> elementTypeNamedBy(const Argument& typed) {
  for (const ElementType type : kElementTypes) {
    if (Argument(type).isNamedBy(typed)) {
      return type;
    }
  }
  return std::nullopt;
}

} // namespace vcost::xla

#pragma once

#include "vcost/argument.hpp"
#include "xla/tables.hpp"

#include <cstdint>
#include <optional>
#include <string_view>

namespace vcost::xla {

/// How the operands and the result of an opcode relate to the type that a vertex names.
enum class OpForm : std::uint8_t {
  Uniform,   ///< All have that type.
  Predicate, ///< The result is a pred.
  Select,    ///< The first operand is a pred.
  Convert,   ///< The operand may have any width.
  Component, ///< The operand is complex.
  Compose,   ///< Each operand is half of the result.
};

struct OpTraits {
  std::uint8_t operands = 1;
  /// Whether it takes an instruction or two, so that XLA's default cost is about right.
  bool simple = false;
  OpForm form = OpForm::Uniform;
};

/// Nothing unless `opcode` is one of XLA's elementwise ones.
[[nodiscard]] std::optional<OpTraits> traitsOf(std::string_view opcode);

/// The <opcode,type> pairs worth listing. Every opcode and every type is in at least one, so that a
/// misspelt name is answered with the nearest. `loaded` may be null.
[[nodiscard]] Combinations listedOps(const Tables* loaded);
/// Any elementwise or loaded opcode with any type, in canonical form.
[[nodiscard]] std::optional<Arguments> acceptOp(const Arguments& typed, const Tables* loaded);

} // namespace vcost::xla

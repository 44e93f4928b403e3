#pragma once

// A module as its text has it. It refers to that text.

#include "vcost/network.hpp"

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace vcost::model::hlo {

/// An array or a tuple. Layouts are left out.
struct HloShape {
  Element element = Element::S32;
  Shape extents{};
  std::vector<HloShape> members{};
  bool isTuple = false;
  /// The type of each part, if it is complex.
  std::optional<Element> part{};

  [[nodiscard]] Count elements() const { return volumeOf(extents); }
  /// An array is its own only member. Throws BadInput if there is no such one.
  [[nodiscard]] const HloShape& member(std::size_t index) const;
};

/// Keys with the text of their values.
class HloAttributes {
public:
  void add(std::string_view key, std::string_view value) { all_.emplace_back(key, value); }

  /// Empty if it is absent.
  [[nodiscard]] std::string_view operator[](std::string_view key) const;
  /// The first number in a value, or else `fallback`.
  [[nodiscard]] std::uint64_t number(std::string_view key, std::uint64_t fallback) const;

private:
  std::vector<std::pair<std::string_view, std::string_view>> all_;
};

struct Instruction {
  std::string_view name;
  HloShape shape{};
  std::string_view opcode{};
  /// Positions in the computation.
  boost::container::small_vector<std::size_t, 2> operands{};
  /// A constant's elements, or a parameter's number.
  std::string_view literal{};
  HloAttributes attributes{};
};

struct Computation {
  std::vector<Instruction> instructions;
  std::size_t root = 0;
};

struct Module {
  std::string_view text;
  HloAttributes attributes{};
  std::vector<Computation> computations{};
  boost::unordered_flat_map<std::string_view, std::size_t, std::hash<std::string_view>> byName{};
  std::size_t entry = 0;

  /// The name may have its % sign. Throws BadInput if there is none.
  [[nodiscard]] const Computation& computation(std::string_view name) const;
  /// "line 7", for a part of the text.
  [[nodiscard]] std::string lineOf(std::string_view part) const;
};

inline constexpr std::size_t kDeepestNesting = 64;

[[nodiscard]] Module parseModule(std::string_view text);
/// Whether a file that starts so is HLO, or MLIR that is meant to be.
[[nodiscard]] bool looksLikeHlo(std::string_view start);

/// All the whole numbers in a text, whatever lies between them.
[[nodiscard]] Shape numbersIn(std::string_view text);
/// The value of a key inside an attribute, be that JSON, an MLIR dictionary or `key=value` words.
/// Empty if it is absent.
[[nodiscard]] std::string_view valueIn(std::string_view text, std::string_view key);
/// Without its quotes, escaped or not.
[[nodiscard]] std::string_view unquoted(std::string_view text);

} // namespace vcost::model::hlo

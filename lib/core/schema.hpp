#pragma once

#include "vcost/detail/frame.hpp"
#include "vcost/field_spec.hpp"

#include <bit>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace vcost {

/// A set of fields, one bit a slot.
using FieldSet = std::uint64_t;

[[nodiscard]] constexpr FieldSet fieldAt(std::size_t slot) { return FieldSet{1} << slot; }

[[nodiscard]] constexpr std::size_t firstOf(FieldSet fields) {
  return static_cast<std::size_t>(std::countr_zero(fields));
}
[[nodiscard]] constexpr FieldSet withoutFirst(FieldSet fields) { return fields & (fields - 1); }

/// The declared fields of a vertex, arranged so that a query is checked with little work. A field's
/// slot is its position in the declaration.
class Schema {
public:
  /// Throws BadDeclaration if the fields contradict each other.
  explicit Schema(FieldSpecs specs);

  [[nodiscard]] const FieldSpecs& specs() const { return specs_; }
  [[nodiscard]] const detail::FieldIndex& index() const { return index_; }
  [[nodiscard]] const detail::QuickCheck& quickCheck(std::size_t slot) const {
    return rules_[slot].quick;
  }

  /// Throws BadField, with the nearest names, if there is no such field.
  [[nodiscard]] std::size_t slotOf(std::string_view name) const;

  /// Checks a whole query, and constructs the value of every slot in `slots`.
  void fill(const Fields& fields, ValueView* slots) const {
    FieldSet given = 0;
    for (const Field& field : fields) {
      const std::size_t slot = index_.find(field.hash());
      const ValueView& value = field.view();
      if (slot == detail::FieldIndex::kMissing || !rules_[slot].quick.passes(value) ||
          value.layouts().depth() != 0 || (given & fieldAt(slot)) != 0) [[unlikely]] {
        fillInFull(fields, slots);
        return;
      }
      std::construct_at(slots + slot, value);
      given |= fieldAt(slot);
    }
    for (FieldSet rest = all_ & ~given; rest != 0; rest = withoutFirst(rest)) {
      std::construct_at(slots + firstOf(rest), defaults_[firstOf(rest)]);
    }
    if ((given & (required_ | dependent_ | mirrors_)) != required_) [[unlikely]] {
      checkTogether(given, slots);
    }
  }

  /// The same, but leaves out the checks between fields. Returns those that have values.
  FieldSet place(const Fields& fields, ValueView* slots) const;

  /// That no required field is missing, and that no two given ones exclude each other.
  void checkPresence(FieldSet given) const;
  /// Those of `given` that must agree with another field.
  [[nodiscard]] FieldSet mirrorsAmong(FieldSet given) const { return given & mirrors_; }

private:
  struct Rule {
    detail::QuickCheck quick;
    FieldSet covers = 0; ///< The field itself and those it replaces.
    FieldSet accompanies = 0;
  };

  void fillInFull(const Fields& fields, ValueView* slots) const;
  void checkTogether(FieldSet given, const ValueView* slots) const;
  [[nodiscard]] FieldSet declaredSet(const std::vector<std::string>& names) const;
  [[nodiscard]] std::string namesOf(FieldSet fields, std::string_view separator) const;
  [[nodiscard]] FieldSet covering(FieldSet fields) const;
  [[noreturn]] void rejectMissing(std::size_t slot) const;

  FieldSet all_ = 0;
  FieldSet required_ = 0;
  FieldSet mirrors_ = 0;
  FieldSet dependent_ = 0; ///< Fields that replace or accompany others.
  std::vector<Rule> rules_;
  std::vector<ValueView> defaults_; ///< For each slot, its default or an absent value.
  FieldSpecs specs_;
  detail::FieldIndex index_;
};

/// For a family that declares no fields: copies the given ones to `slots`, and indexes them.
[[nodiscard]] detail::FieldIndex indexUndeclared(const Fields& fields, ValueView* slots);

} // namespace vcost

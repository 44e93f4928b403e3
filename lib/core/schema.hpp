#pragma once

#include "vcost/detail/query.hpp"
#include "vcost/field_spec.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <span>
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
  /// It holds the default of each field.
  [[nodiscard]] const detail::FieldTable& table() const { return table_; }
  [[nodiscard]] std::size_t bucketOf(std::size_t slot) const { return rules_[slot].bucket; }
  [[nodiscard]] const detail::QuickCheck& quickCheck(std::size_t slot) const {
    return gates_[bucketOf(slot)].quick;
  }

  /// Throws BadField, with the nearest names, if there is no such field.
  [[nodiscard]] std::size_t slotOf(std::string_view name) const;

  /// Checks each field alone and gives it to `query`. Returns those that have values.
  FieldSet place(std::span<const Field> fields, detail::Query& query) const {
    FieldSet given = 0;
    for (const Field& field : fields) {
      const std::size_t bucket = table_.bucketOf(detail::hashOf(field));
      const Gate& gate = gates_[bucket];
      const ValueView& value = field.view();
      if (gate.quick.passes(value) && value.layouts().depth() == 0 && !query.isGiven(bucket))
          [[likely]] {
        query.give(bucket, value);
        given |= gate.field;
      } else {
        given |= placeInFull(field, bucket, query);
      }
    }
    return given;
  }

  /// The same, and then checks the fields against each other.
  void fill(std::span<const Field> fields, detail::Query& query) const {
    const FieldSet given = place(fields, query);
    if ((given & (required_ | dependent_ | mirrors_)) != required_) [[unlikely]] {
      checkPresence(given);
      checkMirrors(given, query);
    }
  }

  /// That no required field is missing, and that no two given ones exclude each other.
  [[gnu::noinline]] void checkPresence(FieldSet given) const;
  /// Those of `given` that must agree with another field, and the check that they do.
  [[nodiscard]] FieldSet mirrorsAmong(FieldSet given) const { return given & mirrors_; }
  [[gnu::noinline]] void checkMirrors(FieldSet given, const detail::Query& query) const;

private:
  /// What a query needs of the field in one bucket.
  struct Gate {
    detail::QuickCheck quick;
    FieldSet field = 0;
  };
  struct Rule {
    std::size_t bucket = 0;
    FieldSet covers = 0; ///< The field itself and those it replaces.
    FieldSet accompanies = 0;
    FieldSet mirrors = 0;
  };

  [[gnu::noinline]] FieldSet placeInFull(const Field& field, std::size_t bucket,
                                         detail::Query& query) const;
  [[nodiscard]] FieldSet fieldNamed(std::string_view name) const;
  [[nodiscard]] FieldSet declaredSet(const std::vector<std::string>& names) const;
  [[nodiscard]] std::string namesOf(FieldSet fields, std::string_view separator) const;
  [[nodiscard]] FieldSet covering(FieldSet fields) const;
  [[noreturn]] void rejectUnknown(std::string_view name) const;
  [[noreturn]] void rejectMissing(std::size_t slot) const;

  FieldSpecs specs_;
  std::vector<Rule> rules_;
  FieldSet required_ = 0;
  FieldSet mirrors_ = 0;
  FieldSet dependent_ = 0; ///< Fields that replace or accompany others.
  detail::FieldTable table_;
  std::array<Gate, detail::kBuckets> gates_{};
};

/// For a family that declares no fields: a table that holds the given ones.
[[nodiscard]] detail::FieldTable tableOfUndeclared(std::span<const Field> fields);

} // namespace vcost

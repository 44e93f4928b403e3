#pragma once

#include "vcost/estimate.hpp"
#include "vcost/target.hpp"
#include "xla/element_type.hpp"
#include "xla/tables.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace vcost::xla {

/// The op figures that need no file.
[[nodiscard]] std::vector<OpRow> builtinOpRows();

/// What XLA charges for one op, and where that figure is from.
struct OpCost {
  std::string_view opcode;
  ElementType type = ElementType::F32;
  Count cycles;
  std::string_view device; ///< The key of the rows that were consulted.
  bool hasRow = false;
  bool isBorrowed = false; ///< They are of another device than the target.

  [[nodiscard]] Fidelity fidelity() const;
  /// Names the row as a note, or warns of what is missing and which file has it.
  [[gnu::cold]] void explain(const Target& target, Explanation& explanation) const;
};

/// The built-in figures, which loaded ones override. It is indexed on first use, from any thread.
class OpTable {
public:
  /// `loaded` may be null.
  explicit OpTable(std::shared_ptr<const Tables> loaded) : loaded_(std::move(loaded)) {}

  /// `type` is that of the op's result. Throws WrongTarget unless `target` is a GPU.
  [[nodiscard]] OpCost find(const Target& target, std::string_view opcode, ElementType type) const;

private:
  /// The cycles of each opcode on one device, for each type that has a row.
  using DeviceOps = std::unordered_map<std::string_view, std::map<ElementType, Count>>;

  void index() const;

  std::shared_ptr<const Tables> loaded_;
  mutable std::once_flag indexed_;
  mutable std::vector<OpRow> rows_; ///< They own the names in `devices_`.
  mutable std::map<std::string_view, DeviceOps> devices_;
};

} // namespace vcost::xla

#pragma once

#include "vcost/estimate.hpp"
#include "vcost/target.hpp"
#include "xla/element_type.hpp"
#include "xla/tables.hpp"

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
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

/// The built-in figures under the loaded ones. It is indexed on first use, from any thread.
class OpTable {
public:
  /// `loaded` may be null.
  explicit OpTable(std::shared_ptr<const Tables> loaded) : loaded_(std::move(loaded)) {}

  /// `type` is that of the op's result. Throws WrongTarget unless `target` is a GPU.
  [[nodiscard]] OpCost find(const Target& target, std::string_view opcode, ElementType type) const;

private:
  void index() const;
  [[nodiscard]] const OpRow* rowFor(std::string_view device, std::string_view opcode,
                                    ElementType type) const;

  std::shared_ptr<const Tables> loaded_;
  mutable std::once_flag indexed_;
  mutable std::vector<OpRow> rows_; ///< By device, opcode and type; the newest of equals first.
};

} // namespace vcost::xla

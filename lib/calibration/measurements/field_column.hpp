#pragma once

#include "io/csv_reader.hpp"
#include "vcost/field_spec.hpp"

#include <cstddef>
#include <optional>
#include <vector>

namespace vcost::calibration {

/// The cells of a table that give one field of one vertex. "64 128" may be a list or a number, so a
/// cell is read in the light of the field's kind and of the other cells.
class FieldColumn {
public:
  /// `kind` is nothing for a field that is not declared.
  FieldColumn(const io::CsvTable& table, std::size_t column,
              const std::vector<const io::CsvTable::Row*>& rows, std::optional<FieldKind> kind);

  /// Whether no cell looks like the value of a field.
  [[nodiscard]] bool holdsOnlyText() const { return !hasValue_; }

  /// Reads a cell that is not empty. Throws BadInput, and names the line.
  [[nodiscard]] Value read(const io::CsvTable::Row& row) const;

private:
  [[nodiscard]] bool meansList(const io::CsvTable::Row& row) const;
  [[nodiscard]] Value readList(const io::CsvTable::Row& row) const;

  const io::CsvTable* table_;
  std::size_t column_;
  std::optional<FieldKind> kind_;
  bool hasValue_ = false;
  bool hasList_ = false;   ///< A cell can only be a list.
  bool hasNumber_ = false; ///< A cell is one number, however it is read.
};

} // namespace vcost::calibration

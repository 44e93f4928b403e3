#pragma once

#include "calibration/measurements/field_column.hpp"
#include "calibration/measurements/vertex_speller.hpp"
#include "core/target_keys.hpp"
#include "io/csv_reader.hpp"

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost::calibration {

/// The rows of a table that measure one vertex.
struct MeasuredRows {
  const SpelledVertex* vertex;
  std::vector<const io::CsvTable::Row*> rows{};
  /// Of their targets.
  std::set<std::string> kinds{};
};

struct NamedColumn {
  std::size_t index;
  std::string name; ///< Of the field or key, as a query would spell it.
};

/// What the columns of a table mean for one vertex.
struct MeasurementColumns {
  std::vector<std::pair<NamedColumn, FieldColumn>> fields;
  std::vector<NamedColumn> layouts;
  std::vector<std::pair<NamedColumn, TargetKey::Domain>> targetKeys;
};

/// Whether a column of this key holds remarks or results, and so no part of a query.
[[nodiscard]] bool isAsideColumn(std::string_view key);

/// `leftOut` gains the reason for each column that holds something and has no known meaning.
[[nodiscard]] MeasurementColumns sortColumns(const io::CsvTable& table,
                                             const MeasuredRows& measured,
                                             std::vector<std::string>& leftOut);

} // namespace vcost::calibration

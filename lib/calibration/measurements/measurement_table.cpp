#include "calibration/measurements/measurement_table.hpp"

#include "calibration/measurements/measurement_columns.hpp"
#include "core/text.hpp"
#include "io/csv_reader.hpp"
#include "io/field_reader.hpp"
#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace vcost::calibration {
namespace {

using TableRow = io::CsvTable::Row;

constexpr auto kSummaryLabels = std::to_array<std::string_view>(
    {"total", "totals", "subtotal", "grandtotal", "sum", "average", "avg", "mean", "median"});

bool isSummaryLabel(std::string_view cell) {
  const std::string key =
      io::columnKey(cell.substr(0, cell.size() - (cell.ends_with(':') ? 1 : 0)));
  return std::find(kSummaryLabels.begin(), kSummaryLabels.end(), key) != kSummaryLabels.end();
}

class MeasurementTable {
public:
  MeasurementTable(std::string_view text, VertexSpeller& vertices, io::TargetChooser& targets,
                   std::vector<std::string>& leftOut)
      : table_(text, {"vertex", "cycles"}), vertices_(&vertices), targets_(&targets),
        leftOut_(&leftOut), vertexColumn_(table_.find("vertex").value_or(0)),
        cyclesColumn_(table_.find("cycles").value_or(0)), targetColumn_(table_.find("target")) {}

  std::vector<Measurement> read() {
    std::map<std::string, MeasuredRows> byVertex;
    for (const TableRow& row : table_.rows()) {
      if (const SpelledVertex* vertex = vertexOf(row)) {
        byVertex.try_emplace(vertex->name, MeasuredRows{vertex, {}})
            .first->second.rows.push_back(&row);
      }
    }
    std::vector<Measurement> measurements;
    measurements.reserve(table_.rows().size());
    for (const auto& [name, measured] : byVertex) {
      const MeasurementColumns columns = sortColumns(table_, measured, *leftOut_);
      for (const TableRow* row : measured.rows) {
        measurements.push_back(
            {name, fieldsOf(*row, columns), targetOf(*row, columns), cyclesOf(*row), row->line});
      }
    }
    std::sort(measurements.begin(), measurements.end(),
              [](const Measurement& a, const Measurement& b) { return a.line < b.line; });
    return measurements;
  }

private:
  template <typename Action>
  static decltype(auto) atLineOf(const TableRow& row, const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      throw error.within(fmt::format("line {}", row.line));
    }
  }

  /// Null for a row that sums up others, or is a remark.
  const SpelledVertex* vertexOf(const TableRow& row) {
    const std::string& name = row.cells[vertexColumn_];
    const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
    const std::string& first = *std::find_if(row.cells.begin(), row.cells.end(), isFilled);
    const bool isSummary = isSummaryLabel(name.empty() ? first : name);
    const bool isRemark = std::count_if(row.cells.begin(), row.cells.end(), isFilled) == 1 &&
                          row.cells[cyclesColumn_].empty() &&
                          first.find(' ') != std::string::npos &&
                          first.find('<') == std::string::npos;
    if (isSummary || isRemark) {
      leftOut_->push_back(fmt::format("line {}: the row {} is ignored, as {}", row.line,
                                      inQuotes(name.empty() ? first : name),
                                      isSummary ? "a summary of others" : "a remark"));
      return nullptr;
    }
    if (name.empty()) {
      table_.reject(row, vertexColumn_,
                    "but each row must name its vertex; delete a row of totals");
    }
    return atLineOf(row, [&] { return &vertices_->spell(name); });
  }

  [[nodiscard]] double cyclesOf(const TableRow& row) const {
    const double cycles = table_.number(row, cyclesColumn_).value_or(0).real();
    if (!isMeasurable(cycles)) {
      table_.reject(row, cyclesColumn_, fmt::format("but it must be {}", kMeasurableCycles));
    }
    return cycles;
  }

  static Fields fieldsOf(const TableRow& row, const MeasurementColumns& columns) {
    Fields fields;
    for (const auto& [column, cells] : columns.fields) {
      if (!row.cells[column.index].empty()) {
        fields.emplace_back(column.name, cells.read(row));
      }
    }
    for (const NamedColumn& column : columns.layouts) {
      if (!row.cells[column.index].empty()) {
        atLineOf(row, [&] { io::setLayouts(fields, column.name, row.cells[column.index]); });
      }
    }
    return fields;
  }

  /// Spells the row's target as a query would, so that the same rules hold for both.
  Target targetOf(const TableRow& row, const MeasurementColumns& columns) {
    std::string text;
    io::JsonWriter json(text);
    json.beginObject();
    // A table can name the target of a file only by the name that its results carry.
    if (targetColumn_ && !row.cells[*targetColumn_].empty() &&
        !equalsIgnoringCase(row.cells[*targetColumn_], targets_->fallback().name())) {
      json.member("base", row.cells[*targetColumn_]);
    }
    for (const auto& [column, domain] : columns.targetKeys) {
      const std::string& cell = row.cells[column.index];
      if (cell.empty()) {
        continue;
      }
      json.key(column.name);
      if (domain == TargetKey::Domain::Text) {
        json.value(cell);
      } else if (equalsIgnoringCase(cell, "true") || equalsIgnoringCase(cell, "false")) {
        json.value(equalsIgnoringCase(cell, "true"));
      } else {
        json.value(table_.number(row, column.index).value_or(0));
      }
    }
    json.endObject();
    return atLineOf(row, [&] { return targets_->choose(parser_.parse(text)); });
  }

  io::CsvTable table_;
  VertexSpeller* vertices_;
  io::TargetChooser* targets_;
  std::vector<std::string>* leftOut_;
  std::size_t vertexColumn_;
  std::size_t cyclesColumn_;
  std::optional<std::size_t> targetColumn_;
  io::JsonParser parser_;
};

} // namespace

std::vector<Measurement> readMeasurementTable(std::string_view text, VertexSpeller& vertices,
                                              io::TargetChooser& targets,
                                              std::vector<std::string>& leftOut) {
  return MeasurementTable(text, vertices, targets, leftOut).read();
}

} // namespace vcost::calibration

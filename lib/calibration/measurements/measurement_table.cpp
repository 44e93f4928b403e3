#include "calibration/measurements/measurement_table.hpp"

#include "calibration/measurements/measured_time.hpp"
#include "calibration/measurements/measurement_columns.hpp"
#include "core/text.hpp"
#include "io/csv_reader.hpp"
#include "io/field_reader.hpp"
#include "io/json_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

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

constexpr std::string_view kDigits = "0123456789";

bool hasDigit(std::string_view cell) { return cell.find_first_of(kDigits) != std::string::npos; }

bool startsWithDigit(const TableRow& row) { return hasDigit(row.cells.front().substr(0, 1)); }

class MeasurementTable {
public:
  MeasurementTable(std::string_view text, VertexSpeller& vertices, io::TargetChooser& targets,
                   std::vector<std::string>& leftOut)
      : table_(text, {"vertex"}, {.oneOf = {"cycles", "seconds"}, .keepsHashRows = true}),
        vertices_(&vertices), targets_(&targets), leftOut_(&leftOut),
        vertexColumn_(table_.find("vertex").value_or(0)), cyclesColumn_(table_.find("cycles")),
        secondsColumn_(table_.find("seconds")), targetColumn_(table_.find("target")),
        hasPlainFirstNumber_(std::ranges::any_of(table_.rows(), startsWithDigit)) {}

  std::vector<Measurement> read() {
    std::map<std::string, MeasuredRows> byVertex;
    for (const TableRow& row : table_.rows()) {
      if (const SpelledVertex* vertex = vertexOf(row)) {
        MeasuredRows& measured =
            byVertex.try_emplace(vertex->name, MeasuredRows{vertex}).first->second;
        measured.rows.push_back(&row);
        targets_->turnTo(vertex->name);
        measured.kinds.insert(targetOf(row, {}).kind());
      }
    }
    std::vector<Measurement> measurements;
    measurements.reserve(table_.rows().size());
    for (const auto& [name, measured] : byVertex) {
      targets_->turnTo(name);
      const MeasurementColumns columns = sortColumns(table_, measured, *leftOut_);
      for (const TableRow* row : measured.rows) {
        measurements.push_back(
            {name, fieldsOf(*row, columns), targetOf(*row, columns), 0, row->line});
        readTime(*row, *measured.vertex, measurements.back());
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

  /// The cycles, unless the row gives only seconds.
  [[nodiscard]] std::size_t timeColumnOf(const TableRow& row) const {
    const bool hasCycles = cyclesColumn_ && !row.cells[*cyclesColumn_].empty();
    if (secondsColumn_ && !hasCycles && !(cyclesColumn_ && row.cells[*secondsColumn_].empty())) {
      return *secondsColumn_;
    }
    return cyclesColumn_.value_or(0);
  }

  /// Whether the '#' that `row` starts with belongs to a label, as in "#12".
  [[nodiscard]] bool startsWithLabel(const TableRow& row) const {
    const std::string key = io::columnKey(table_.columns().front());
    const std::string_view label = trimmed(std::string_view(row.cells.front()).substr(1));
    const bool isNumber = !label.empty() && label.find_first_not_of(kDigits) == std::string::npos;
    if (!isNumber) {
      return (key == "id" || key == "#") && label.find(' ') == std::string::npos &&
             hasDigit(row.cells[timeColumnOf(row)]);
    }
    // Among the plain numbers of a field, it is a value that was commented out.
    return isAsideColumn(key) || key.empty() || !hasPlainFirstNumber_;
  }

  /// Null for a row that is a comment or a remark, or sums up others.
  const SpelledVertex* vertexOf(const TableRow& row) {
    if (row.cells.front().starts_with('#') && !startsWithLabel(row)) {
      if (hasDigit(row.cells[timeColumnOf(row)]) || !row.cells.back().empty()) {
        leftOut_->push_back(
            fmt::format("line {}: the row is ignored, as a comment: it starts with #", row.line));
      }
      return nullptr;
    }
    const std::string& name = row.cells[vertexColumn_];
    const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
    const std::string& first = *std::ranges::find_if(row.cells, isFilled);
    const bool isSummary = isSummaryLabel(name.empty() ? first : name);
    const bool isRemark =
        std::ranges::count_if(row.cells, isFilled) == 1 && row.cells[timeColumnOf(row)].empty() &&
        first.find(' ') != std::string::npos && first.find('<') == std::string::npos;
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

  void readTime(const TableRow& row, const SpelledVertex& vertex, Measurement& measurement) const {
    const std::size_t column = timeColumnOf(row);
    const TimeUnit unit = column == secondsColumn_ ? TimeUnit::Seconds : TimeUnit::Cycles;
    const double amount = table_.number(row, column).value_or(0).real();
    if (!atLineOf(row, [&] { return setTime(measurement, vertex, amount, unit); })) {
      table_.reject(row, column, fmt::format("but it must be {}", measurableTime(unit)));
    }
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

  /// Describes the row's target as a query would, so that the same rules hold for both.
  Target targetOf(const TableRow& row, const MeasurementColumns& columns) {
    io::JsonBuilder json;
    json.beginObject();
    // A table can name the target of a file only by the name that its results carry.
    if (targetColumn_ && !row.cells[*targetColumn_].empty() &&
        !equalsIgnoringCase(row.cells[*targetColumn_], targets_->original().name())) {
      json.key("base").text(row.cells[*targetColumn_]);
    }
    for (const auto& [column, domain] : columns.targetKeys) {
      const std::string& cell = row.cells[column.index];
      if (cell.empty()) {
        continue;
      }
      json.key(column.name);
      if (domain == TargetKey::Domain::Text) {
        json.text(cell);
      } else if (equalsIgnoringCase(cell, "true") || equalsIgnoringCase(cell, "false")) {
        json.scalar(equalsIgnoringCase(cell, "true"));
      } else {
        json.scalar(table_.number(row, column.index).value_or(0));
      }
    }
    json.endObject();
    return atLineOf(row, [&] { return targets_->choose(json.root()); });
  }

  io::CsvTable table_;
  VertexSpeller* vertices_;
  io::TargetChooser* targets_;
  std::vector<std::string>* leftOut_;
  std::size_t vertexColumn_;
  std::optional<std::size_t> cyclesColumn_;
  std::optional<std::size_t> secondsColumn_;
  std::optional<std::size_t> targetColumn_;
  bool hasPlainFirstNumber_;
};

} // namespace

std::vector<Measurement> readMeasurementTable(std::string_view text, VertexSpeller& vertices,
                                              io::TargetChooser& targets,
                                              std::vector<std::string>& leftOut) {
  return MeasurementTable(text, vertices, targets, leftOut).read();
}

} // namespace vcost::calibration

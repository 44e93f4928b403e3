#include "calibration/measurements/measurement_columns.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::calibration {
namespace {

/// Remarks, and the results that a sweep writes beside the
/// cycles.
constexpr auto kAsideColumns = std::to_array<std::string_view>(
    {"id", "#", "name", "label", "note", "notes", "comment", "comments", "description", "date",
     "timestamp", "run", "trial", "flops", "runson", "fidelity", "module"});

constexpr std::string_view kLayoutSuffix = ".layout";

bool isSmall(char letter) { return letter >= 'a' && letter <= 'z'; }

/// "N" is n, "DATA" data, "NUM_ROWS" num_rows, and "NumRows" and "Num Rows" are numRows.
std::string spelledAsField(std::string_view header) {
  std::string name;
  for (std::size_t start = 0; start < header.size();) {
    const std::size_t end = std::min(header.find_first_of(" \t\r\n-_", start), header.size());
    std::string word(header.substr(start, end - start));
    const bool isMixed = std::ranges::any_of(word, isSmall);
    word = isMixed ? lowercase(word.substr(0, 1)) + word.substr(1) : lowercase(word);
    if (!name.empty() && !name.ends_with('_') && !word.empty() && isSmall(word.front())) {
      word.front() = static_cast<char>(word.front() - 'a' + 'A');
    }
    name += word + (header.substr(end).starts_with('_') ? "_" : "");
    start = end + 1;
  }
  return name;
}

const FieldSpec* declaredField(const FieldSpecs* specs, std::string_view header) {
  if (specs == nullptr) {
    return nullptr;
  }
  const FieldSpec* found = nullptr;
  for (const FieldSpec& spec : *specs) {
    if (spec.name == header ||
        (found == nullptr && io::columnKey(spec.name) == io::columnKey(header))) {
      found = &spec;
    }
  }
  return found;
}

class ColumnSorter {
public:
  ColumnSorter(const io::CsvTable& table, const MeasuredRows& measured)
      : table_(&table), measured_(&measured), specs_(measured.vertex->fields()) {}

  /// Returns why the column is ignored, if the user should know.
  std::string sort(std::size_t index) {
    const std::string& header = table_->columns()[index];
    const std::string key = io::columnKey(header);
    const auto isFilled = [&](const io::CsvTable::Row* row) { return !row->cells[index].empty(); };
    if (key == "vertex" || key == "cycles" || key == "seconds" || key == "target" ||
        std::ranges::none_of(measured_->rows, isFilled)) {
      return {};
    }
    if (const FieldSpec* spec = declaredField(specs_, header)) {
      columns_.fields.emplace_back(NamedColumn{index, spec->name},
                                   FieldColumn(*table_, index, measured_->rows, spec->kind));
      return {};
    }
    if (isAsideColumn(key) || takeLayout(index) || takeTargetKey(index)) {
      return {};
    }
    if (key.empty() || key.starts_with("unnamed:")) { // The second is pandas' word for the first.
      return fmt::format("column {} is ignored: it has no name", index + 1);
    }
    const std::string problem = takeUndeclaredField(index);
    return problem.empty() ? ""
                           : fmt::format("the column {} is ignored: {}", inQuotes(header), problem);
  }

  MeasurementColumns sorted() && { return std::move(columns_); }

private:
  bool takeLayout(std::size_t index) {
    std::string_view field = table_->columns()[index];
    if (!lowercase(field).ends_with(kLayoutSuffix)) {
      return false;
    }
    field.remove_suffix(kLayoutSuffix.size());
    const FieldSpec* spec = declaredField(specs_, field);
    columns_.layouts.push_back({index, spec != nullptr ? spec->name : spelledAsField(field)});
    return true;
  }

  bool takeTargetKey(std::size_t index) {
    const std::string& header = table_->columns()[index];
    const std::size_t dot = header.find('.');
    const std::size_t stem = dot == std::string::npos ? header.size() : dot + 1;
    for (const std::string& kind : measured_->kinds) {
      for (const TargetKey& key : targetKeys(kind)) {
        if (key.name != "kind" &&
            io::columnKey(key.name) == io::columnKey(header.substr(0, stem))) {
          const std::string name = std::string(key.name) + spelledAsField(header.substr(stem));
          columns_.targetKeys.emplace_back(NamedColumn{index, name}, key.domain);
          return true;
        }
      }
    }
    return false;
  }

  /// Returns why it is no field, if it is none.
  std::string takeUndeclaredField(std::size_t index) {
    const std::string& header = table_->columns()[index];
    const FieldColumn cells(*table_, index, measured_->rows, std::nullopt);
    if (cells.holdsOnlyText()) {
      return "it holds text, and a field is a number, a boolean or a list";
    }
    if (specs_ == nullptr) {
      columns_.fields.emplace_back(NamedColumn{index, spelledAsField(header)}, cells);
      return {};
    }
    std::vector<std::string> names;
    for (const FieldSpec& spec : *specs_) {
      names.push_back(spec.name);
    }
    return fmt::format("it is no field of {}{}", VertexName::parse(measured_->vertex->name).family,
                       names.empty() ? "" : "; " + suggest(header, "fields", names));
  }

  const io::CsvTable* table_;
  const MeasuredRows* measured_;
  const FieldSpecs* specs_;
  MeasurementColumns columns_;
};

} // namespace

bool isAsideColumn(std::string_view key) {
  return std::find(kAsideColumns.begin(), kAsideColumns.end(), key) != kAsideColumns.end();
}

MeasurementColumns sortColumns(const io::CsvTable& table, const MeasuredRows& measured,
                               std::vector<std::string>& leftOut) {
  ColumnSorter sorter(table, measured);
  for (std::size_t index = 0; index != table.columns().size(); ++index) {
    std::string reason = sorter.sort(index);
    if (!reason.empty() && std::find(leftOut.begin(), leftOut.end(), reason) == leftOut.end()) {
      leftOut.push_back(std::move(reason));
    }
  }
  return std::move(sorter).sorted();
}

} // namespace vcost::calibration

#include "xla/profiles/csv_profiles.hpp"

#include "io/csv_reader.hpp"
#include "io/csv_writer.hpp"
#include "io/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

namespace vcost::xla {
namespace {

/// A record's text or count that a column holds.
struct ProfileCell {
  std::string_view column;
  std::string* text = nullptr;
  std::uint64_t* count = nullptr;
};

auto cellsOf(Record& record) {
  return std::to_array<ProfileCell>({
      {"device", &record.device},
      {"opcode", &record.opcode},
      {"lhs", &record.lhs},
      {"rhs", &record.rhs},
      {"type", &record.type},
      {"b", nullptr, &record.b},
      {"m", nullptr, &record.m},
      {"n", nullptr, &record.n},
      {"k", nullptr, &record.k},
      {"bytes", nullptr, &record.bytes},
      {"groups", nullptr, &record.devices.groups},
      {"devicesPerGroup", nullptr, &record.devices.devicesPerGroup},
      {"pattern", &record.devices.pattern},
      {"clockCycles", nullptr, &record.cycles},
      {"flopsPerSecond", nullptr, &record.flopsPerSecond},
      {"bytesPerSecond", nullptr, &record.bytesPerSecond},
      {"fingerprint", &record.fingerprint},
  });
}

using ColumnIndices = std::vector<std::optional<std::size_t>>;

/// For each of `cellsOf`.
ColumnIndices findProfileColumns(const io::CsvTable& table) {
  Record blank;
  ColumnIndices indices;
  for (const ProfileCell& cell : cellsOf(blank)) {
    indices.push_back(table.find(cell.column));
  }
  indices.front() = indices.front() ? indices.front() : table.find("architecture");
  if (!indices.front()) {
    rejectProfile("the table has no column 'device'");
  }
  if (!table.find("clockCycles") && !table.find("flopsPerSecond") &&
      !table.find("bytesPerSecond")) {
    rejectProfile("the table has no column 'clockCycles', 'flopsPerSecond' or 'bytesPerSecond'");
  }
  return indices;
}

std::uint64_t readProfileCount(const io::CsvTable& table, const io::CsvTable::Row& row,
                               std::size_t column) {
  const std::uint64_t count = table.count(row, column).value_or(0);
  if (count > std::numeric_limits<std::int64_t>::max()) {
    table.reject(row, column, "which is too large for XLA's 64-bit integers");
  }
  return count;
}

/// Gives the record the spellings that it would have had in XLA's own formats.
void normaliseRecord(Record& record) {
  record.setOpcode(record.opcode);
  for (std::string* name : {&record.type, &record.lhs, &record.rhs, &record.devices.pattern}) {
    *name = io::lowercase(*name);
  }
  checkRecord(record);
  const bool hasDotCells = !record.lhs.empty() || !record.rhs.empty() ||
                           (record.b | record.m | record.n | record.k) != 0;
  if (hasDotCells && record.work() != Record::Work::Dot) {
    rejectProfile("only a dot has 'lhs', 'rhs', 'b', 'm', 'n' and 'k'");
  }
  const bool hasCollectiveCells =
      !record.devices.pattern.empty() ||
      (record.bytes | record.devices.groups | record.devices.devicesPerGroup) != 0;
  if (hasCollectiveCells && record.work() != Record::Work::Collective) {
    rejectProfile("only a collective has 'bytes', 'groups', 'devicesPerGroup' and 'pattern'");
  }
  if (record.permutes()) {
    checkPermutation(record.devices);
  } else if (record.work() == Record::Work::Collective) {
    record.devices = groupsOf(devicesOf(record.devices), record.devices.devicesPerGroup);
  }
}

Record readCsvRecord(const io::CsvTable& table, const io::CsvTable::Row& row,
                     const ColumnIndices& indices) {
  Record record;
  record.place = fmt::format("line {}", row.line);
  auto index = indices.begin();
  for (const ProfileCell& cell : cellsOf(record)) {
    if (const std::optional<std::size_t> column = *index++; column && cell.text != nullptr) {
      *cell.text = row.cells[*column];
    } else if (column) {
      *cell.count = readProfileCount(table, row, *column);
    }
  }
  try {
    normaliseRecord(record);
  } catch (const Error& error) {
    throw error.within(record.place);
  }
  return record;
}

std::vector<std::string> cellTexts(Record record) {
  std::vector<std::string> texts;
  for (const ProfileCell& cell : cellsOf(record)) {
    if (cell.text != nullptr) {
      texts.push_back(std::move(*cell.text));
    } else {
      texts.push_back(*cell.count == 0 ? "" : std::to_string(*cell.count));
    }
  }
  return texts;
}

} // namespace

bool looksLikeCsvProfiles(std::string_view text) {
  const std::string top = io::lowercase(text.substr(0, 1 << 16));
  const std::vector<std::string_view> lines = io::split(top, '\n');
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    return line.find("opcode") != std::string_view::npos &&
           line.find_first_of(",;\t|") != std::string_view::npos &&
           line.find('{') == std::string_view::npos;
  });
}

CsvProfiles readCsvProfiles(std::string_view text) {
  const io::CsvTable table(text, {"opcode", "type"});
  const ColumnIndices indices = findProfileColumns(table);
  CsvProfiles read;
  for (std::size_t column = 0; column != table.columns().size(); ++column) {
    if (!table.columns()[column].empty() &&
        std::find(indices.begin(), indices.end(), column) == indices.end()) {
      read.unknownColumns.insert(table.columns()[column]);
    }
  }
  for (const io::CsvTable::Row& row : table.rows()) {
    read.records.push_back(readCsvRecord(table, row, indices));
  }
  return read;
}

std::string writeCsvProfiles(const std::vector<Record>& records) {
  Record blank;
  std::vector<std::vector<std::string>> rows(1);
  for (const ProfileCell& cell : cellsOf(blank)) {
    rows.front().emplace_back(cell.column);
  }
  for (const Record& record : records) {
    rows.push_back(cellTexts(record));
  }
  // A table needs a column of figures, even if no row has one.
  const bool hasFigures = std::any_of(records.begin(), records.end(), [](const Record& record) {
    return (record.cycles | record.flopsPerSecond | record.bytesPerSecond) != 0;
  });
  for (std::size_t column = rows.front().size(); column-- != 0;) {
    if ((hasFigures || rows.front()[column] != "clockCycles") &&
        std::all_of(rows.begin() + 1, rows.end(),
                    [&](const std::vector<std::string>& row) { return row[column].empty(); })) {
      for (std::vector<std::string>& row : rows) {
        row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
      }
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    text += io::csvRecord(row);
  }
  return text;
}

} // namespace vcost::xla

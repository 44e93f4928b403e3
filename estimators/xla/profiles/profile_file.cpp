#include "xla/profiles/profile_file.hpp"

#include "io/file.hpp"
#include "io/text.hpp"
#include "vcost/error.hpp"
#include "vcost/modules/xla.hpp"
#include "xla/opcodes.hpp"
#include "xla/profiles/csv_profiles.hpp"
#include "xla/tables.hpp"

#include <fmt/core.h>

namespace vcost::xla {
namespace {

std::vector<Record> readProfileRecords(const Content& content, Document& document) {
  if (document.kind == Document::Kind::Device) {
    rejectProfile("it describes a device and holds no profiles; give it as the target");
  }
  if (document.kind != Document::Kind::Other) {
    return recordsOf(document);
  }
  if (content.isBinary) {
    rejectProfile("it is not text, and no whole DeviceHloInstructionProfiles or GemmPerfTable in "
                  "binary; it may be truncated, or text with control characters");
  }
  if (!looksLikeCsvProfiles(content.data)) {
    rejectProfile(
        "line 1: it is not a profile file; expected XLA's DeviceHloInstructionProfiles "
        "or GemmPerfTable ('entries {'), or CSV with the columns device, opcode and type");
  }
  CsvProfiles csv = readCsvProfiles(content.data);
  document.unknownFields = std::move(csv.unknownColumns);
  return std::move(csv.records);
}

/// Returns why the record cannot be added, if it cannot.
std::string addRecord(const Record& record, Tables& tables) {
  if (!record.obstacle.empty()) {
    return record.obstacle;
  }
  switch (record.work()) {
  case Record::Work::Op:
    if (record.cycles == 0) {
      return "has no clock cycles";
    }
    tables.ops.push_back({record.device, record.opcode, record.type, record.cycles});
    break;
  case Record::Work::Dot:
    if (record.cycles == 0 && record.flopsPerSecond == 0) {
      return "has no rate and no clock cycles";
    }
    tables.dots.push_back({record.device, record.lhs, record.rhs, record.type, record.b, record.m,
                           record.n, record.k, static_cast<double>(record.flopsPerSecond),
                           record.cycles});
    break;
  case Record::Work::Collective:
    if (record.bytesPerSecond == 0) {
      return fmt::format("has no rate for its {} bytes", record.bytes);
    }
    tables.collectives.push_back({record.device, record.opcode, record.type, record.bytes,
                                  record.devices.groups, record.devices.devicesPerGroup,
                                  record.devices.pattern,
                                  static_cast<double>(record.bytesPerSecond)});
    break;
  }
  return {};
}

} // namespace

ProfileFile::ProfileFile(const std::string& path) {
  std::string bytes = io::readBytes(path, io::kLargestTextFile);
  try {
    content = contentOf(std::move(bytes));
    document = std::make_unique<Document>(content);
    records = readProfileRecords(content, *document);
    if (records.empty()) {
      rejectProfile("line 1: the table has no rows");
    }
  } catch (const Error& error) {
    throw error.within(io::printable(path));
  }
}

std::vector<std::string> firstFewOf(std::vector<std::string> warnings) {
  constexpr std::size_t kMostListed = 5;
  if (const std::size_t count = warnings.size(); count > kMostListed + 1) {
    warnings.resize(kMostListed);
    warnings.push_back(fmt::format("and {} more rows", count - kMostListed));
  }
  return warnings;
}

std::vector<std::string> aboutFile(const std::string& path, std::vector<std::string> warnings) {
  for (std::string& warning : warnings) {
    warning = fmt::format("{}: {}", io::printable(path), warning);
  }
  return warnings;
}

std::vector<std::string> Profiles::load(const std::string& path) {
  const ProfileFile file(path);
  auto tables = tables_ ? std::make_shared<Tables>(*tables_) : std::make_shared<Tables>();
  std::vector<std::string> remarks;
  std::set<std::string> strangeOpcodes;
  for (const Record& record : file.records) {
    if (const std::string reason = addRecord(record, *tables); !reason.empty()) {
      remarks.push_back(fmt::format("{}: skipped the {} on {}, which {}", record.place,
                                    record.opcode, record.device, reason));
    } else if (record.work() == Record::Work::Op && !traitsOf(record.opcode) &&
               strangeOpcodes.insert(record.opcode).second) {
      remarks.push_back(
          fmt::format("{}: {} is not one of XLA's elementwise opcodes, so it was loaded "
                      "as a new one",
                      record.place, io::inQuotes(record.opcode)));
    }
  }
  std::vector<std::string> warnings = aboutFile(path, firstFewOf(std::move(remarks)));
  tables_ = std::move(tables);
  return warnings;
}

} // namespace vcost::xla

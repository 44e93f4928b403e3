#include "xla/profiles/conversion.hpp"

#include "io/text.hpp"
#include "vcost/error.hpp"
#include "xla/profiles/csv_profiles.hpp"
#include "xla/profiles/profile_file.hpp"

#include <fmt/core.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <array>

namespace vcost::xla {
namespace {

using google::protobuf::Message;

struct FormatExtension {
  std::string_view extension;
  ProfileFormat format;
};

constexpr auto kFormatExtensions = std::to_array<FormatExtension>({
    {".txtpb", ProfileFormat::Text},
    {".pbtxt", ProfileFormat::Text},
    {".textproto", ProfileFormat::Text},
    {".textpb", ProfileFormat::Text},
    {".txt", ProfileFormat::Text},
    {".binpb", ProfileFormat::Binary},
    {".pb", ProfileFormat::Binary},
    {".bin", ProfileFormat::Binary},
    {".csv", ProfileFormat::Csv},
});

std::string listOfFields(const std::set<std::string>& names) {
  constexpr std::size_t kMostNamed = 32;
  std::vector<std::string> quoted;
  for (auto name = names.begin(); name != names.end() && quoted.size() != kMostNamed; ++name) {
    quoted.push_back(io::inQuotes(*name));
  }
  return io::join(quoted, ", ") + (names.size() > kMostNamed ? " and more" : "");
}

/// Adds the names of the fields of `original` that `copy` does not have alike.
void findLostFields(const Message& original, const Message& copy, std::set<std::string>& lost) {
  const google::protobuf::Reflection& reflection = *original.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(original, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() != nullptr && !field->is_repeated() &&
        reflection.HasField(copy, field)) {
      findLostFields(reflection.GetMessage(original, field), reflection.GetMessage(copy, field),
                     lost);
    } else if (const std::string name(field->name());
               !lost.contains(name) &&
               !google::protobuf::util::MessageDifferencer().CompareWithFields(original, copy,
                                                                               {field}, {field})) {
      lost.insert(name);
    }
  }
}

/// The fields that would be missing or different if the CSV were converted back.
std::set<std::string> fieldsLostInCsv(const ProfileFile& file) {
  std::set<std::string> lost;
  auto record = file.records.begin();
  for (const wire::InstructionTable::Device& device : file.document->instructions.entries()) {
    for (const wire::InstructionTable::Row& row : device.value().entries()) {
      if (record->obstacle.empty()) {
        findLostFields(row, instructionRowOf(*record), lost);
      }
      ++record;
    }
  }
  return lost;
}

/// Whether the text would be read back from a cell as it is.
bool fitsCell(const std::string& text) {
  const auto isPlain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"'; };
  return std::all_of(text.begin(), text.end(), isPlain) && io::trimmed(text) == text &&
         text.find_first_of("=+-@") != 0;
}

std::string asCsv(const ProfileFile& file, std::vector<std::string>& losses) {
  std::vector<Record> kept;
  for (const Record& record : file.records) {
    if (record.obstacle.empty()) {
      kept.push_back(record);
      if (!fitsCell(record.fingerprint)) {
        kept.back().fingerprint.clear();
        losses.push_back(fmt::format("{}: CSV cannot hold the fingerprint {}", record.place,
                                     io::inQuotes(record.fingerprint)));
      }
    } else {
      losses.push_back(fmt::format("{}: CSV cannot hold the {} on {}, which {}", record.place,
                                   record.opcode, record.device, record.obstacle));
    }
  }
  if (kept.empty()) {
    rejectProfile(losses.front());
  }
  losses = firstFewOf(std::move(losses));
  if (file.document->kind == Document::Kind::Instructions) {
    if (const std::set<std::string> lost = fieldsLostInCsv(file); !lost.empty()) {
      losses.push_back("CSV keeps each row's figures and the size of its work, but cannot hold " +
                       listOfFields(lost) + " as they are");
    }
  }
  return writeCsvProfiles(kept);
}

std::string serialised(const Message& table, ProfileFormat format) {
  if (format == ProfileFormat::Binary) {
    return table.SerializeAsString();
  }
  google::protobuf::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);
  std::string text;
  printer.PrintToString(table, &text);
  return text;
}

bool hasUnknownNumbers(const Message& table) {
  const std::unique_ptr<Message> known(table.New());
  known->CopyFrom(table);
  known->DiscardUnknownFields();
  return known->ByteSizeLong() != table.ByteSizeLong();
}

bool hasComments(std::string_view text) {
  const std::vector<std::string_view> lines = io::split(text, '\n');
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    const std::string_view before = line.substr(0, line.find('#'));
    return before != line && std::count(before.begin(), before.end(), '"') % 2 == 0;
  });
}

Conversion convertFile(ProfileFile& file, ProfileFormat format) {
  Document& document = *file.document;
  const bool fromCsv = document.kind == Document::Kind::Other;
  Conversion result;
  if (format == ProfileFormat::Csv) {
    result.contents = asCsv(file, result.warnings);
  } else {
    if (fromCsv) {
      fillTable(document, file.records);
    }
    result.contents = serialised(document.table(), format);
  }
  if (!document.unknownFields.empty()) {
    result.warnings.push_back(fmt::format("the output leaves out the unknown {} {}",
                                          fromCsv ? "columns" : "fields",
                                          listOfFields(document.unknownFields)));
  }
  if (file.content.isBinary && format != ProfileFormat::Binary &&
      hasUnknownNumbers(document.table())) {
    result.warnings.emplace_back(
        "the output leaves out unknown fields, which only binary can hold");
  }
  if (!file.content.isBinary && !fromCsv && hasComments(file.content.data)) {
    result.warnings.emplace_back("the output leaves out the comments");
  }
  return result;
}

} // namespace

ProfileFormat profileFormatNamed(std::string_view name) {
  const std::vector<std::string> names{"text", "binary", "csv"};
  const auto found = std::find(names.begin(), names.end(), io::lowercase(name));
  if (found == names.end()) {
    rejectProfile(fmt::format("unknown format {}; {}", io::inQuotes(name),
                              io::suggest(name, "formats", names)));
  }
  return static_cast<ProfileFormat>(found - names.begin());
}

ProfileFormat profileFormatOfPath(std::string_view path) {
  for (const auto& [extension, format] : kFormatExtensions) {
    if (io::lowercase(path).ends_with(extension)) {
      return format;
    }
  }
  rejectProfile(fmt::format("the name {} does not say which format to write; end it in .txtpb, "
                            ".binpb or .csv, or give --to text, binary or csv",
                            io::inQuotes(path)));
}

Conversion convertProfiles(const std::string& path, ProfileFormat format) {
  ProfileFile file(path);
  try {
    Conversion result = convertFile(file, format);
    result.warnings = aboutFile(path, std::move(result.warnings));
    return result;
  } catch (const Error& error) {
    throw error.within(io::printable(path));
  }
}

std::string writeProfiles(const std::vector<Record>& records, ProfileFormat format) {
  if (format == ProfileFormat::Csv) {
    return writeCsvProfiles(records);
  }
  Document document;
  fillTable(document, records);
  return serialised(document.table(), format);
}

} // namespace vcost::xla

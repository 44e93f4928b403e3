#include "xla/profiles/record.hpp"

#include "io/text.hpp"
#include "vcost/error.hpp"
#include "xla/element_type.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::xla {
namespace {

bool communicates(std::string_view opcode) {
  return opcode.starts_with("all-") || opcode.starts_with("collective-") ||
         opcode == "reduce-scatter" || opcode == "ragged-all-to-all";
}

void checkRecordName(std::string_view what, const std::string& name) {
  if (name.empty()) {
    rejectProfile(fmt::format("the row has no {}", what));
  }
  // Anything else would not survive in a cell of CSV.
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789";
  const std::string lower = io::lowercase(name);
  if (io::inQuotes(name).size() != name.size() + 2 || lower.find_first_of(kLetters) != 0 ||
      lower.back() == ' ' ||
      lower.find_first_not_of(std::string(kLetters) + "_-+.:/ ") != std::string::npos) {
    rejectProfile(
        fmt::format("the {} {} must be a short name that starts with a letter or a digit, "
                    "and holds only those and _ - + . : / or inner spaces",
                    what, io::inQuotes(name)));
  }
}

ElementType checkElementType(const std::string& name) {
  if (const std::optional<ElementType> type = parseElementType(name)) {
    return *type;
  }
  if (name.empty()) {
    rejectProfile("the row lacks an element type");
  }
  std::vector<std::string> known;
  for (const ElementType type : elementTypes()) {
    known.emplace_back(spelling(type));
  }
  rejectProfile(fmt::format("unknown element type {}; {}", io::inQuotes(name),
                            io::suggest(name, "types", known)));
}

void checkRecordCount(std::string_view what, std::uint64_t count) {
  if (count == 0) {
    rejectProfile(fmt::format("the row must give '{}', as 1 or more", what));
  }
}

void checkDotRecord(const Record& record) {
  checkElementType(record.lhs);
  checkElementType(record.rhs);
  std::uint64_t flops = 2;
  for (const auto& [name, extent] :
       {std::pair{"b", record.b}, {"m", record.m}, {"n", record.n}, {"k", record.k}}) {
    checkRecordCount(name, extent);
    if (__builtin_mul_overflow(flops, extent, &flops)) {
      rejectProfile("the dot is too large: its flops do not fit in 64 bits");
    }
  }
}

} // namespace

void Record::setOpcode(std::string_view written) {
  constexpr std::string_view kAsynchronous = "-start";
  opcode = io::lowercase(written);
  std::string_view plain = opcode;
  while (plain.ends_with(kAsynchronous) &&
         communicates(plain.substr(0, plain.size() - kAsynchronous.size()))) {
    plain.remove_suffix(kAsynchronous.size());
  }
  opcode.resize(plain.size());
}

bool Record::permutes() const { return opcode.starts_with("collective-permute"); }

Record::Work Record::work() const {
  if (opcode == "dot") {
    return Work::Dot;
  }
  return communicates(opcode) ? Work::Collective : Work::Op;
}

std::uint64_t Record::shards() const {
  return opcode == "reduce-scatter" ? devices.devicesPerGroup : 1;
}

std::uint64_t Record::bytesPerElement() const {
  return (bytesOf(checkElementType(type), 1) * shards()).value();
}

void checkRecord(const Record& record) {
  checkRecordName("device", record.device);
  checkRecordName("opcode", record.opcode);
  if (!record.obstacle.empty()) {
    return;
  }
  checkElementType(record.type);
  if (record.work() == Record::Work::Dot) {
    checkDotRecord(record);
  } else if (record.work() == Record::Work::Collective) {
    checkRecordCount("bytes", record.bytes);
    checkRecordCount("groups", record.devices.groups);
    checkRecordCount("devicesPerGroup", record.devices.devicesPerGroup);
  }
}

void rejectProfile(const std::string& problem) { throw Error(ErrorCode::BadInput, problem); }

} // namespace vcost::xla

#include "xla/profiles/record.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "xla/element_type.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::xla {
namespace {

void checkRecordName(std::string_view what, const std::string& name) {
  if (name.empty()) {
    rejectProfile(fmt::format("the row has no {}", what));
  }
  if (inQuotes(name).size() != name.size() + 2) {
    rejectProfile(fmt::format("the {} {} must be a short text", what, inQuotes(name)));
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
  rejectProfile(
      fmt::format("unknown element type {}; {}", inQuotes(name), suggest(name, "types", known)));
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

Record::Work Record::work() const {
  if (opcode == "dot") {
    return Work::Dot;
  }
  const bool communicates = opcode.starts_with("all-") || opcode.starts_with("collective-") ||
                            opcode == "reduce-scatter" || opcode == "ragged-all-to-all";
  return communicates ? Work::Collective : Work::Op;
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

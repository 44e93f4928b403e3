#include "xla/op_table.hpp"

#include "xla/device_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace vcost::xla {
namespace {

/// XLA's stand-ins for an op, and for an architecture, that its table lacks.
constexpr Count kDefaultOpCycles = 3;
constexpr std::string_view kDefaultOpDevice = "sm_86";

using OpKey = std::tuple<std::string_view, std::string_view, std::string_view>;

OpKey opKeyOf(const OpRow& row) { return {row.device, row.opcode, row.type}; }

const OpRow* firstOpFrom(const std::vector<OpRow>& rows, const OpKey& key) {
  const auto found = std::partition_point(rows.begin(), rows.end(),
                                          [&](const OpRow& row) { return opKeyOf(row) < key; });
  return found == rows.end() ? nullptr : &*found;
}

} // namespace

Fidelity OpCost::fidelity() const {
  if (!hasRow) {
    return Fidelity::Placeholder;
  }
  return isBorrowed ? Fidelity::Rough : Fidelity::Measured;
}

void OpCost::explain(const Target& target, Explanation& explanation) const {
  const std::string& architecture = target.architecture();
  if (isBorrowed && device == kDefaultOpDevice) {
    const bool isPublished = architecture == "sm_100" || architecture == "sm_103";
    explanation.warnings.push_back(
        fmt::format("no op table has {}, so that of {} stands in, as in XLA; give --profiles {}",
                    architecture, device,
                    isPublished ? "XLA's newer hlo_op_profiles_data.h, which has it"
                                : "a table that XLA's hlo_op_profiler_run wrote on such a device"));
  } else if (isBorrowed) {
    explanation.warnings.push_back(fmt::format(
        "the op table is that of another card, {}; give --profiles one of this card", device));
  }
  if (hasRow) {
    explanation.notes.push_back(fmt::format("{} of {} costs {} in the op table of {}", opcode,
                                            spelling(type), cycles.value(), device));
  } else {
    explanation.warnings.push_back(fmt::format(
        "the op table of {} has no {} of {}, so it costs XLA's default of {}; give --profiles an "
        "op table with that row",
        device, opcode, spelling(type), cycles.value()));
  }
}

OpCost OpTable::find(const Target& target, std::string_view opcode, ElementType type) const {
  const DeviceKeys keys(target);
  std::call_once(indexed_, [this] { index(); });
  const auto costIn = [&](std::string_view device, const OpRow* row, bool isBorrowed) {
    return OpCost{.opcode = opcode,
                  .type = type,
                  .cycles = row != nullptr ? row->cycles : kDefaultOpCycles,
                  .device = device,
                  .hasRow = row != nullptr,
                  .isBorrowed = isBorrowed};
  };
  for (const std::string_view key : keys) {
    if (const OpRow* row = rowFor(key, opcode, type)) {
      return costIn(row->device, row, keys.isBorrowed(key));
    }
  }
  // A device that has a table never takes a missing row from the default one.
  for (const std::string_view key : keys) {
    if (const OpRow* first = firstOpFrom(rows_, {key, "", ""});
        first != nullptr && first->device == key) {
      return costIn(first->device, nullptr, keys.isBorrowed(key));
    }
  }
  return costIn(kDefaultOpDevice, rowFor(kDefaultOpDevice, opcode, type), true);
}

void OpTable::index() const {
  rows_ = builtinOpRows();
  if (loaded_) {
    rows_.insert(rows_.begin(), loaded_->ops.rbegin(), loaded_->ops.rend());
  }
  std::stable_sort(rows_.begin(), rows_.end(),
                   [](const OpRow& a, const OpRow& b) { return opKeyOf(a) < opKeyOf(b); });
}

const OpRow* OpTable::rowFor(std::string_view device, std::string_view opcode,
                             ElementType type) const {
  const OpKey key{device, opcode, spelling(type)};
  const OpRow* row = firstOpFrom(rows_, key);
  return row != nullptr && opKeyOf(*row) == key ? row : nullptr;
}

} // namespace vcost::xla

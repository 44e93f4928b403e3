#include "xla/op_table.hpp"

#include "xla/device_keys.hpp"

#include <fmt/core.h>

#include <optional>

namespace vcost::xla {
namespace {

/// XLA's stand-ins for an op, and for an architecture, that its table lacks.
constexpr Count kDefaultOpCycles = 3;
constexpr std::string_view kDefaultOpDevice = "sm_86";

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
        fmt::format("no op table has {}, so that of {} stands in, as in XLA; load as profiles {}",
                    architecture, device,
                    isPublished ? "XLA's newer hlo_op_profiles_data.h, which has it"
                                : "a table that XLA's hlo_op_profiler_run wrote on such a device"));
  } else if (isBorrowed) {
    explanation.warnings.push_back(fmt::format(
        "the op table is that of another card, {}; load profiles of this card", device));
  }
  if (hasRow) {
    explanation.notes.push_back(fmt::format("{} of {} costs {} in the op table of {}", opcode,
                                            spelling(type), cycles.value(), device));
  } else {
    explanation.warnings.push_back(fmt::format(
        "the op table of {} has no {} of {}, so it costs XLA's default of {}; load profiles "
        "with that row",
        device, opcode, spelling(type), cycles.value()));
  }
}

OpCost OpTable::find(const Target& target, std::string_view opcode, ElementType type) const {
  const auto& keys = target.view<DeviceKeys>();
  std::call_once(indexed_, [this] { index(); });
  const auto costIn = [&](const auto& device, bool isBorrowed) {
    const auto& [name, ops] = device;
    OpCost cost{opcode, type, kDefaultOpCycles, name, false, isBorrowed};
    if (const auto types = ops.find(opcode); types != ops.end()) {
      if (const auto row = types->second.find(type); row != types->second.end()) {
        cost.cycles = row->second;
        cost.hasRow = true;
      }
    }
    return cost;
  };
  // A device that has a table never takes a missing row from the default one.
  std::optional<OpCost> withoutRow;
  for (const std::string_view key : keys) {
    if (const auto device = devices_.find(key); device != devices_.end()) {
      const OpCost cost = costIn(*device, keys.isBorrowed(key));
      if (cost.hasRow) {
        return cost;
      }
      withoutRow = withoutRow.value_or(cost);
    }
  }
  return withoutRow ? *withoutRow : costIn(*devices_.find(kDefaultOpDevice), true);
}

void OpTable::index() const {
  rows_ = builtinOpRows();
  if (loaded_) {
    rows_.insert(rows_.end(), loaded_->ops.begin(), loaded_->ops.end());
  }
  for (const OpRow& row : rows_) {
    DeviceOps& ops = devices_[row.device];
    if (const std::optional<ElementType> type = parseElementType(row.type)) {
      ops[row.opcode][*type] = row.cycles;
    }
  }
}

} // namespace vcost::xla

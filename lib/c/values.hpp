#pragma once

// Values between C and C++.

#include "c/errors.hpp"
#include "vcost/element.hpp"
#include "vcost/estimate.hpp"
#include "vcost/value.hpp"

#include <forward_list>
#include <vector>

namespace vcost::c {

/// It refers to the caller's list. Rows, which C lays out differently, are refused.
[[nodiscard]] ValueView viewOf(const VcostValue& value, std::string_view name);
[[nodiscard]] Value valueOf(const VcostValue& value, std::string_view name);
[[nodiscard]] Fields fieldsOf(const VcostField* fields, std::size_t count);
[[nodiscard]] Element elementOf(const char* type);

/// Converts fields to C values. It owns their rows and layout names; lists stay the caller's.
class Lender {
public:
  [[nodiscard]] VcostValue lend(const ValueView& view);

private:
  std::forward_list<std::vector<VcostRow>> rows_;
  std::forward_list<std::string> layouts_;
};

/// Member by member, since a wide load of narrow stores defeats store forwarding.
inline void store(const Result& from, VcostResult& to) {
  static_assert(static_cast<int>(RunsOn::Device) == VCOST_RUNS_ON_DEVICE &&
                static_cast<int>(Fidelity::Placeholder) == VCOST_FIDELITY_PLACEHOLDER);
  to.cycles = from.cycles;
  to.flops = from.flops;
  to.runsOn = static_cast<std::uint8_t>(from.runsOn);
  to.fidelity = static_cast<std::uint8_t>(from.fidelity);
  to.doubtful = from.doubtful;
}

} // namespace vcost::c

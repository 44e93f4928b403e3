#include "core/text.hpp"
#include "vcost/error.hpp"
#include "vcost/poplar_compat.hpp"

#include <fmt/core.h>

#include <set>

namespace vcost::poplar_compat {
namespace {

/// Poplar's estimators use plain integers, where a result below zero wraps to a huge one.
Count unlessWrapped(std::uint64_t count, std::string_view unit) {
  if (const auto asSigned = static_cast<std::int64_t>(count); asSigned < 0) {
    throw Error(
        ErrorCode::Overflow,
        fmt::format("its estimator's arithmetic wrapped around and gave {} {}", asSigned, unit));
  }
  return count;
}

Estimator adapt(const poplar::PerfEstimateFunc& function) {
  if (!function) {
    return {}; // The registry refuses this by name.
  }
  return [function](const Vertex& v, const Target& target) {
    const poplar::VertexPerfEstimate estimate =
        function(poplar::VertexIntrospector(v), poplar::Target(target));
    return Estimate{.cycles = unlessWrapped(estimate.cycles, "cycles"),
                    .flops = unlessWrapped(estimate.flops, "flops")};
  };
}

Family familyOf(const VertexName& name, const poplar::PerfEstimateFunc& function,
                const TableOptions& options) {
  const auto exception = options.runsOnByFamily.find(name.family);
  return {
      .name = name.family,
      .combinations =
          [arguments = name.arguments] {
            return Combinations(std::vector<Arguments>(1, arguments));
          },
      .runsOn = exception == options.runsOnByFamily.end() ? options.runsOn : exception->second,
      .fidelity = options.fidelity,
      .estimator = adapt(function),
  };
}

void checkExceptions(const TableOptions& options, const std::set<std::string>& families) {
  for (const auto& [family, runsOn] : options.runsOnByFamily) {
    if (!families.contains(family)) {
      throw Error(ErrorCode::BadDeclaration,
                  fmt::format("runsOnByFamily names {}, which is not in the table; {}",
                              inQuotes(family),
                              suggest(family, "families", {families.begin(), families.end()})));
    }
  }
}

} // namespace

void addTable(Registry& registry, const poputil::PerfEstimatorTable& table,
              const TableOptions& options) {
  registry.addModule(options.module, [&](Registry& module) {
    std::set<std::string> families;
    for (const auto& [vertex, function] : table) {
      const VertexName name = VertexName::parse(vertex);
      families.insert(name.family);
      if (options.overrides && module.contains(vertex)) {
        module.addOverride(familyOf(name, function, options));
      } else {
        module.add(familyOf(name, function, options));
      }
    }
    checkExceptions(options, families);
  });
}

} // namespace vcost::poplar_compat

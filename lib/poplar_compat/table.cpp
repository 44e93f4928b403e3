#include "core/instance.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"
#include "vcost/poplar_compat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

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

/// Fields that a query leaves out but a Poplar estimator may read: those that follow from work
/// given in other terms, and those that must equal another field.
class ImpliedFields {
public:
  ImpliedFields() = default;

  explicit ImpliedFields(const VertexType& replaced) {
    for (const auto* at = &detail::Instance::of(replaced); at != nullptr && !stored_;
         at = at->replaced.get()) {
      stored_ = at->registration->family().storedFields;
    }
    if (const FieldSpecs* specs = replaced.fields()) {
      std::copy_if(specs->begin(), specs->end(), std::back_inserter(mirrors_),
                   [](const FieldSpec& spec) { return !spec.mirrors.empty(); });
    }
  }

  [[nodiscard]] Fields of(const Vertex& v, const Target& target) const {
    Fields fields = stored_ ? stored_(v, target) : Fields();
    for (const FieldSpec& spec : mirrors_) {
      if (!v.has(spec.name) && v.has(spec.mirrors)) {
        fields.emplace_back(spec.name, spec.kind == FieldKind::Number
                                           ? Value(v.size(spec.mirrors))
                                           : Value(v.value(spec.mirrors)));
      }
    }
    return fields;
  }

private:
  std::function<Fields(const Vertex&, const Target&)> stored_;
  FieldSpecs mirrors_;
};

Estimator adapt(const poplar::PerfEstimateFunc& function, ImpliedFields implied) {
  if (!function) {
    return {}; // The registry refuses this by name.
  }
  return [function, implied = std::move(implied)](const Vertex& v, const Target& target) {
    const poplar::Target poplarTarget(target);
    const Fields fields = implied.of(v, target);
    const poplar::VertexPerfEstimate estimate =
        function(poplar::VertexIntrospector(v, fields), poplarTarget);
    return Estimate{.cycles = unlessWrapped(estimate.cycles, "cycles"),
                    .flops = unlessWrapped(estimate.flops, "flops")};
  };
}

Family familyOf(const VertexName& name, Estimator estimator, const TableOptions& options) {
  const auto runsOn = options.runsOnByFamily.find(name.family);
  const auto fidelity = options.fidelityByFamily.find(name.family);
  return {
      .name = name.family,
      .combinations =
          [arguments = name.arguments] {
            return Combinations(std::vector<Arguments>(1, arguments));
          },
      .runsOn = runsOn == options.runsOnByFamily.end() ? options.runsOn.stated() : runsOn->second,
      .fidelity = fidelity == options.fidelityByFamily.end() ? options.fidelity : fidelity->second,
      .estimator = std::move(estimator),
  };
}

template <typename Setting>
void checkExceptions(std::string_view option, const std::map<std::string, Setting>& exceptions,
                     const std::set<std::string>& families) {
  for (const auto& [family, setting] : exceptions) {
    if (!families.contains(family)) {
      throw Error(ErrorCode::BadDeclaration,
                  fmt::format("{} names {}, which is not in the table; {}", option,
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
        module.addOverride(
            familyOf(name, adapt(function, ImpliedFields(module.resolve(vertex))), options));
      } else {
        module.add(familyOf(name, adapt(function, {}), options));
      }
    }
    checkExceptions("runsOnByFamily", options.runsOnByFamily, families);
    checkExceptions("fidelityByFamily", options.fidelityByFamily, families);
  });
}

} // namespace vcost::poplar_compat

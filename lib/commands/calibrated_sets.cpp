#include "commands/calibrated_sets.hpp"

#include "calibration/calibrate/calibrate.hpp"
#include "commands/describe/example.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace vcost::commands {
namespace {

/// Enough of a family's vertices for each template argument to appear once.
std::vector<VertexType> someVerticesOf(const Registry& registry, const std::string& family) {
  std::vector<VertexType> chosen;
  std::set<std::string> seen;
  for (const std::string& name : registry.vertices(family)) {
    const VertexType vertex = registry.resolve(name);
    const std::size_t before = seen.size();
    for (const Argument& argument : vertex.arguments()) {
      seen.insert(argument.text());
    }
    if (chosen.empty() || seen.size() != before) {
      chosen.push_back(vertex);
    }
  }
  return chosen;
}

/// The examples, and the smallest query, which may run as another kernel.
std::vector<Fields> probingQueries(const VertexType& vertex) {
  std::vector<Fields> queries = exampleQueries(vertex);
  if (queries.empty()) {
    return queries;
  }
  Fields smallest = queries.front();
  for (Field& field : smallest) {
    const auto spec = std::ranges::find(*vertex.fields(), field.name(), &FieldSpec::name);
    if (spec->kind == FieldKind::Number) {
      field = Field(spec->name, spec->minimum);
    }
  }
  queries.push_back(std::move(smallest));
  return queries;
}

void addSetsOf(const VertexType& vertex, const Target& target, CalibratedSets& sets) {
  for (const Fields& fields : probingQueries(vertex)) {
    Explanation explanation;
    try {
      static_cast<void>(vertex.estimate(fields, target, &explanation));
    } catch (const Error& error) {
      // A machine need not run every example, but a key that it has must be sound.
      if (error.code() == ErrorCode::BadTarget && target.setting(error.field()) != nullptr) {
        throw;
      }
    }
    for (const Tunable& number : explanation.tunables) {
      sets.try_emplace(calibration::lastWordOf(calibration::setOf(number)), number.borrowedFrom);
    }
  }
}

} // namespace

CalibratedSets calibratedSets(const Registry& registry, const Target& target) {
  CalibratedSets sets;
  for (const std::string& family : registry.families()) {
    if (family.starts_with(target.kind() + "::")) {
      for (const VertexType& vertex : someVerticesOf(registry, family)) {
        addSetsOf(vertex, target, sets);
      }
    }
  }
  return sets;
}

std::string calibrationSummary(const CalibratedSets& sets, const Target& target) {
  std::map<std::string, std::size_t> setsByLender;
  for (const auto& [set, lender] : sets) {
    ++setsByLender[lender];
  }
  if (setsByLender.empty()) {
    return "";
  }
  if (const auto own = setsByLender.find(""); own != setsByLender.end()) {
    return fmt::format("fitted ({} of {} sets)", own->second, sets.size());
  }
  // A lender of the same architecture says most about the machine, even if others lend more sets.
  const auto builtins = Target::builtinNames();
  const auto weightOf = [&](const auto& lent) {
    return std::pair(std::ranges::count(builtins, lent.first) != 0 &&
                         Target::named(lent.first).architecture() == target.architecture(),
                     lent.second);
  };
  return fmt::format("rough (from {})",
                     std::ranges::max_element(setsByLender, {}, weightOf)->first);
}

} // namespace vcost::commands

#include "calibration/validation.hpp"

#include "core/text.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost::calibration {
namespace {

constexpr std::size_t kMostWarnedLines = 5;

/// Moves `measured` into its family.
void record(Validation& validation, Measurement& measured, const io::Answer& found) {
  FamilyAccuracy& family = validation.families[found.vertex.family().name];
  const std::string& module = found.vertex.module();
  if (std::find(family.modules.begin(), family.modules.end(), module) == family.modules.end()) {
    family.modules.push_back(module);
  }
  const double error =
      measured.seconds ? relativeError(found.result.seconds(measured.target), *measured.seconds)
                       : relativeError(static_cast<double>(found.result.cycles), measured.cycles);
  family.cases.push_back({std::move(measured), found.result, error});
}

void summariseFamilies(Validation& validation) {
  std::vector<double> all;
  for (auto& [name, family] : validation.families) {
    std::stable_sort(family.cases.begin(), family.cases.end(),
                     [](const ValidatedCase& a, const ValidatedCase& b) {
                       return std::abs(a.error) > std::abs(b.error);
                     });
    std::vector<double> errors;
    for (const ValidatedCase& each : family.cases) {
      errors.push_back(each.error);
      all.push_back(each.error);
    }
    family.errors = summarise(std::move(errors));
  }
  validation.overall = summarise(std::move(all));
}

} // namespace

std::size_t Validation::countBeyond(double tolerance) const {
  // An error of exactly the tolerance passes, however the two were rounded.
  const double limit = tolerance * (1 + 1e-12);
  std::size_t count = 0;
  for (const auto& [name, family] : families) {
    for (const ValidatedCase& each : family.cases) {
      count += std::abs(each.error) > limit ? 1U : 0U;
    }
  }
  return count;
}

Validation validate(const Registry& registry, std::vector<Measurement> measurements, bool strict) {
  Validation validation;
  std::size_t warned = 0;
  for (Measurement& measured : measurements) {
    try {
      const io::Answer found =
          io::answer(registry, {measured.vertex, &measured.target, measured.fields}, strict);
      if (!found.warnings.empty() && ++warned <= kMostWarnedLines) {
        validation.warnings.push_back(
            fmt::format("{}: {}", measured.place(), join(found.warnings, "; ")));
      }
      record(validation, measured, found);
    } catch (const Error& error) {
      validation.failures.push_back({measured, error});
    }
  }
  if (warned > kMostWarnedLines) {
    validation.warnings.push_back(
        fmt::format("{} of {} estimates have warnings", warned, measurements.size()));
  }
  summariseFamilies(validation);
  return validation;
}

} // namespace vcost::calibration

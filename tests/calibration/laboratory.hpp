#pragma once

#include "calibration/fit/fitter.hpp"
#include "calibration/fit/forms.hpp"
#include "support/testing.hpp"
#include "vcost/fit.hpp"

#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace vcost::testing {

/// Draws queries, and the cycles that a known formula gives them.
class Laboratory {
public:
  std::uint64_t upTo(std::uint64_t most) { return 1 + random_() % most; }
  /// Small sizes are as likely as large ones.
  std::uint64_t size(std::uint64_t bits) { return upTo(std::uint64_t{4} << upTo(bits - 2)); }

  /// Adds a measurement that is off by at most the fraction `noise`.
  void record(Fields fields, Count cycles, const Target& target = ipu2()) {
    const double error = noise * (static_cast<double>(upTo(2001)) - 1001) / 1000;
    rows.push_back(
        {vertex, std::move(fields), target, cycles.real() * (1 + error), rows.size() + 2});
  }

  [[nodiscard]] calibration::Fits fits() const {
    return calibration::fitMeasurements(rows, builtins());
  }
  [[nodiscard]] formula::Entry fitted() const { return fits().entries.at(0); }
  /// The formula of a new vertex, without the six further searches that judge it.
  [[nodiscard]] formula::Entry searched() const {
    calibration::Sample sample;
    for (const calibration::Measurement& row : rows) {
      sample.push_back(&row);
    }
    const calibration::Dataset data = calibration::tabulate(sample, std::nullopt, {});
    return {.vertex = vertex,
            .cycles = calibration::Forms(data).best(calibration::allRowsOf(data)).formula(),
            .fields = data.fields};
  }
  [[nodiscard]] Error failure() const {
    return errorOf([&] { static_cast<void>(fitted()); });
  }

  std::string vertex = "acme::K";
  double noise = 0;
  std::vector<calibration::Measurement> rows;

private:
  std::mt19937 random_;
};

[[nodiscard]] inline Registry withFitted(const formula::Entry& entry) {
  Registry registry = builtins();
  const TemporaryFolder folder;
  fit::loadEstimators(registry, folder.file("fitted.json", formula::entriesJson({entry})));
  return registry;
}

} // namespace vcost::testing

#include "calibration/fit/fitter.hpp"
#include "calibration/fit/least_squares.hpp"
#include "support/testing.hpp"
#include "vcost/fit.hpp"

#include <algorithm>
#include <random>

namespace vcost::testing {
namespace {

using Measurements = std::vector<calibration::Measurement>;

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

  [[nodiscard]] formula::Entry fitted() const {
    return calibration::fitMeasurements(rows, builtins()).entries.at(0);
  }
  [[nodiscard]] Error failure() const {
    return errorOf([&] { static_cast<void>(fitted()); });
  }

  std::string vertex = "acme::K";
  double noise = 0;
  Measurements rows;

private:
  std::mt19937 random_;
};

struct Kernel {
  std::string formula;
  void (*measure)(Laboratory&);
};

std::vector<Kernel> steppedKernels() {
  return {
      {"40 + 18*ceil(n/24)",
       [](Laboratory& lab) {
         const Count n = lab.size(12);
         lab.record({{"n", n}, {"idle", lab.upTo(50)}}, 40 + 18 * ceilDiv(n, 24));
       }},
      {"75 + 2*n + 31*ceil(n/37)",
       [](Laboratory& lab) {
         const Count n = lab.size(10);
         lab.record({{"n", n}}, 75 + 2 * n + 31 * ceilDiv(n, 37));
       }},
      {"90 + 14*m + 5*m*ceil(n/4)",
       [](Laboratory& lab) {
         const Count m = lab.size(7);
         const Count n = lab.size(8);
         lab.record({{"m", m}, {"n", n}}, 90 + 14 * m + 5 * m * ceilDiv(n, 4));
       }},
      {"120 + 12*ceil(m/6)*ceil(n/8)",
       [](Laboratory& lab) {
         const Count m = lab.size(8);
         const Count n = lab.size(8);
         lab.record({{"m", m}, {"n", n}}, 120 + 12 * ceilDiv(m, 6) * ceilDiv(n, 8));
       }},
      {"20 + 11*length(a) + 3*sum(a)",
       [](Laboratory& lab) {
         std::vector<std::uint64_t> a(lab.upTo(12));
         const std::uint64_t longest = lab.size(8);
         std::generate(a.begin(), a.end(), [&] { return lab.upTo(longest); });
         lab.record({{"a", a}}, 20 + 11 * a.size() + 3 * sum(a));
       }},
      {"50 + 7*ceil(n/(4*target.workerContexts))",
       [](Laboratory& lab) {
         const Count n = lab.size(12);
         const std::uint64_t workers = 2 + 2 * lab.upTo(3);
         lab.record({{"n", n}}, 50 + 7 * ceilDiv(n, 4 * workers),
                    ipu2().with({{"workerContexts", workers}}));
       }},
  };
}

Laboratory measuredAt(const Kernel& kernel, int rows, double noise) {
  Laboratory lab;
  lab.noise = noise;
  for (int row = 0; row != rows; ++row) {
    kernel.measure(lab);
  }
  return lab;
}

/// The terms of a sum, less their coefficients.
std::string termsOnly(std::string formula) {
  for (std::size_t at = 0; at < formula.size();
       at = std::min(formula.find("+ ", at), formula.size()) + 2) {
    formula.erase(at, formula.find_first_not_of("0123456789.*", at) - at);
  }
  return formula;
}

formula::Accuracy errorOfFit(const formula::Entry& entry) {
  REQUIRE(entry.error);
  return entry.error.value_or(formula::Accuracy());
}

Registry withFitted(const formula::Entry& entry) {
  Registry registry = builtins();
  const TemporaryFolder folder;
  fit::loadEstimators(registry, folder.file("fitted.json", formula::entriesJson({entry})));
  return registry;
}

} // namespace

TEST_CASE("a stepped formula is recovered exactly", "[calibration]") {
  for (const Kernel& kernel : steppedKernels()) {
    const formula::Entry entry = measuredAt(kernel, 60, 0).fitted();
    CHECK(entry.cycles.text() == kernel.formula);
    CHECK(errorOfFit(entry).median == 0);
  }
}

TEST_CASE("its terms are recovered through noise", "[calibration]") {
  for (const Kernel& kernel : steppedKernels()) {
    const formula::Entry entry = measuredAt(kernel, 100, 0.02).fitted();
    CAPTURE(kernel.formula, entry.cycles.text());
    CHECK(termsOnly(entry.cycles.text()) == termsOnly(kernel.formula));
    // Noise that is uniform up to 2% has a median of 1%.
    CHECK(errorOfFit(entry).median == Approx(0.01).margin(0.004));

    const Registry registry = withFitted(entry);
    for (const calibration::Measurement& truth : measuredAt(kernel, 30, 0).rows) {
      const Result result = registry.estimate(truth.vertex, truth.fields, truth.target);
      CHECK(static_cast<double>(result.cycles) == Approx(truth.cycles).epsilon(0.015).margin(1));
    }
  }
}

TEST_CASE("the order of the rows does not change a fit", "[calibration]") {
  Laboratory lab = measuredAt(steppedKernels()[1], 30, 0.05);
  const std::string forwards = formula::entriesJson({lab.fitted()});
  std::reverse(lab.rows.begin(), lab.rows.end());
  CHECK(formula::entriesJson({lab.fitted()}) == forwards);
}

TEST_CASE("noise alone earns no term, and a warning", "[calibration]") {
  Laboratory lab;
  lab.noise = 0.3;
  for (int n = 1; n <= 60; ++n) {
    lab.record({{"n", n}}, 1000);
  }
  const calibration::Fits fits = calibration::fitMeasurements(lab.rows, builtins());
  CHECK(fits.entries.at(0).cycles.inputs().empty());
  CHECK(fits.warnings.size() == 1);
}

TEST_CASE("a correction answers in a vertex's other fields too", "[calibration]") {
  Laboratory lab;
  lab.vertex = "poplin::ConvPartial1x1Out<half,half,true,true,16,4,false>";
  const std::uint64_t perGroup = GENERATE(0U, 200U);
  const auto builtin = [&](const Fields& fields) {
    return builtins().estimate(lab.vertex, fields, ipu2()).cycles;
  };
  for (int row = 0; row != 30; ++row) {
    const std::uint64_t groupsM1 = lab.upTo(4) - 1;
    std::vector<std::uint64_t> worklists(18);
    worklists[1] = lab.upTo(60);
    const Fields stored{{"numConvGroupsM1", groupsM1},
                        {"numInGroups", 1},
                        {"numOutGroupsM1", 0},
                        {"outChansPerGroup", 16},
                        {"worklists", worklists}};
    lab.record(stored, builtin(stored) + 37 + perGroup * groupsM1);
  }
  const formula::Entry entry = lab.fitted();
  const Fields plain{{"numConvGroups", 2},
                     {"numInGroups", 1},
                     {"numOutGroups", 1},
                     {"outChansPerGroup", 16},
                     {"outputPositions", 180}};
  Explanation explanation;
  const Result result = withFitted(entry).estimate(lab.vertex, plain, ipu2(), &explanation);
  if (perGroup == 0) {
    CHECK(entry.cycles.text() == "builtin + 37");
    CHECK(result.cycles == builtin(plain) + 37);
    CHECK(result.fidelity == Fidelity::Fitted);
  } else {
    CHECK(entry.cycles.text() == "builtin + 37 + 200*numConvGroupsM1");
    CHECK(static_cast<double>(result.cycles) == Approx(builtin(plain) + 237).epsilon(0.1));
    CHECK(result.fidelity == Fidelity::Rough);
    CHECK(explanation.warnings.at(0).find("numConvGroupsM1") != std::string::npos);
  }
}

TEST_CASE("a fit may have no terms to start from, and no factors to try", "[calibration]") {
  const calibration::Column wanted{1, -3, 2};
  CHECK(calibration::solve({}, wanted).value_or(calibration::Solution()).leftOutError == 2);
  // The first row alone takes its own square out of 1 + 9 + 4.
  CHECK(calibration::errorsAfterAdding({}, wanted, {{1, 1, 1}}, {{1, 0, 0}}) ==
        calibration::Columns{{13}});
  CHECK(calibration::errorsAfterAdding({}, wanted, {{1, 1, 1}}, {}) == calibration::Columns(1));
}

TEST_CASE("measurements that cannot be fitted say why", "[calibration]") {
  Laboratory lab;
  for (const int n : {1, 2, 3, 3, 3}) {
    lab.record({{"n", n}}, 10 + 2 * n);
  }
  CHECK(mentions(lab.failure(), "it has 3 with different fields, but needs at least 4"));
  lab.record({{"n", 9}}, 28);
  CHECK(lab.fitted().cycles.text() == "10 + 2*n");

  lab.record({}, 10);
  CHECK(mentions(lab.failure(), "line 8: field 'n' is missing"));
  lab.rows.back().fields = {{"n", {1, 2}}};
  CHECK(mentions(lab.failure(), "line 8: field 'n' has another shape"));
}

} // namespace vcost::testing

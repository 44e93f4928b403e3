#include "calibration/fit/least_squares.hpp"
#include "laboratory.hpp"
#include "support/shell.hpp"

#include <algorithm>

namespace vcost::testing {
namespace {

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

} // namespace

TEST_CASE("a stepped formula is recovered exactly", "[calibration]") {
  for (const Kernel& kernel : steppedKernels()) {
    CHECK(measuredAt(kernel, 60, 0).searched().cycles.text() == kernel.formula);
  }
}

TEST_CASE("a fit survives a row that outweighs all the others", "[calibration]") {
  Laboratory lab;
  lab.record({{"n", 8}}, 285);
  lab.record({{"n", 64}}, 4'000'000'000);
  lab.record({{"n", 512}}, 4'000'000'000);
  lab.record({{"n", 4096}}, 4'000'000'000);
  // No formula of so few terms comes near all four.
  CHECK(lab.fits().warnings.at(0).find("the fit is poor") != std::string::npos);
}

TEST_CASE("its terms are recovered through noise", "[calibration]") {
  for (const Kernel& kernel : steppedKernels()) {
    const formula::Entry entry = measuredAt(kernel, 100, 0.02).searched();
    CAPTURE(kernel.formula, entry.cycles.text());
    CHECK(termsOnly(entry.cycles.text()) == termsOnly(kernel.formula));

    const Registry registry = withFitted(entry);
    for (const calibration::Measurement& truth : measuredAt(kernel, 30, 0).rows) {
      const Result result = registry.estimate(truth.vertex, truth.fields, truth.target);
      CHECK(static_cast<double>(result.cycles) == Approx(truth.cycles).epsilon(0.015).margin(1));
    }
  }
}

TEST_CASE("a floor, or another maximum, is recovered from powers of two", "[calibration]") {
  const auto formulaOf = [](const auto& cycles) {
    Laboratory lab;
    for (std::uint64_t n = 1; n <= 256; n *= 4) {
      for (std::uint64_t m = 4; m <= 1024; m *= 4) {
        lab.record({{"n", n}, {"m", m}}, static_cast<std::uint64_t>(cycles(
                                             static_cast<double>(n), static_cast<double>(m))));
      }
    }
    return lab.searched().cycles.text();
  };
  using std::max;
  CHECK(formulaOf([](double n, double m) { return max(700.0, 3 * n * m); }) == "max(700, 3*n*m)");
  CHECK(formulaOf([](double n, double m) { return 200 + max(20 * m, 2 * n * m); }) ==
        "200 + max(20*m, 2*n*m)");
  CHECK(formulaOf([](double n, double m) { return 90 + max(11 * n, 3 * m); }) ==
        "90 + max(11*n, 3*m)");
  CHECK(formulaOf([](double n, double m) { return 50 + max(30 * (n + m), 2 * n * m); }) ==
        "50 + max(30*n + 30*m, 2*n*m)");
}

TEST_CASE("a floor holds between the measured sizes, with or without noise", "[calibration]") {
  Laboratory lab;
  lab.noise = GENERATE(0.0, 0.03);
  for (int kernel = 0; kernel != 10; ++kernel) {
    const std::uint64_t launch = lab.upTo(2) == 1 ? 0 : lab.upTo(300);
    const std::uint64_t floor = 200 + lab.upTo(3000);
    const std::uint64_t slope = lab.upTo(9);
    const auto truth = [&](std::uint64_t n) { return launch + std::max(floor, slope * n); };
    lab.rows.clear();
    for (std::uint64_t n = 1; n <= 65536; n *= 2) {
      lab.record({{"n", n}}, truth(n));
    }
    const formula::Entry entry = lab.searched();
    CAPTURE(launch, floor, slope, entry.cycles.text());
    const Registry registry = withFitted(entry);
    for (std::uint64_t n = 2; n < 65536; n *= 2) {
      for (const std::uint64_t between : {n + 1, n + n / 2}) {
        const Result result = registry.estimate(lab.vertex, {{"n", between}}, ipu2());
        CHECK(static_cast<double>(result.cycles) == Approx(truth(between)).epsilon(0.08));
      }
    }
  }
}

TEST_CASE("a curve that no formula follows earns no steps", "[calibration]") {
  Laboratory lab;
  for (std::uint64_t bits = 1; bits <= 14; ++bits) {
    lab.record({{"n", 1U << bits}}, 134 + (7 * bits << bits));
  }
  const std::string formula = lab.searched().cycles.text();
  CAPTURE(formula);
  CHECK_FALSE((contains(formula, "ceil") || contains(formula, "floor")));
}

TEST_CASE("a term that few of many rows show is found", "[calibration]") {
  Laboratory lab;
  for (std::uint64_t n = 1; n <= 1000; ++n) {
    lab.record({{"n", 7 * n}}, std::max<std::uint64_t>(50, 14 * n));
  }
  CHECK(lab.searched().cycles.text() == "max(50, 2*n)");
}

TEST_CASE("two fields that matter are found among many", "[calibration]") {
  Laboratory lab;
  for (int row = 0; row != 60; ++row) {
    const Count m = lab.size(9);
    const Count n = lab.size(9);
    Fields fields{{"m", m}, {"n", n}};
    for (int idle = 0; idle != 22; ++idle) {
      fields.emplace_back("idle" + std::to_string(idle), lab.size(9));
    }
    lab.record(fields, 120 + 12 * ceilDiv(m, 6) * ceilDiv(n, 8));
  }
  CHECK(lab.searched().cycles.text() == "120 + 12*ceil(m/6)*ceil(n/8)");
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
  const calibration::Fits fits = lab.fits();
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

TEST_CASE("a fit may have no terms to start from", "[calibration]") {
  const calibration::Column wanted{1, -3, 2};
  CHECK(calibration::solve({}, wanted).value_or(calibration::Solution()).leftOutError == 2);
  // The first row alone takes its own square out of 1 + 9 + 4.
  CHECK(calibration::Projection({}, wanted).errorAfterAdding({1, 1, 1}, {1, 0, 0}) == 13);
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

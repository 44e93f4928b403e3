// What a fit says besides its formula: its error, its progress and its doubts.

#include "calibration/validation.hpp"
#include "core/text.hpp"
#include "laboratory.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::testing {
namespace {

TEST_CASE("a fit reports the error that validation finds for its formula", "[calibration]") {
  Laboratory lab;
  lab.noise = 0.04;
  for (int row = 0; row != 40; ++row) {
    const Count n = 4 * lab.upTo(20); // So some are repeats.
    lab.record({{"n", n}}, 100 + 7 * n);
  }
  const calibration::Fits fits = lab.fits();
  const formula::Entry& entry = fits.entries.at(0);
  const formula::Accuracy reported = entry.error.value_or(formula::Accuracy());
  const calibration::ErrorStatistics found =
      calibration::validate(withFitted(entry), lab.rows, false).overall;
  CHECK(reported.rows == 40);
  CHECK(reported.median == Approx(found.median).margin(1e-5));
  CHECK(reported.worst == Approx(found.worst).margin(1e-5));
  // Noise that is uniform up to 4% has a median of 2%.
  CHECK(entry.heldOutError.value_or(formula::Accuracy()).median == Approx(0.02).margin(0.008));
  CHECK(fits.warnings.empty());
}

TEST_CASE("a fit tells of its progress from start to end", "[calibration]") {
  Laboratory lab;
  for (const char* vertex : {"acme::A", "acme::B"}) {
    lab.vertex = vertex;
    for (const unsigned n : {3U, 9U, 20U, 50U}) {
      lab.record({{"n", n}}, 10 + 2 * n);
    }
  }
  std::size_t calls = 0;
  std::size_t left = 1;
  static_cast<void>(
      calibration::fitMeasurements(lab.rows, builtins(), [&](std::size_t done, std::size_t total) {
        CHECK(done == calls++);
        left = total - done;
      }));
  CHECK(calls > 2);
  CHECK(left == 0);
}

TEST_CASE("a fit warns of steps that its sizes cannot rule out", "[calibration]") {
  Laboratory lab;
  const auto measure = [&](unsigned n) { lab.record({{"n", n}}, std::max(500U, 3 * n)); };
  for (unsigned n = 1; n <= 16384; n *= 2) {
    measure(n);
  }
  const calibration::Fits fits = lab.fits();
  CHECK(fits.entries.at(0).cycles.text() == "max(500, 3*n)");
  REQUIRE(fits.warnings.size() == 1);
  // On powers of two, 768*ceil(n/256) fits as well as 3*n. They differ most just past 256, where
  // the truth is 3 * 257.
  CHECK(contains(fits.warnings[0], "disagrees between the measured points: at n=257"));
  CHECK(contains(fits.warnings[0], "not 771"));

  measure(257);
  CHECK(lab.fits().warnings.empty());
}

TEST_CASE("a fit warns of fields that were never varied apart", "[calibration]") {
  Laboratory lab;
  for (const unsigned n : {3U, 9U, 20U, 50U, 77U, 90U}) {
    lab.record({{"n", n}, {"m", 2 * n}}, 300 + 2 * n);
  }
  CHECK(contains(join(lab.fits().warnings, "\n"), "always change together"));
}

TEST_CASE("the row's index is no input", "[calibration]") {
  const std::string name = GENERATE("index", "row_id", "k");
  const unsigned fixed = GENERATE(0U, 45U);
  Laboratory lab;
  for (unsigned row = 0; row != 6; ++row) {
    lab.record({{name, row}, {"n", 10 + 10 * row}}, fixed + 100 + 100 * row);
  }
  const calibration::Fits fits = lab.fits();
  CHECK(fits.entries.at(0).cycles.text() == (fixed == 0 ? "10*n" : "45 + 10*n"));
  REQUIRE(fits.warnings.size() == 1);
  CHECK(contains(fits.warnings[0], inQuotes(name) + " looks like the row's index"));
}

TEST_CASE("nor is the time in another unit", "[calibration]") {
  const std::string name = GENERATE("time_us", "latency", "t");
  Laboratory lab;
  unsigned n = 0;
  for (const unsigned cycles : {131U, 228U, 335U, 429U, 533U, 627U, 731U}) {
    lab.record({{"n", n += 10}, {name, std::round(cycles / 0.133) / 1e4}}, cycles);
  }
  const calibration::Fits fits = lab.fits();
  CHECK(fits.entries.at(0).cycles.text().ends_with(" + 10*n"));
  REQUIRE(fits.warnings.size() == 1);
  CHECK(contains(fits.warnings[0], inQuotes(name) + " looks like the time in another unit"));
}

TEST_CASE("a size that goes up by one stays an input", "[calibration]") {
  Laboratory alone;
  Laboratory beside;
  for (unsigned n = 1; n <= 12; ++n) {
    alone.record({{"n", n}}, 5 * n);
    const std::uint64_t m = beside.upTo(50);
    beside.record({{"n", n}, {"m", m}}, 40 + 5 * n + 2 * m);
  }
  CHECK(alone.fitted().cycles.text() == "5*n");
  CHECK(alone.fits().warnings.empty());
  CHECK(beside.fitted().cycles.text() == "40 + 5*n + 2*m");
}

} // namespace
} // namespace vcost::testing

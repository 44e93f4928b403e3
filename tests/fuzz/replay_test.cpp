#include "core/text.hpp"
#include "fuzz/fuzzers/fuzzer.hpp"
#include "support/testing.hpp"

namespace vcost::fuzz {
namespace {

TEST_CASE("Every seed of a fuzzer is good input", "[fuzz]") {
  for (const Fuzzer& fuzzer : allFuzzers()) {
    for (const std::string& seed : fuzzer.seeds()) {
      CAPTURE(fuzzer.name, printable(seed));
      CHECK_NOTHROW(fuzzer.read(seed));
    }
  }
}

TEST_CASE("A changed seed is read or refused", "[fuzz]") {
  Dice dice(Catch::rngSeed());
  for (const Fuzzer& fuzzer : allFuzzers()) {
    const Texts seeds = fuzzer.seeds();
    const Mutator mutate = fuzzer.mutator(seeds);
    for (int trial = 0; trial != 30; ++trial) {
      const std::string input = mutate(dice.pick(seeds), dice);
      CAPTURE(fuzzer.name, printable(input));
      CHECK_NOTHROW(fuzzer.run(input));
    }
  }
}

} // namespace
} // namespace vcost::fuzz

#include "fuzz/fuzzers/fuzzer.hpp"

#include "fuzz/fuzzers/harness.hpp"

namespace vcost::fuzz {

void Fuzzer::run(std::string_view input) const {
  attempt([&] { read(input); });
}

std::vector<Fuzzer> allFuzzers() {
  return {calibrationFuzzer(), configFuzzer(),   csvFuzzer(),     estimatorsFuzzer(),
          graphFuzzer(),       hloFuzzer(),      nameFuzzer(),    onnxFuzzer(),
          passesFuzzer(),      profilesFuzzer(), programFuzzer(), queryFuzzer(),
          runtimeFuzzer(),     targetFuzzer(),   traceFuzzer()};
}

} // namespace vcost::fuzz

#pragma once

#include <cstddef>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::fuzz {

using Texts = std::vector<std::string>;

class Dice {
public:
  explicit Dice(unsigned seed) : random_(seed) {}

  [[nodiscard]] std::size_t below(std::size_t bound) { return random_() % bound; }
  [[nodiscard]] bool oneIn(std::size_t chances) { return below(chances) == 0; }
  template <typename Choices> [[nodiscard]] const auto& pick(const Choices& choices) {
    return choices[below(choices.size())];
  }

private:
  std::minstd_rand random_;
};

/// Makes a small change that keeps the structure of an input; empty if it has none.
using Mutator = std::function<std::string(std::string_view input, Dice& dice)>;

/// Changes words, numbers and bracketed parts. Its dictionary is the words of `sources`.
[[nodiscard]] Mutator textMutator(const Texts& sources);

/// One reader, and what is done with what it reads.
struct Fuzzer {
  std::string_view name;
  /// Throws an Error for bad input. Anything else that it throws is a finding.
  void (*read)(std::string_view input) = nullptr;
  Texts (*seeds)() = nullptr;
  Mutator (*mutator)(const Texts& seeds) = textMutator;

  /// Throws only a finding.
  void run(std::string_view input) const;
};

[[nodiscard]] Fuzzer calibrationFuzzer();
[[nodiscard]] Fuzzer configFuzzer();
[[nodiscard]] Fuzzer csvFuzzer();
[[nodiscard]] Fuzzer estimatorsFuzzer();
[[nodiscard]] Fuzzer graphFuzzer();
[[nodiscard]] Fuzzer hloFuzzer();
[[nodiscard]] Fuzzer nameFuzzer();
[[nodiscard]] Fuzzer onnxFuzzer();
[[nodiscard]] Fuzzer passesFuzzer();
[[nodiscard]] Fuzzer profilesFuzzer();
[[nodiscard]] Fuzzer programFuzzer();
[[nodiscard]] Fuzzer queryFuzzer();
[[nodiscard]] Fuzzer runtimeFuzzer();
[[nodiscard]] Fuzzer targetFuzzer();
[[nodiscard]] Fuzzer traceFuzzer();

[[nodiscard]] std::vector<Fuzzer> allFuzzers();

} // namespace vcost::fuzz

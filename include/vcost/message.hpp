#pragma once

// Text that tells a user which option to give. The library states the option, and the interface
// that the user has spells it: `--dim N=1`, `dims={"N": 1}` or `.dims = {{"N", 1}}`.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace vcost {

/// An option, by its name in C++, such as "weightType". "settings" stands for keys of the target.
struct Hint {
  struct Entry {
    std::string key;
    std::variant<double, std::vector<std::uint64_t>> value;
  };

  std::string option;
  /// For an option that maps names to values: some that would be accepted.
  std::vector<Entry> entries{};
  /// For an option that takes a number.
  std::optional<std::uint64_t> count{};
};

/// Spells options that are to be given together.
using Speller = std::string (*)(std::span<const Hint> hints);

[[nodiscard]] std::string spellAsCpp(std::span<const Hint> hints);

/// `Message{"bind it with ", Hint{"dims", {{"N", 1.0}}}}`. Hints in a row are given together.
using Message = std::vector<std::variant<std::string, Hint>>;

[[nodiscard]] std::string spell(const Message& message, Speller speller);

} // namespace vcost

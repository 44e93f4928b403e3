#pragma once

#include "vcost/error.hpp"
#include "vcost/model.hpp"

#include <string_view>

namespace vcost::model {

/// What `CostOptions::element` asks for.
struct Precision {
  /// Of the floating-point tensors that are not quantised.
  std::optional<Element> tensors{};
  /// In which all products multiply, if that is narrower.
  std::optional<Element> products{};
};

/// Throws BadInput, and names the option, if one is absurd.
[[nodiscard]] Precision checkedPrecision(const CostOptions& options);

/// Throws BadInput if a count is zero, and Limit if it is too large. `name` is "batch", "prompt",
/// "generate", "devices" or "stages".
void checkCount(std::string_view name, std::uint64_t count);

inline constexpr Count kMostClients = 1U << 24U;

/// What a language model's request says of an Overflow.
[[nodiscard]] Error tooManyFlops();

/// Throws BadInput: the option, as its user spells it, and then the `problem`.
[[noreturn]] void refuseOption(const std::string& option, const std::string& problem);

} // namespace vcost::model

#include "vcost/error.hpp"

#include "vcost/count.hpp"
#include "vcost/list.hpp"

#include <fmt/core.h>

#include <array>

namespace vcost {

std::string_view spelling(ErrorCode code) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"bad-name", "unknown-vertex", "bad-arguments", "bad-field", "bad-target", "wrong-target",
       "overflow", "bad-json", "bad-input", "io", "duplicate-vertex", "bad-declaration",
       "estimator-failed", "placeholder", "limit", "does-not-fit"});
  static_assert(kNames.size() == static_cast<std::size_t>(ErrorCode::DoesNotFit) + 1);
  const auto index = static_cast<std::size_t>(code);
  return index < kNames.size() ? kNames.at(index) : "unknown";
}

Error::Error(ErrorCode code, const std::string& message, std::string_view field)
    : Error(code, Message{message}, field) {}

Error::Error(ErrorCode code, Message message, std::string_view field)
    : std::runtime_error(spell(message, spellAsCpp)), code_(code), field_(field),
      message_(std::move(message)) {}

Error Error::within(std::string_view context) const {
  Message longer{fmt::format("{}: ", context)};
  longer.insert(longer.end(), message_.begin(), message_.end());
  return {code_, std::move(longer), field_};
}

namespace detail {

void throwCountTooLarge() { throw Error(ErrorCode::Overflow, "a count does not fit in 64 bits"); }

void throwCountNegative() { throw Error(ErrorCode::Overflow, "a count went below zero"); }

void throwDivisionByZero() { throw Error(ErrorCode::Overflow, "a count was divided by zero"); }

void throwPastEnd(std::uint64_t index, std::size_t size) {
  throw Error(ErrorCode::BadField,
              fmt::format("element {} was read from a list of {} elements", index, size));
}

} // namespace detail
} // namespace vcost

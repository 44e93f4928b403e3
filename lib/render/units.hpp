#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace vcost::render {

/// Four significant digits and an SI prefix: "1.103 us", "250.6 TFLOP/s".
[[nodiscard]] std::string withPrefix(double amount, std::string_view unit);

/// Zero if the whole is.
[[nodiscard]] double shareOf(std::uint64_t part, std::uint64_t whole);

/// A fraction as "12.3%".
[[nodiscard]] std::string percent(double fraction);

} // namespace vcost::render

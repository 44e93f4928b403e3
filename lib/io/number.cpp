#include "io/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace vcost::io {
namespace {

template <typename Number> bool parseAll(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

/// The digits of `text` with its point and exponent applied; nothing if that leaves a fraction.
std::optional<std::string> wholeDigits(std::string_view text) {
  const std::size_t exponentAt = std::min(text.find_first_of("eE"), text.size());
  std::string_view exponentText = text.substr(std::min(exponentAt + 1, text.size()));
  if (exponentText.starts_with('+')) {
    exponentText.remove_prefix(1);
  }
  int exponent = 0;
  if (!exponentText.empty() && !parseAll(exponentText, exponent)) {
    return std::nullopt;
  }
  std::string digits(text.substr(0, exponentAt));
  std::int64_t shift = exponent;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (digits.find_first_not_of("-0") == std::string::npos) {
    return "0";
  }
  for (; shift < 0 && digits.ends_with('0'); ++shift) {
    digits.pop_back();
  }
  if (shift < 0 || shift > std::numeric_limits<std::uint64_t>::digits10) {
    return std::nullopt;
  }
  return digits.append(static_cast<std::size_t>(shift), '0');
}

std::optional<ValueView> parseInteger(std::string_view text) {
  if (std::uint64_t value = 0; parseAll(text, value)) {
    return value;
  }
  if (std::int64_t value = 0; parseAll(text, value)) {
    return value;
  }
  return std::nullopt;
}

} // namespace

std::optional<ValueView> parseNumber(std::string_view text) {
  if (const auto integer = parseInteger(text)) {
    return integer;
  }
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error == std::errc::invalid_argument || end != text.data() + text.size() ||
      !std::isfinite(real)) {
    return std::nullopt;
  }
  const std::optional<std::string> digits = wholeDigits(text);
  if (const auto integer = digits ? parseInteger(*digits) : std::nullopt) {
    return integer;
  }
  if (error == std::errc::result_out_of_range) {
    real = std::numeric_limits<double>::infinity(); // No field or key accepts it.
  }
  // Not ValueView(real): 1.00000000000000000001 is no count, though its nearest double is whole.
  return ValueView::ofReal(real);
}

} // namespace vcost::io

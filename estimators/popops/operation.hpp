#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vcost::popops {

/// How a reduction or an update combines two values.
enum class Operation : std::uint8_t {
  Add,
  Mul,
  Min,
  Max,
  LogicalAnd,
  LogicalOr,
  SquareAdd,
  LogAdd,
};

[[nodiscard]] constexpr std::string_view spelling(Operation operation) {
  constexpr std::array<std::string_view, 8> kNames{
      "popops::Operation::ADD",         "popops::Operation::MUL",
      "popops::Operation::MIN",         "popops::Operation::MAX",
      "popops::Operation::LOGICAL_AND", "popops::Operation::LOGICAL_OR",
      "popops::Operation::SQUARE_ADD",  "popops::Operation::LOG_ADD"};
  return kNames.at(static_cast<std::size_t>(operation));
}

} // namespace vcost::popops

#include "frontends/hlo/trips.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace vcost::model::hlo {
namespace {

std::optional<double> compared(std::string_view direction, double a, double b) {
  const bool allowsEqual = direction == "EQ" || direction == "LE" || direction == "GE";
  const char side = a < b ? 'L' : 'G';
  const bool holds = a == b ? allowsEqual : direction == "NE" || direction.starts_with(side);
  return holds ? 1 : 0;
}

std::optional<double> combined(std::string_view op, double a, double b) {
  const std::initializer_list<std::pair<std::string_view, double>> results{
      {"add", a + b},
      {"subtract", a - b},
      {"multiply", a * b},
      {"maximum", std::max(a, b)},
      {"minimum", std::min(a, b)},
      {"divide", b == 0 ? -1 : std::trunc(a / b)},
      {"remainder", b == 0 ? a : std::fmod(a, b)}};
  const auto* found = std::ranges::find_if(results, [&](const auto& at) { return at.first == op; });
  return found == results.end() ? std::nullopt : std::optional(found->second);
}

/// Runs only the scalar integers of computations.
class Interpreter {
public:
  explicit Interpreter(const Module& module) : module_(&module) {}

  Known run(const Computation& computation, std::span<const Known> arguments,
            std::size_t depth = 0) {
    return std::move(valuesOf(computation, arguments, depth)[computation.root]);
  }

  std::vector<Known> valuesOf(const Computation& computation, std::span<const Known> arguments,
                              std::size_t depth) {
    std::vector<Known> values(computation.instructions.size());
    for (std::size_t at = 0; at != values.size() && depth != kDeepestNesting && budget_ != 0;
         ++at) {
      --budget_;
      values[at] = valueOf(computation.instructions[at], values, arguments, depth);
    }
    return values;
  }

private:
  static bool holdsInteger(const HloShape& shape) {
    return shape.isTuple ? std::ranges::any_of(shape.members, holdsInteger)
                         : shape.elements() == 1 && !isFloating(shape.element);
  }

  Known valueOf(const Instruction& instruction, const std::vector<Known>& values,
                std::span<const Known> arguments, std::size_t depth) {
    const std::string_view op = instruction.opcode;
    if (!holdsInteger(instruction.shape)) {
      return {};
    }
    if (op == "constant") {
      return {literalOf(instruction)};
    }
    const auto among = [](std::span<const Known> all, std::uint64_t index) {
      return index < all.size() ? all[index] : Known();
    };
    if (op == "parameter") {
      const Shape number = numbersIn(instruction.literal);
      return number.empty() ? Known() : among(arguments, number.front());
    }
    if (op == "get-tuple-element" && !instruction.operands.empty()) {
      return among(values[instruction.operands[0]].members,
                   instruction.attributes.number("index", 0));
    }
    std::vector<Known> operands;
    std::vector<std::optional<double>> numbers;
    for (const std::size_t operand : instruction.operands) {
      numbers.push_back(operands.emplace_back(values[operand]).number);
    }
    if (op == "tuple") {
      return {.members = std::move(operands)};
    }
    if (op == "call" || op == "fusion") {
      const std::string_view called = instruction.attributes[op == "call" ? "to_apply" : "calls"];
      return run(module_->computation(called), operands, depth + 1);
    }
    return op == "opt-barrier" ? among(operands, 0) : Known{folded(instruction, numbers)};
  }

  const Module* module_;
  /// Once it is spent, nothing more is known.
  std::size_t budget_ = 4'000'000;
};

/// The state after `trips` iterations, for the numbers that rise by a constant step.
Known extrapolated(const Known& first, const Known& second, const Known& third, double trips) {
  Known later;
  if (first.number && second.number && third.number &&
      *third.number - *second.number == *second.number - *first.number) {
    later.number = *first.number + (trips * (*second.number - *first.number));
  }
  for (std::size_t at = 0;
       at != std::min({first.members.size(), second.members.size(), third.members.size()}); ++at) {
    later.members.push_back(
        extrapolated(first.members[at], second.members[at], third.members[at], trips));
  }
  return later;
}

} // namespace

std::optional<double> literalOf(const Instruction& constant) {
  const std::string_view text = constant.literal.substr(
      std::min(constant.literal.find_first_not_of("{ "), constant.literal.size()));
  if (constant.shape.isTuple || constant.shape.elements() != 1) {
    return std::nullopt;
  }
  if (text.starts_with("true") || text.starts_with("false")) {
    return text.starts_with("true") ? 1 : 0;
  }
  double number = 0;
  const bool isRead =
      std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return isRead ? std::optional(number) : std::nullopt;
}

std::optional<double> folded(const Instruction& instruction,
                             std::span<const std::optional<double>> operands) {
  const std::string_view op = instruction.opcode;
  if (operands.empty() || isFloating(instruction.shape.element) ||
      instruction.shape.elements() != 1 ||
      !std::ranges::all_of(operands, &std::optional<double>::has_value)) {
    return std::nullopt;
  }
  const double a = operands.front().value_or(0);
  const double b = operands.back().value_or(0);
  if (instruction.shape.element == Element::Bool && (op == "and" || op == "or" || op == "not")) {
    return op == "not" ? 1 - a : combined(op == "and" ? "minimum" : "maximum", a, b);
  }
  if (op == "copy" || op == "convert" || op == "reshape" || op == "bitcast" || op == "broadcast" ||
      op == "negate") {
    return std::trunc(op == "negate" ? -a : a);
  }
  if (operands.size() == 3) {
    const double middle = operands[1].value_or(0);
    const double selected = a != 0 ? middle : b;
    return op == "select" || op == "clamp"
               ? std::optional(op == "select" ? selected : std::min(std::max(middle, a), b))
               : std::nullopt;
  }
  return op == "compare" ? compared(instruction.attributes["direction"], a, b) : combined(op, a, b);
}

std::vector<Known> knownIn(const Module& module, const Computation& computation) {
  return Interpreter(module).valuesOf(computation, {}, 0);
}

std::optional<std::uint64_t> tripCountOf(const Module& module, const Instruction& loop,
                                         const Known& first) {
  const Shape stated = numbersIn(valueIn(loop.attributes["backend_config"], "known_trip_count"));
  if (!stated.empty()) {
    return stated.front();
  }
  Interpreter interpreter(module);
  const Computation& condition = module.computation(loop.attributes["condition"]);
  const Computation& body = module.computation(loop.attributes["body"]);
  const auto continues = [&](const Known& state) {
    return interpreter.run(condition, {&state, 1}).number;
  };
  const auto next = [&](const Known& state) { return interpreter.run(body, {&state, 1}); };

  // A counter with a constant step is bisected, and any other is followed step by step.
  const Known second = next(first);
  const Known third = next(second);
  const auto continuesAfter = [&](std::uint64_t trips) {
    return continues(extrapolated(first, second, third, static_cast<double>(trips)));
  };
  constexpr std::uint64_t kMostExact = std::uint64_t{1} << 53;
  if (continues(first) == 1 && continuesAfter(kMostExact) == 0) {
    std::uint64_t last = 0;
    std::uint64_t trips = kMostExact;
    while (last + 1 != trips) {
      const std::uint64_t middle = (last + trips) / 2;
      (continuesAfter(middle) == 1 ? last : trips) = middle;
    }
    return trips;
  }
  constexpr std::uint64_t kLongestWalk = 100'000;
  Known state = first;
  for (std::uint64_t trips = 0; trips != kLongestWalk; ++trips, state = next(state)) {
    if (const std::optional<double> answer = continues(state); answer != 1) {
      return answer ? std::optional(trips) : std::nullopt;
    }
  }
  return std::nullopt;
}

} // namespace vcost::model::hlo

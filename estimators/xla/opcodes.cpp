#include "xla/opcodes.hpp"

#include "xla/element_type.hpp"
#include "xla/op_table.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace vcost::xla {
namespace {

struct Opcode {
  std::string_view name;
  OpTraits traits;
  ElementType typicalType = ElementType::F32;
};

constexpr OpTraits kSimpleUnary{.operands = 1, .simple = true};
constexpr OpTraits kSimpleBinary{.operands = 2, .simple = true};
constexpr OpTraits kCostlyUnary{.operands = 1};
constexpr OpTraits kCostlyBinary{.operands = 2};

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"abs", kSimpleUnary},
    {"acos", kCostlyUnary},
    {"acosh", kCostlyUnary},
    {"add", kSimpleBinary},
    {"and", kSimpleBinary, ElementType::S32},
    {"asin", kCostlyUnary},
    {"asinh", kCostlyUnary},
    {"atan2", kCostlyBinary},
    {"atanh", kCostlyUnary},
    {"bitcast-convert", kSimpleUnary},
    {"cbrt", kCostlyUnary},
    {"ceil", kSimpleUnary},
    {"clamp", {3, true}},
    {"compare", {2, true, OpForm::Predicate}},
    {"complex", {2, true, OpForm::Compose}, ElementType::C64},
    {"convert", {1, true, OpForm::Convert}},
    {"copy", kSimpleUnary},
    {"cosh", kCostlyUnary},
    {"cosine", kCostlyUnary},
    {"count-leading-zeros", kSimpleUnary, ElementType::S32},
    {"divide", kCostlyBinary},
    {"erf", kCostlyUnary},
    {"exponential", kCostlyUnary},
    {"exponential-minus-one", kCostlyUnary},
    {"floor", kSimpleUnary},
    {"imag", {1, true, OpForm::Component}},
    {"is-finite", {1, true, OpForm::Predicate}},
    {"log", kCostlyUnary},
    {"log-plus-one", kCostlyUnary},
    {"logistic", kCostlyUnary},
    {"maximum", kSimpleBinary},
    {"minimum", kSimpleBinary},
    {"multiply", kSimpleBinary},
    {"negate", kSimpleUnary},
    {"not", kSimpleUnary, ElementType::S32},
    {"or", kSimpleBinary, ElementType::S32},
    {"popcnt", kCostlyUnary, ElementType::S32},
    {"power", kCostlyBinary},
    {"real", {1, true, OpForm::Component}},
    {"reduce-precision", kSimpleUnary},
    {"remainder", kCostlyBinary},
    {"round-nearest-afz", kCostlyUnary},
    {"round-nearest-even", kCostlyUnary},
    {"rsqrt", kCostlyUnary},
    {"select", {3, true, OpForm::Select}},
    {"shift-left", kSimpleBinary, ElementType::S32},
    {"shift-right-arithmetic", kSimpleBinary, ElementType::S32},
    {"shift-right-logical", kSimpleBinary, ElementType::S32},
    {"sign", kSimpleUnary},
    {"sine", kCostlyUnary},
    {"sinh", kCostlyUnary},
    {"sqrt", kCostlyUnary},
    {"subtract", kSimpleBinary},
    {"tan", kCostlyUnary},
    {"tanh", kCostlyUnary},
    {"xor", kSimpleBinary, ElementType::S32},
});

constexpr bool precedesByName(const Opcode& a, const Opcode& b) { return a.name < b.name; }
static_assert(std::is_sorted(kOpcodes.begin(), kOpcodes.end(), precedesByName));

std::optional<Argument> opcodeNamedBy(const Argument& typed, const Tables* loaded) {
  for (const Opcode& opcode : kOpcodes) {
    if (Argument known(opcode.name); known.isNamedBy(typed)) {
      return known;
    }
  }
  for (std::size_t i = 0; loaded != nullptr && i != loaded->ops.size(); ++i) {
    if (Argument known{std::string_view(loaded->ops[i].opcode)}; known.isNamedBy(typed)) {
      return known;
    }
  }
  return std::nullopt;
}

} // namespace

std::optional<OpTraits> traitsOf(std::string_view opcode) {
  const auto* found =
      std::lower_bound(kOpcodes.begin(), kOpcodes.end(), Opcode{opcode, {}}, precedesByName);
  return found != kOpcodes.end() && found->name == opcode ? std::optional(found->traits)
                                                          : std::nullopt;
}

Combinations listedOps(const Tables* loaded) {
  std::set<std::pair<std::string, ElementType>> pairs;
  const auto addRows = [&](const std::vector<OpRow>& rows) {
    for (const OpRow& row : rows) {
      if (const std::optional<ElementType> type = parseElementType(row.type)) {
        pairs.emplace(row.opcode, *type);
      }
    }
  };
  addRows(builtinOpRows());
  if (loaded != nullptr) {
    addRows(loaded->ops);
  }
  for (const Opcode& opcode : kOpcodes) {
    pairs.emplace(opcode.name, opcode.typicalType);
  }
  for (const ElementType type : elementTypes()) {
    pairs.emplace("convert", type);
  }
  // The first is the family's example, so it should be one that was measured.
  std::vector<Arguments> lists{{"tanh", ElementType::F32}};
  pairs.erase({"tanh", ElementType::F32});
  for (const auto& [opcode, type] : pairs) {
    lists.push_back({std::string_view(opcode), type});
  }
  return Combinations(std::move(lists));
}

std::optional<Arguments> acceptOp(const Arguments& typed, const Tables* loaded) {
  if (typed.size() != 2) {
    return std::nullopt;
  }
  const std::optional<Argument> opcode = opcodeNamedBy(typed[0], loaded);
  const std::optional<ElementType> type = elementTypeNamedBy(typed[1]);
  if (!opcode || !type) {
    return std::nullopt;
  }
  return Arguments{*opcode, *type};
}

} // namespace vcost::xla

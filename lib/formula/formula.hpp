#pragma once

#include "formula/scope.hpp"
#include "vcost/target.hpp"
#include "vcost/vertex.hpp"

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost::simd {
template <typename Real> class Vertices;
} // namespace vcost::simd

namespace vcost::formula {

/// How a field becomes one number.
enum class Reading : std::uint8_t { Itself, Length, Sum, Max };

/// Nothing if `value` is absent, or of a shape that cannot be read that way.
[[nodiscard]] std::optional<double> read(const ValueView& value, Reading reading);

/// As a formula spells it: "n", "sum(rows)" or "'batch size'".
[[nodiscard]] std::string spell(std::string_view field, Reading reading);

/// Arithmetic on a vertex's fields, its target and the estimator that it overrides, such as
/// "40 + 18*ceil(n/24)". docs/formats.md has the syntax.
class Formula {
public:
  /// A formula's name for the cycles of the estimator that it overrides.
  static constexpr std::string_view kBuiltin = "builtin";

  struct Input {
    std::string field;
    Reading reading;
    bool hasDefault = false; ///< The formula says what to use without it.
  };

  /// Throws BadInput, with the column.
  explicit Formula(std::string_view text, const Scope& scope = {});

  // A program builds a formula from these parts instead. Its text follows, and parses to the same.
  [[nodiscard]] static Formula number(double value);
  [[nodiscard]] static Formula field(std::string_view name, Reading reading = Reading::Itself);
  /// `key` is such as "workerContexts".
  [[nodiscard]] static Formula targetNumber(std::string_view key);
  [[nodiscard]] static Formula builtin();
  [[nodiscard]] static Formula ceil(const Formula& operand);
  [[nodiscard]] static Formula floor(const Formula& operand);
  [[nodiscard]] static Formula max(const Formula& left, const Formula& right);
  [[nodiscard]] Formula operator+(const Formula& right) const;
  [[nodiscard]] Formula operator-(const Formula& right) const;
  [[nodiscard]] Formula operator*(const Formula& right) const;
  [[nodiscard]] Formula operator/(const Formula& right) const;

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }
  /// The keys of the target that it reads. Only a registry knows whether a kind has them.
  [[nodiscard]] std::vector<std::string> targetKeys() const;
  [[nodiscard]] bool usesBuiltin() const { return usesBuiltin_; }
  [[nodiscard]] bool usesTunables() const { return usesTunables_; }

  /// Nothing if one of its inputs cannot be read. It allocates only to throw. A formula that uses
  /// tunables needs `tuned`.
  [[nodiscard]] std::optional<double> evaluate(const Vertex& vertex, const Target& target,
                                               double builtin, TunedNumbers* tuned = nullptr) const;
  /// The same for a vertex in each lane. It is defined in "formula/evaluation.hpp".
  template <typename Real>
  [[nodiscard]] std::optional<Real> evaluate(simd::Vertices<Real>& vertices, const Target& target,
                                             double builtin, TunedNumbers* tuned) const;

private:
  class Parser;

  static constexpr std::size_t kDeepestNesting = 16;
  /// Each level of nesting can leave three operands waiting: of a call, a sum and a product.
  static constexpr std::size_t kStackSize = 3 * (kDeepestNesting + 1);

  enum class Operation : std::uint8_t {
    Number,
    Field,
    Builtin,
    TargetKey,
    Tunable,
    /// If the value is given, these push it and jump over the steps of its default.
    FieldIfGiven,
    ItemIfGiven,
    TargetKeyIfGiven,
    Skip,
    SkipIfZero,
    Negate,
    Ceil,
    Floor,
    Sqrt,
    Log2,
    Pow,
    Less,
    Greater,
    Equal,
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
  };

  /// The precedence of its outermost operator, which decides where its text needs brackets.
  enum class Precedence : std::uint8_t { Sum, Product, Operand };

  /// One instruction of a stack machine.
  struct Step {
    Operation operation;
    Reading reading = Reading::Itself;
    double number = 0;
    /// Shared, so that `key` stays valid in a copy.
    std::shared_ptr<const std::string> name{};
    FieldKey key = "";
    /// Of an item in its list, or of a tunable in its set.
    std::uint32_t position = 0;
    std::uint32_t set = 0;
    std::uint32_t skipped = 0;
  };

  Formula(std::string text, Precedence precedence)
      : text_(std::move(text)), precedence_(precedence) {}

  void addField(std::string name, Reading reading);
  void addTargetKey(std::string_view key, Reading reading);
  void addNamed(Operation operation, std::string name, Reading reading);
  /// Adds the steps of `operands`, and then `operation`.
  [[nodiscard]] Formula applying(Operation operation,
                                 std::initializer_list<const Formula*> operands) &&;
  [[nodiscard]] std::string textAsOperand(Precedence least) const;

  [[nodiscard]] static double readTarget(const Step& step, const Target& target);
  [[nodiscard]] static std::optional<double> readIfGiven(const Step& step, const Vertex& vertex,
                                                         const Target& target);
  template <typename Real>
  [[nodiscard]] static Real transform(Operation operation, const Real& operand);
  template <typename Real>
  [[nodiscard]] static Real combine(Operation operation, const Real& left, const Real& right);
  [[noreturn, gnu::cold, gnu::noinline]] void rejectDivision() const;

  std::string text_;
  std::vector<Step> steps_;
  std::vector<Input> inputs_;
  bool usesBuiltin_ = false;
  bool usesTunables_ = false;
  Precedence precedence_ = Precedence::Sum;
  /// No more values than this wait on the stack at once.
  std::size_t stackSize_ = 1;
};

} // namespace vcost::formula

#pragma once

// The expressions of a family file. They are a subset of Python, to match transformers' source.

#include "io/json.hpp"

#include <functional>
#include <vector>

namespace vcost::model::transformer {

/// None, a number, a text, a list, or an object of a config. True is 1.
struct Datum {
  enum class Kind : std::uint8_t { None, Number, Text, Container };

  [[nodiscard]] static Datum of(io::Json json);

  [[nodiscard]] bool isTrue() const;
  /// Throws BadInput, and names the key that the value follows from.
  [[noreturn]] void reject(std::string_view expected) const;

  Kind kind = Kind::None;
  double number = 0;
  std::string_view text{};
  std::optional<io::Json> json{}; ///< If it is a value of a document, unchanged.
  std::string_view key{};
  std::vector<Datum> items{}; ///< Of a list that an expression writes out.
};

class Expression {
public:
  using Lookup = std::function<Datum(std::string_view name)>;

  /// It refers to the text. Throws BadInput.
  explicit Expression(std::string_view text);

  [[nodiscard]] Datum evaluate(const Lookup& lookup) const { return at(terms_.size() - 1, lookup); }

private:
  class Parser;
  struct Term {
    std::string_view op; ///< Or else "name", "literal", "list" or "chain".
    std::vector<std::size_t> operands{};
    Datum value{};
  };

  [[nodiscard]] Datum at(std::size_t term, const Lookup& lookup) const;
  /// A first operand, and then for each comparison a term that holds its right one.
  [[nodiscard]] Datum chain(const Term& term, const Lookup& lookup) const;

  std::vector<Term> terms_;
};

} // namespace vcost::model::transformer

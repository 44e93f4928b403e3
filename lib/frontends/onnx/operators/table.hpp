#pragma once

// Each family of operators adds its rows to one table.

#include "frontends/onnx/operators.hpp"
#include "frontends/onnx/operators/expansion.hpp"

#include <map>

namespace vcost::model::operators {

/// Gives the node's outputs, or throws shapes::Undetermined.
using Expand = std::function<TensorIds(const Expansion&)>;

class Table {
public:
  using Records = std::map<std::string_view, Record>;

  /// `names` are separated by spaces, and must outlive the table.
  void add(std::string_view names, std::size_t inputs, shapes::Rule* infer, Operator rules = {});
  void add(std::string_view names, std::size_t inputs, shapes::Rule* infer, Expand expand,
           Operator others = {});
  void add(std::string_view names, std::size_t inputs, shapes::Rule* infer, Lowering lower,
           Operator others = {});

  /// Gives these operators a gradient that costs one pass, for their first input.
  void differentiateInOnePass(std::string_view names);

  [[nodiscard]] const Records& records() const { return records_; }

private:
  Records records_;
};

void addAttention(Table& table);
void addEinsum(Table& table);
void addElementwise(Table& table);
void addExperts(Table& table);
void addFunctions(Table& table);
void addGenerators(Table& table);
void addMovements(Table& table);
void addNormalisations(Table& table);
void addProducts(Table& table);
void addQuantised(Table& table);
void addRecurrent(Table& table);
void addReductions(Table& table);
void addSampling(Table& table);

// Decompositions that several families share.

/// A function of one tensor, named as its operator is but in any letter case.
[[nodiscard]] TensorId applied(const Expansion& e, std::string_view function, TensorId x);
[[nodiscard]] Work functionWork(std::string_view function, Element type, Count elements);
/// With the function that the attribute "activation" names, if any.
[[nodiscard]] TensorId activated(const Expansion& e, TensorId x);

/// The node's product of `x` and its second operand, without its bias.
[[nodiscard]] TensorId multiplied(const Expansion& e, TensorId x);
[[nodiscard]] TensorId convolved(const Expansion& e, TensorId x);
/// The type of integers that are packed into bytes.
[[nodiscard]] Element packedType(std::int64_t bits);

/// The node's own operation, on `x` in place of its first input.
[[nodiscard]] TensorId softmaxOf(const Expansion& e, TensorId x);
[[nodiscard]] TensorId pooled(const Expansion& e, std::string_view function, TensorId x);
[[nodiscard]] TensorId reduced(const Expansion& e, std::string_view function, TensorId x);

/// To bytes, with a scale that is found from the extremes.
[[nodiscard]] Work quantisingDynamically(Element real, Count elements);

} // namespace vcost::model::operators

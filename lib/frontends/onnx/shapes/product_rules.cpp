// Products of matrices.

#include "core/text.hpp"
#include "frontends/onnx/shapes/operands.hpp"

#include <algorithm>
#include <map>

namespace vcost::model::shapes {
namespace {

void multiplyBy(const Operands& op, std::size_t input) {
  const Dims a = op.shape(0, 1);
  const Dims b = op.shape(input, 1);
  const auto batchOf = [](const Dims& x) { return between(x, 0, x.size() < 2 ? 0 : x.size() - 2); };
  requireAgreement(a.back() == b[batchOf(b).size()], "the inner extents of the matrices", a, b);
  Dims shape = broadcast(batchOf(a), batchOf(b));
  if (a.size() > 1) {
    shape.push_back(a[a.size() - 2]);
  }
  if (b.size() > 1) {
    shape.push_back(b.back());
  }
  op.setShape(shape);
}

void matMul(const Operands& op) { multiplyBy(op, 1); }

void matMulInteger(const Operands& op) {
  op.setType(Int32);
  multiplyBy(op, 1);
}

void matMulQuantized(const Operands& op) {
  op.copyType(7);
  multiplyBy(op, 3);
}

void matMulPacked(const Operands& op) {
  Dims shape = op.shape(0, 1);
  requireAgreement(shape.back() == op.positive("K"), "the input and 'K'", shape,
                   {op.positive("K")});
  shape.back() = op.positive("N");
  op.setShape(shape);
}

void gemm(const Operands& op) {
  const auto matrix = [&](std::size_t input, std::string_view transposed) {
    const Dims x = op.shape(input);
    require(x.size() == 2, "each factor must have two axes");
    return op.flag(transposed) ? Dims{x[1], x[0]} : x;
  };
  const Dims a = matrix(0, "transA");
  const Dims b = matrix(1, "transB");
  requireAgreement(a[1] == b[0], "the inner extents of the matrices", a, b);
  const Dims shape{a[0], b[1]};
  op.setShape(shape);
  if (op.has(2)) {
    requireAgreement(broadcast(shape, op.shape(2)) == shape, "the product and the bias", shape,
                     op.shape(2));
  }
}

/// The extents that the subscripts of an Einsum stand for. An ellipsis is written ".".
class Subscripts {
public:
  void bind(std::string_view term, const Dims& shape) {
    const auto ellipses = static_cast<std::size_t>(std::count(term.begin(), term.end(), '.'));
    require(ellipses == 0 ? term.size() == shape.size()
                          : ellipses == 1 && term.size() <= shape.size() + 1,
            "a term of the equation does not have the rank of its input");
    std::size_t axis = 0;
    for (const char label : term) {
      const std::size_t end = axis + (label == '.' ? shape.size() + 1 - term.size() : 1);
      extents_[label] = broadcast(extents_[label], between(shape, axis, end));
      ++uses_[label];
      axis = end;
    }
  }

  /// The result of an equation that names none: what is used once, in alphabetical order.
  [[nodiscard]] std::string implied() const {
    std::string term = ".";
    for (const auto& [label, uses] : uses_) {
      if (uses == 1 && label != '.') {
        term += label;
      }
    }
    return term;
  }

  [[nodiscard]] Dims shapeOf(std::string_view term) const {
    Dims shape;
    for (const char label : term) {
      require(extents_.contains(label),
              "the result of the equation has a letter that no input has");
      require(term.find(label) == term.rfind(label), "the result of the equation repeats a letter");
      shape = joined(shape, extents_.at(label));
    }
    return shape;
  }

private:
  std::map<char, Dims> extents_{{'.', {}}};
  std::map<char, std::size_t> uses_;
};

void einsum(const Operands& op) {
  std::string equation = op.node().text("equation", "");
  std::erase(equation, ' ');
  equation.erase(std::unique(equation.begin(), equation.end(),
                             [](char a, char b) { return a == '.' && b == '.'; }),
                 equation.end());
  const std::size_t arrow = equation.find("->");
  const auto terms = vcost::split(std::string_view(equation).substr(0, arrow), ',');
  require(terms.size() == op.node().inputs.size(), "the equation must have a term for each input");
  Subscripts subscripts;
  for (std::size_t input = 0; input < terms.size(); ++input) {
    subscripts.bind(terms[input], op.shape(input));
  }
  op.setShape(subscripts.shapeOf(arrow == std::string::npos ? subscripts.implied()
                                                            : equation.substr(arrow + 2)));
}

} // namespace

std::vector<Rule> productRules() {
  return {
      {"MatMul com.microsoft.DynamicQuantizeMatMul", 2, matMul},
      {"MatMulInteger", 2, matMulInteger},
      {"QLinearMatMul", 8, matMulQuantized},
      {"com.microsoft.MatMulNBits", 2, matMulPacked},
      {"Gemm com.microsoft.FusedGemm", 2, gemm},
      {"Einsum", 1, einsum},
  };
}

} // namespace vcost::model::shapes

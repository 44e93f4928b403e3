// Einsum, as grouped matrix products from left to right, which is the order that runtimes take.

#include "frontends/onnx/operators/table.hpp"
#include "frontends/onnx/shapes/equation.hpp"

#include <algorithm>

namespace vcost::model::operators {
namespace {

using shapes::Subscript;
using Subscripts = std::vector<Subscript>;

template <typename Test> Subscripts only(Subscripts all, Test test) {
  std::erase_if(all, std::not_fn(test));
  return all;
}

Subscripts operator+(Subscripts first, const Subscripts& then) {
  first.insert(first.end(), then.begin(), then.end());
  return first;
}

/// A tensor with an axis for each subscript. One along which it is broadcast is left out.
struct Term {
  TensorId id;
  Subscripts subscripts;

  [[nodiscard]] bool has(Subscript subscript) const {
    return std::ranges::count(subscripts, subscript) != 0;
  }
  [[nodiscard]] Axes axesOf(const Subscripts& some) const {
    Axes axes;
    for (const Subscript subscript : some) {
      axes.push_back(std::ranges::find(subscripts, subscript) - subscripts.begin());
    }
    return axes;
  }
};

class Contraction {
public:
  explicit Contraction(const Expansion& e) : e_(&e), equation_(shapes::equationOf(e)) {
    for (std::size_t input = 0; input != equation_.terms.size(); ++input) {
      Term& term = terms_.emplace_back(Term{e.id(input), {}});
      for (std::size_t axis = 0; const std::uint64_t extent : e.input(input).extents()) {
        if (const Subscript own = equation_.terms[input][axis++]; extent != 1 && !term.has(own)) {
          term.subscripts.push_back(own);
          lastUse_[own] = input;
        }
      }
      const Shape shape = shapeOf(term.subscripts);
      const bool isDiagonal = volumeOf(shape) != e.input(input).elements();
      term.id = isDiagonal ? e.b.apply("derived", {term.id}, {{"shape", listOf(shape)}})
                           : e.reshaped(term.id, shape);
    }
    for (const Subscript subscript : equation_.result) {
      lastUse_[subscript] = terms_.size();
    }
  }

  [[nodiscard]] TensorId result() const {
    Term all = summedAlone(0, {});
    for (std::size_t input = 1; input != terms_.size(); ++input) {
      all = product(all, summedAlone(input, all), input);
    }
    const Axes order = all.axesOf(only(equation_.result, [&](Subscript s) { return all.has(s); }));
    // What computes the result writes it in any order.
    return all.id == terms_.front().id ? e_->transposed(all.id, order)
                                       : e_->viewedIn(all.id, order);
  }

private:
  [[nodiscard]] Shape shapeOf(const Subscripts& subscripts) const {
    Shape shape;
    for (const Subscript subscript : subscripts) {
      shape.push_back(Count(equation_.extents.at(subscript)).value());
    }
    return shape;
  }

  /// Sums a term over what neither `before` nor anything after it has.
  [[nodiscard]] Term summedAlone(std::size_t input, const Term& before) const {
    const Term& term = terms_[input];
    const auto isSummed = [&](Subscript s) { return lastUse_.at(s) == input && !before.has(s); };
    const Subscripts kept = only(term.subscripts, std::not_fn(isSummed));
    if (kept == term.subscripts) {
      return term;
    }
    const TensorId sums =
        e_->b.reduce("sum", term.id, term.axesOf(only(term.subscripts, isSummed)));
    return {e_->reshaped(sums, shapeOf(kept)), kept};
  }

  [[nodiscard]] TensorId matrices(const Term& term, const Subscripts& groups,
                                  const Subscripts& rows, const Subscripts& columns) const {
    Shape shape = shapeOf(groups);
    shape.insert(shape.end(),
                 {volumeOf(shapeOf(rows)).value(), volumeOf(shapeOf(columns)).value()});
    return e_->reshaped(e_->viewedIn(term.id, term.axesOf(groups + rows + columns)), shape);
  }

  [[nodiscard]] Term product(const Term& left, const Term& right, std::size_t input) const {
    const auto isSummed = [&](Subscript s) { return lastUse_.at(s) == input; };
    const Subscripts k = only(left.subscripts, isSummed);
    const Subscripts groups =
        only(left.subscripts, [&](Subscript s) { return right.has(s) && !isSummed(s); });
    const Subscripts m = only(left.subscripts, [&](Subscript s) { return !right.has(s); });
    const Subscripts n = only(right.subscripts, [&](Subscript s) { return !left.has(s); });
    const TensorIds factors{matrices(left, groups, m, k), matrices(right, groups, k, n)};
    const bool onlyScales = k.empty() && (m.empty() || n.empty());
    const TensorId result = e_->b.apply(onlyScales ? "multiply" : "matmul", factors);
    return {e_->reshaped(result, shapeOf(groups + m + n)), groups + m + n};
  }

  const Expansion* e_;
  shapes::Equation equation_;
  std::vector<Term> terms_;
  /// The last term that has each subscript; one more for those of the result.
  std::map<Subscript, std::size_t> lastUse_;
};

TensorIds einsum(const Expansion& e) {
  const bool sumsNothing = std::ranges::any_of(
      e.node().inputs, [&](std::optional<TensorId> id) { return id && e.b[*id].elements() == 0; });
  return {sumsNothing ? e.written() : Contraction(e).result()};
}

} // namespace

void addEinsum(Table& table) { table.add("Einsum", 1, shapes::einsum, einsum); }

} // namespace vcost::model::operators

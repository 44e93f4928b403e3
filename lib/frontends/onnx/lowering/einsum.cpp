// Einsum, as grouped matrix products from left to right, which is the order that runtimes take.

#include "frontends/onnx/lowering/standard.hpp"
#include "frontends/onnx/shapes/equation.hpp"

#include <algorithm>
#include <set>

namespace vcost::model::lowering {
namespace {

/// The subscripts of an operand. One along which it is broadcast is left out.
using Axes = std::set<shapes::Subscript>;

class Contraction {
public:
  explicit Contraction(const Site& site)
      : equation_(shapes::equationOf(inputsAt(site))), type_(site.typeOf(site.input())) {
    for (std::size_t input = 0; input != equation_.terms.size(); ++input) {
      Axes& axes = operands_.emplace_back();
      for (std::size_t axis = 0; const std::uint64_t extent : extentsOf(site.input(input))) {
        if (const shapes::Subscript subscript = equation_.terms[input][axis++]; extent != 1) {
          axes.insert(subscript);
          lastUse_[subscript] = input;
        }
      }
    }
    for (const shapes::Subscript subscript : equation_.result) {
      lastUse_[subscript] = operands_.size();
    }
  }

  /// None if the result only reorders one operand.
  [[nodiscard]] Work work() && {
    Axes partial = summedAlone(0, {});
    for (std::size_t input = 1; input != operands_.size(); ++input) {
      partial = multiplied(partial, summedAlone(input, partial), input);
    }
    return std::move(steps_);
  }

private:
  template <typename Test> [[nodiscard]] Count volumeOf(const Axes& axes, Test counts) const {
    Count volume = 1;
    for (const shapes::Subscript subscript : axes) {
      volume *= counts(subscript) ? equation_.extents.at(subscript) : 1;
    }
    return volume;
  }

  /// Sums an operand over what neither `before` nor anything after it has.
  Axes summedAlone(std::size_t input, const Axes& before) {
    Axes axes = operands_[input];
    const auto isSummed = [&](shapes::Subscript s) {
      return lastUse_.at(s) == input && !before.contains(s);
    };
    if (const Count length = volumeOf(axes, isSummed); length != 1) {
      steps_.emplace_back(work::Reduce{work::Reduce::Kind::Sum, type_,
                                       volumeOf(axes, std::not_fn(isSummed)), length});
    }
    std::erase_if(axes, isSummed);
    return axes;
  }

  Axes multiplied(Axes left, const Axes& right, std::size_t input) {
    const auto isSummed = [&](shapes::Subscript s) { return lastUse_.at(s) == input; };
    const Count k = volumeOf(left, isSummed);
    const Count groups =
        volumeOf(left, [&](shapes::Subscript s) { return right.contains(s) && !isSummed(s); });
    const Count m = volumeOf(left, [&](shapes::Subscript s) { return !right.contains(s); });
    const Count n = volumeOf(right, [&](shapes::Subscript s) { return !left.contains(s); });
    if (k == 1 && min(m, n) == 1) {
      steps_.emplace_back(work::Map{work::Op::Multiply, type_, groups * m * n, groups, true});
    } else {
      steps_.emplace_back(matmulProduct(type_, groups, m, k, n));
    }
    left.insert(right.begin(), right.end());
    std::erase_if(left, isSummed);
    return left;
  }

  shapes::Equation equation_;
  Type type_;
  std::vector<Axes> operands_;
  /// The last operand that has each subscript; one more for those of the result.
  std::map<shapes::Subscript, std::size_t> lastUse_;
  Work steps_;
};

Work lowerEinsum(const Site& site) {
  const bool sumsNothing = std::ranges::any_of(site.node->inputs, [&](std::optional<TensorId> id) {
    return id && site.network->tensors[*id].elements() == 0;
  });
  const Work steps = sumsNothing ? Work() : Contraction(site).work();
  return steps.empty()
             ? Work{work::Move{site.bytesOf(site.output()), graph::CopyPattern::Transpose}}
             : steps;
}

} // namespace

void addEinsum(Lowerings& table) { table["Einsum"] = lowerEinsum; }

} // namespace vcost::model::lowering

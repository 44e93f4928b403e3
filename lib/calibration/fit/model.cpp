#include "calibration/fit/model.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace vcost::calibration {
namespace {

using formula::Formula;

/// Few kernels are quadratic in one extent, yet a square would fit any curvature by chance.
constexpr double kSquarePenalty = 3;

struct Addend {
  double coefficient;
  std::vector<Formula> factors;
};

Formula productOf(double coefficient, const std::vector<Formula>& factors) {
  const bool isImplied = coefficient == 1 && !factors.empty();
  Formula product = isImplied ? factors.front() : Formula::number(coefficient);
  for (std::size_t i = isImplied ? 1 : 0; i != factors.size(); ++i) {
    product = product * factors[i];
  }
  return product;
}

Formula sumOf(const std::vector<Addend>& addends) {
  if (addends.empty()) {
    return Formula::number(0);
  }
  Formula sum = productOf(addends.front().coefficient, addends.front().factors);
  for (std::size_t i = 1; i != addends.size(); ++i) {
    const Formula product = productOf(std::abs(addends[i].coefficient), addends[i].factors);
    sum = addends[i].coefficient < 0 ? sum - product : sum + product;
  }
  return sum;
}

} // namespace

double Problem::penaltyOf(const Product& product) const {
  double penalty = 0;
  for (std::size_t i = 0; i != product.size(); ++i) {
    const Factor& factor = factors[product[i]];
    const bool repeats = i != 0 && factors[product[i - 1]].quantity == factor.quantity;
    penalty += factor.penalty + (repeats ? kSquarePenalty : 0);
  }
  return penalty;
}

bool hasSide(const Terms& terms, Side side) {
  return std::ranges::any_of(terms, [&](const Term& term) { return term.side == side; });
}

Model::Sums Model::sumsAt(const Point& point) const {
  Sums sums{.outside = problem->baselineAt(point)};
  for (std::size_t t = 0; t != terms.size(); ++t) {
    double value = coefficients[t];
    for (const std::size_t factor : terms[t].product) {
      value *= problem->factors[factor].at(point);
    }
    double& inside = terms[t].side == Side::First ? sums.first : sums.second;
    (terms[t].side == Side::Outside ? sums.outside : inside) += value;
  }
  return sums;
}

double Model::at(const Point& point) const {
  const Sums sums = sumsAt(point);
  return sums.outside + std::max(sums.first, sums.second);
}

double Model::estimateAt(const Point& point) const { return std::max(std::round(at(point)), 0.0); }

Evidence Model::weakestEvidence() const {
  Evidence weakest = Evidence::NoStep;
  for (const Term& term : terms) {
    for (const std::size_t factor : term.product) {
      weakest = std::max(weakest, problem->factors[factor].evidence);
    }
  }
  return weakest;
}

std::set<std::size_t> Model::quantities() const {
  std::set<std::size_t> used;
  for (const Term& term : terms) {
    for (const std::size_t factor : term.product) {
      used.insert(problem->factors[factor].quantity);
    }
  }
  return used;
}

Formula Model::formula() const {
  std::map<Side, std::vector<Addend>> sums;
  std::vector<Addend>& outside = sums[Side::Outside];
  if (problem->isCorrection) {
    outside.push_back({1, {Formula::builtin()}});
  }
  for (std::size_t t = 0; t != terms.size(); ++t) {
    Addend addend{coefficients[t], {}};
    for (const std::size_t factor : terms[t].product) {
      addend.factors.push_back(problem->factors[factor].formula(*problem->data));
    }
    if (problem->isCorrection && !addend.factors.empty() && addend.factors[0].usesBuiltin()) {
      outside.front().coefficient = withDigits(1 + addend.coefficient, kMostDigits);
    } else {
      sums[terms[t].side].push_back(std::move(addend));
    }
  }
  if (hasMaximum()) {
    outside.push_back({1, {Formula::max(sumOf(sums[Side::First]), sumOf(sums[Side::Second]))}});
  }
  return sumOf(outside);
}

} // namespace vcost::calibration

#include "calibration/fit/model.hpp"

#include <cmath>

namespace vcost::calibration {
namespace {

using formula::Formula;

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

double withDigits(double number, int digits) {
  if (!std::isnormal(number)) {
    return number;
  }
  // A power of ten is exact only with a positive exponent.
  const double places = digits - 1 - std::floor(std::log10(std::abs(number)));
  const double scale = std::pow(10, std::abs(places));
  return places < 0 ? std::round(number / scale) * scale : std::round(number * scale) / scale;
}

double Problem::baselineAt(std::size_t row) const {
  return baseline != nullptr ? baseline->values[row] : 0;
}

double Problem::productAt(const Term& term, std::size_t row) const {
  double product = 1;
  for (const std::size_t factor : term) {
    product *= factors[factor].at(row);
  }
  return product;
}

double Problem::costOf(const Term& term) const {
  double cost = 0;
  for (const std::size_t factor : term) {
    cost += factors[factor].cost;
  }
  return cost;
}

double Model::at(std::size_t row) const {
  double total = problem->baselineAt(row);
  for (std::size_t t = 0; t != terms.size(); ++t) {
    total += coefficients[t] * problem->productAt(terms[t], row);
  }
  return total;
}

Formula Model::formula() const {
  std::vector<Addend> addends;
  if (problem->baseline != nullptr) {
    addends.push_back({1, {problem->baseline->formula}});
  }
  for (std::size_t t = 0; t != terms.size(); ++t) {
    if (terms[t].size() == 1 && problem->factors[terms[t][0]].quantity == problem->baseline) {
      addends.front().coefficient = withDigits(1 + coefficients[t], kMostDigits);
      continue;
    }
    Addend& addend = addends.emplace_back(Addend{coefficients[t], {}});
    for (const std::size_t factor : terms[t]) {
      addend.factors.push_back(problem->factors[factor].formula());
    }
  }
  return sumOf(addends);
}

} // namespace vcost::calibration

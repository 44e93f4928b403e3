#include "calibration/fit/model.hpp"

#include <fmt/core.h>

#include <cmath>

namespace vcost::calibration {
namespace {

/// Coefficients, and what they multiply.
using Addends = std::vector<std::pair<double, std::string>>;

std::string sumText(const Addends& addends) {
  std::string formula;
  for (const auto& [coefficient, product] : addends) {
    if (formula.empty()) {
      formula = coefficient < 0 ? "-" : "";
    } else {
      formula += coefficient < 0 ? " - " : " + ";
    }
    if (product.empty() || std::abs(coefficient) != 1) {
      formula += fmt::format("{:.15g}{}", std::abs(coefficient), product.empty() ? "" : "*");
    }
    formula += product;
  }
  return formula.empty() ? "0" : formula;
}

} // namespace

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

std::string Model::text() const {
  Addends addends;
  if (problem->baseline != nullptr) {
    addends.emplace_back(1, problem->baseline->text);
  }
  for (std::size_t t = 0; t != terms.size(); ++t) {
    std::string product;
    for (const std::size_t factor : terms[t]) {
      product += (product.empty() ? "" : "*") + problem->factors[factor].text();
    }
    if (!addends.empty() && addends.front().second == product) {
      addends.front().first += coefficients[t];
    } else {
      addends.emplace_back(coefficients[t], product);
    }
  }
  return sumText(addends);
}

} // namespace vcost::calibration

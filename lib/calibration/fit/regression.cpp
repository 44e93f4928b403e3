#include "calibration/fit/regression.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

namespace vcost::calibration {
namespace {

/// An error of this many cycles is as good as none.
constexpr double kNegligibleCycles = 0.02;
/// Rows settle on their sides of a maximum in two or three rounds, or else go back and forth.
constexpr int kMostRounds = 6;

// Like the penalty of a factor, each of these is -2 log p.
/// Work takes time, so a negative coefficient is less likely than a positive one.
constexpr double kNegativePenalty = 3;
constexpr double kSidePenalty = 2;
/// A side of a maximum may rest on one row, as a floor does that only the smallest size reaches.
constexpr double kLoneRowPenalty = 6;

bool isWrittenBefore(const Term& a, const Term& b) {
  return std::forward_as_tuple(a.side, a.product.size(), a.product) <
         std::forward_as_tuple(b.side, b.product.size(), b.product);
}

} // namespace

Regression::Regression(const Problem& problem, RowNumbers rows)
    : problem_(&problem), rows_(std::move(rows)), factorValues_(problem.factors.size()) {
  for (std::size_t i = 0; i != size(); ++i) {
    const double weight = weights_.emplace_back(1 / std::max(row(i).cycles, 1.0));
    response_.push_back((row(i).cycles - problem.baselineAt(row(i).point)) * weight);
    negligible_ += std::pow(std::max(kNegligibleCycles * weight, 1e-13), 2);
  }
}

const Column& Regression::valuesOf(std::size_t factor) const {
  Column& values = factorValues_[factor];
  values.reserve(size());
  while (values.size() != size()) {
    values.push_back(problem_->factors[factor].at(row(values.size()).point));
  }
  return values;
}

Column Regression::valuesOf(const Product& product) const {
  Column values(size(), 1);
  for (const std::size_t factor : product) {
    std::transform(values.begin(), values.end(), valuesOf(factor).begin(), values.begin(),
                   std::multiplies());
  }
  return values;
}

Column Regression::columnOf(const Term& term, const Partition& partition) const {
  Column column = valuesOf(term.product);
  for (std::size_t i = 0; i != size(); ++i) {
    column[i] *= term.side == Side::Outside || term.side == partition[i] ? weights_[i] : 0;
  }
  return column;
}

Columns Regression::columnsOf(const Terms& terms, const Partition& partition) const {
  Columns columns;
  columns.reserve(terms.size());
  for (const Term& term : terms) {
    columns.push_back(columnOf(term, partition));
  }
  return columns;
}

double Regression::repartition(const Model& model, Partition& partition) const {
  Column lead(size()); // Of the second side over the first.
  for (std::size_t t = 0; t != model.terms.size(); ++t) {
    if (const auto& [product, side] = model.terms[t]; side != Side::Outside) {
      const double coefficient =
          side == Side::First ? -model.coefficients[t] : model.coefficients[t];
      const Column values = valuesOf(product);
      for (std::size_t i = 0; i != size(); ++i) {
        lead[i] += coefficient * values[i];
      }
    }
  }
  double switchError = 0;
  for (std::size_t i = 0; i != size(); ++i) {
    const Side larger = lead[i] > 0 ? Side::Second : Side::First;
    switchError +=
        std::exchange(partition[i], larger) == larger ? 0 : std::abs(lead[i]) * weights_[i];
  }
  return switchError / static_cast<double>(size());
}

Partition Regression::partitionOf(const Model& model) const {
  Partition partition;
  if (model.hasMaximum()) {
    partition.resize(size());
    repartition(model, partition);
  }
  return partition;
}

Projection Regression::projectionOn(const Terms& terms, const Partition& partition) const {
  return {columnsOf(terms, partition), response_};
}

double Regression::deviance(double squaredError) const {
  return static_cast<double>(size()) * std::log(squaredError + negligible_);
}

bool Regression::isExact(const Model& model) const { return model.deviance < deviance(0) + 1; }

double Regression::complexityOf(const Model& model) const {
  const auto rows = static_cast<double>(size());
  // With few more rows than terms, one of the many steps fits by chance, so penalties grow.
  const double smallSampleFactor =
      rows / std::max(rows - static_cast<double>(model.terms.size()) - 1, 1.0);
  double penalty = 0;
  for (std::size_t t = 0; t != model.terms.size(); ++t) {
    const auto& [product, side] = model.terms[t];
    penalty += product.empty() ? 1 : 2 + std::log(rows);
    penalty += smallSampleFactor *
               (problem_->penaltyOf(product) + (side == Side::Outside ? 0 : kSidePenalty));
    penalty += model.coefficients[t] < 0 ? kNegativePenalty : 0;
  }
  return penalty;
}

// Given the side of each row, a maximum is linear in its coefficients, and given those, the sides
// follow. Alternating the two is Breiman's way to fit a hinge.
Model Regression::fit(Terms terms, Partition partition) const {
  std::sort(terms.begin(), terms.end(), isWrittenBefore);
  Model model{problem_, std::move(terms)};
  Model best = model;
  if (model.hasMaximum() != hasSide(model.terms, Side::Second)) {
    return best;
  }
  partition.resize(model.hasMaximum() ? size() : 0);
  // Every search starts from the fixed cost, so that must fit even if one row outweighs the rest.
  const bool isFixedCost = model.terms.size() == 1 && model.terms.front().product.empty();
  const std::size_t mostLoneRows = model.hasMaximum() || isFixedCost ? 1 : 0;
  for (int round = 0; round != kMostRounds; ++round) {
    std::optional<Solution> solution = solve(columnsOf(model.terms, partition), response_);
    if (!solution || solution->loneRows > mostLoneRows) {
      break;
    }
    model.coefficients = std::move(solution->coefficients);
    const double switchError = model.hasMaximum() ? repartition(model, partition) : 0;
    model.error = solution->leftOutError + switchError;
    model.deviance = deviance(static_cast<double>(size()) * model.error * model.error);
    model.score =
        model.deviance + complexityOf(model) + (solution->loneRows == 0 ? 0 : kLoneRowPenalty);
    if (!partition.empty() &&
        std::equal(partition.begin() + 1, partition.end(), partition.begin())) {
      break; // One side is the larger in every row.
    }
    if (model.score < best.score) {
      best = model;
    }
    if (switchError == 0) {
      break;
    }
  }
  return best;
}

Model Regression::refit(const Model& model) const {
  return model.isFit() ? fit(model.terms, partitionOf(model)) : model;
}

double Regression::squaredError(const Model& model) const {
  double total = 0;
  for (std::size_t i = 0; i != size(); ++i) {
    total += std::pow((model.at(row(i).point) - row(i).cycles) * weights_[i], 2);
  }
  return total;
}

void Regression::roundCoefficients(Model& model) const {
  const double allowed =
      squaredError(model) * (1 + 0.25 / static_cast<double>(size())) + 1e-4 * negligible_;
  for (double& coefficient : model.coefficients) {
    const double exact = coefficient;
    for (int digits = 1; digits <= kMostDigits; ++digits) {
      coefficient = withDigits(exact, digits);
      if (squaredError(model) <= allowed) {
        break;
      }
    }
  }
}

} // namespace vcost::calibration

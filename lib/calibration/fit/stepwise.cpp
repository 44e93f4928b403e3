#include "calibration/fit/stepwise.hpp"

#include "calibration/fit/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

namespace vcost::calibration {
namespace {

constexpr std::size_t kMostTerms = 8;
constexpr std::size_t kMostFactors = 4;
/// How many of the terms that look best are solved for exactly.
constexpr std::size_t kMostSolvedTerms = 6;
/// The likely steps of a quantity are tried only in this many products: those in which the plain
/// quantity looks best, or is there already. Unusual steps are tried in fewer still.
constexpr std::size_t kMostSteppedProducts = 24;
constexpr std::size_t kMostRefinedProducts = 4;
/// A term may help only together with the next, so the search survives this many that do not help.
constexpr int kPatience = 2;

Term times(Term term, std::size_t factor) {
  Product& product = term.product;
  product.insert(std::upper_bound(product.begin(), product.end(), factor), factor);
  return term;
}

/// Where one more term may stand. A maximum that has lost a side must regain it.
std::vector<Side> openSides(const Terms& terms, const Model& near) {
  if (!near.hasMaximum()) {
    return {Side::Outside};
  }
  for (const Side side : {Side::First, Side::Second}) {
    if (!hasSide(terms, side)) {
      return {side};
    }
  }
  return {Side::Outside, Side::First, Side::Second};
}

/// If that leaves a maximum with one side, its terms stand outside.
Terms withoutTerm(const Terms& terms, std::size_t position) {
  Terms others = without(terms, position);
  if (hasSide(others, Side::First) && hasSide(others, Side::Second)) {
    return others;
  }
  std::set<Term> sum;
  for (const Term& term : others) {
    sum.insert({term.product});
  }
  return {sum.begin(), sum.end()};
}

} // namespace

bool keepBetter(Model& kept, Model other) {
  const bool better = other.score < kept.score - 1e-3;
  if (better) {
    kept = std::move(other);
  }
  return better;
}

Stepwise::Stepwise(const Regression& scoring, const Regression& screening, Evidence allowed)
    : scoring_(&scoring), screening_(&screening) {
  const std::vector<Factor>& factors = scoring.problem().factors;
  for (std::size_t f = 0; f != factors.size(); ++f) {
    const Evidence evidence = factors[f].evidence;
    const bool isSpare = evidence == Evidence::Smoothed && allowed == Evidence::Hidden;
    if (evidence == Evidence::NoStep) {
      steps_.try_emplace(f);
    } else if (evidence <= allowed && !isSpare) {
      steps_.rbegin()->second.push_back(f);
    }
  }
}

bool Stepwise::hasSteps() const {
  return std::ranges::any_of(steps_,
                             [](const auto& ofQuantity) { return !ofQuantity.second.empty(); });
}

Model Stepwise::grow(Model start) {
  const std::size_t mostTerms = std::clamp<std::size_t>(scoring_->size() / 2 + 1, 2, kMostTerms);
  Model best = start;
  Model current = std::move(start);
  for (int failures = -1; current.isFit();) {
    while (exchangeTerms(current)) {
    }
    if (!visited_.insert(current.terms).second) {
      break;
    }
    Model pruned = current;
    while (dropTerm(pruned) ||
           (pruned.terms.size() < current.terms.size() && exchangeTerms(pruned))) {
    }
    failures = keepBetter(best, std::move(pruned)) ? 0 : failures + 1;
    if (failures == kPatience || current.terms.size() >= mostTerms) {
      break;
    }
    current = withBestTerm(current.terms, current);
  }
  return best;
}

/// What a new factor may multiply: a quantity, or a term of `near` with at most one factor removed.
Terms Stepwise::basesNear(const Terms& terms, const Model& near) const {
  std::set<Product> products{Product()};
  for (const auto& [plain, steps] : steps_) {
    products.insert({plain});
  }
  for (const auto& [product, side] : near.terms) {
    if (product.size() < kMostFactors) {
      products.insert(product);
    }
    for (std::size_t i = 0; i != product.size(); ++i) {
      products.insert(without(product, i));
    }
  }
  Terms bases;
  for (const Side side : openSides(terms, near)) {
    for (const Product& product : products) {
      if (product.empty() || !scoring_->problem().factors[product.front()].standsAlone) {
        bases.push_back({product, side});
      }
    }
  }
  return bases;
}

Terms Stepwise::promisingTerms(const Terms& terms, const Model& near) const {
  const Problem& problem = screening_->problem();
  const Partition partition = screening_->partitionOf(near);
  Projection projection = screening_->projectionOn(terms, partition);

  Shortlist<Term> best(kMostSolvedTerms);
  const auto screen = [&](const Term& base, const Column& column, std::size_t factor) {
    const double error = projection.errorAfterAdding(column, screening_->valuesOf(factor));
    const double score = screening_->deviance(error) + problem.penaltyOf(base.product) +
                         problem.factors[factor].penalty;
    if (best.admits(score)) {
      best.add(score, times(base, factor));
    }
    return score;
  };
  const auto screenSteps = [&](const Term& base, std::size_t plain, bool triesUnusual) {
    const Column column = screening_->columnOf(base, partition);
    for (const std::size_t step : steps_.at(plain)) {
      if (triesUnusual || !problem.factors[step].isUnusual) {
        screen(base, column, step);
      }
    }
  };

  Shortlist<std::pair<Term, std::size_t>> toStep(kMostSteppedProducts);
  for (const Term& base : basesNear(terms, near)) {
    const Column column = screening_->columnOf(base, partition);
    for (const auto& [plain, steps] : steps_) {
      if (base.product.empty() || !problem.factors[plain].standsAlone) {
        const double score = screen(base, column, plain);
        toStep.add(std::isfinite(score) ? score : -Model::kUnfit, {base, plain});
      }
    }
  }
  for (const auto& [base, plain] : toStep.items()) {
    screenSteps(base, plain, base.product.empty());
  }
  // The steps of two factors may help only together.
  std::set<std::pair<Term, std::size_t>> toRefine;
  for (const auto& [product, side] : best.items()) {
    for (std::size_t i = 0; i != product.size() && toRefine.size() < kMostRefinedProducts; ++i) {
      toRefine.insert(
          {{without(product, i), side}, std::prev(steps_.upper_bound(product[i]))->first});
    }
  }
  for (const auto& [base, plain] : toRefine) {
    screenSteps(base, plain, true);
  }
  return best.items();
}

Model Stepwise::withBestTerm(const Terms& terms, const Model& near) const {
  Terms candidates = promisingTerms(terms, near);
  for (const Side side : openSides(terms, near)) {
    if (const Term fixed{{}, side}; std::find(terms.begin(), terms.end(), fixed) == terms.end()) {
      candidates.push_back(fixed);
    }
  }
  const Partition partition = scoring_->partitionOf(near);
  Model best;
  for (const Term& term : candidates) {
    Terms extended = terms;
    extended.push_back(term);
    keepBetter(best, scoring_->fit(std::move(extended), partition));
  }
  return best;
}

bool Stepwise::exchangeTerms(Model& model) const {
  bool changed = false;
  for (std::size_t t = 0; t != model.terms.size(); ++t) {
    if (model.terms[t] != Term()) {
      changed |= keepBetter(model, withBestTerm(without(model.terms, t), model));
    }
  }
  return changed;
}

bool Stepwise::dropTerm(Model& model) const {
  const Terms terms = model.terms;
  const Partition partition = scoring_->partitionOf(model);
  bool changed = false;
  for (std::size_t t = 0; t != terms.size(); ++t) {
    changed |= keepBetter(model, scoring_->fit(withoutTerm(terms, t), partition));
  }
  return changed;
}

} // namespace vcost::calibration

#include "calibration/fit/maxima.hpp"

#include "calibration/fit/shortlist.hpp"
#include "calibration/fit/stepwise.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <tuple>

namespace vcost::calibration {
namespace {

/// The sides of a seed are products of at most this many different quantities.
constexpr std::size_t kMostSeedQuantities = 4;
constexpr std::size_t kMostKnees = 16;
/// How many of the maxima that look best are solved for exactly.
constexpr std::size_t kMostSolvedMaxima = 8;

/// One side of a maximum: products that are added with equal weights.
using Summands = std::vector<Product>;
/// max(knee*first, second), up to a coefficient.
using Hinge = std::tuple<Summands, Summands, double>;

/// The plain factors that `sum` is made of, and then others, while there is room.
Product seedFactors(const Model& sum) {
  const Problem& problem = *sum.problem;
  std::set<std::size_t> chosen;
  const auto choose = [&](std::size_t factor) {
    if (chosen.size() < kMostSeedQuantities) {
      chosen.insert(factor);
    }
  };
  for (const Term& term : sum.terms) {
    std::ranges::for_each(term.product, choose);
  }
  for (std::size_t f = 0; f != problem.factors.size(); ++f) {
    if (problem.factors[f].shape == Factor::Shape::Plain) {
      choose(f);
    }
  }
  return {chosen.begin(), chosen.end()};
}

/// What a side may be, the simplest first: a product, or the sum of its products with one factor
/// left out. A kernel that works on m*n*k elements moves m*n + m*k + n*k.
std::vector<Summands> possibleSides(const Model& sum) {
  std::set<Product> products{Product()};
  for (const std::size_t factor : seedFactors(sum)) {
    for (Product product : std::set(products)) {
      product.push_back(factor);
      products.insert(std::move(product));
    }
  }
  std::vector<Summands> sides;
  for (const Term& term : sum.terms) {
    products.insert(term.product);
    std::set<Product> faces;
    for (std::size_t i = 0; i != term.product.size(); ++i) {
      faces.insert(without(term.product, i));
    }
    if (faces.size() > 1) {
      sides.emplace_back(faces.begin(), faces.end());
    }
  }
  for (const Product& product : products) {
    sides.push_back({product});
  }
  std::stable_sort(sides.begin(), sides.end(), [](const Summands& a, const Summands& b) {
    return a.front().size() < b.front().size();
  });
  return sides;
}

Column totalOf(const Regression& regression, const Summands& side) {
  Column total(regression.size());
  for (const Product& product : side) {
    const Column values = regression.valuesOf(product);
    std::transform(total.begin(), total.end(), values.begin(), total.begin(), std::plus());
  }
  return total;
}

/// Ratios of `second` to `first` at which the maximum could switch sides, spread over their range.
Column kneesBetween(const Column& first, const Column& second) {
  Column ratios;
  for (std::size_t i = 0; i != first.size(); ++i) {
    if (first[i] > 0 && second[i] > 0) {
      ratios.push_back(second[i] / first[i]);
    }
  }
  std::sort(ratios.begin(), ratios.end());
  ratios.erase(std::unique(ratios.begin(), ratios.end()), ratios.end());
  const std::size_t gaps = std::max<std::size_t>(ratios.size(), 1) - 1;
  Column knees(std::min(gaps, kMostKnees));
  for (std::size_t k = 0; k != knees.size(); ++k) {
    const std::size_t gap = k == 0 ? 0 : k * (gaps - 1) / (knees.size() - 1);
    knees[k] = std::sqrt(ratios[gap] * ratios[gap + 1]);
  }
  return knees;
}

/// The pairs of `sides` whose maximum would add most to `outside`, each with its best knee.
std::vector<Hinge> promisingHinges(const Regression& regression, const Terms& outside,
                                   const std::vector<Summands>& sides) {
  Projection projection = regression.projectionOn(outside, {});
  Shortlist<Hinge> hinges(kMostSolvedMaxima);
  Column larger(regression.size());
  for (std::size_t a = 0; a != sides.size(); ++a) {
    const Column first = totalOf(regression, sides[a]);
    for (std::size_t b = a + 1; b != sides.size(); ++b) {
      const Column second = totalOf(regression, sides[b]);
      std::pair<double, double> best{Model::kUnfit, 0};
      for (const double knee : kneesBetween(first, second)) {
        std::transform(first.begin(), first.end(), second.begin(), larger.begin(),
                       [&](double one, double other) { return std::max(one * knee, other); });
        best = std::min(best, {projection.errorAfterAdding(regression.weights(), larger), knee});
      }
      const Problem& problem = regression.problem();
      hinges.add(regression.deviance(best.first) + problem.penaltyOf(sides[a].front()) +
                     problem.penaltyOf(sides[b].front()),
                 {sides[a], sides[b], best.second});
    }
  }
  return hinges.items();
}

Model fitHinge(const Regression& regression, Terms outside, const Hinge& hinge) {
  const auto& [first, second, knee] = hinge;
  Model guess{&regression.problem()};
  for (const Product& product : first) {
    guess.terms.push_back({product, Side::First});
    guess.coefficients.push_back(knee);
  }
  for (const Product& product : second) {
    guess.terms.push_back({product, Side::Second});
    guess.coefficients.push_back(1);
  }
  const Partition partition = regression.partitionOf(guess);
  const auto fitBeside = [&](Terms terms) {
    terms.insert(terms.end(), guess.terms.begin(), guess.terms.end());
    return regression.fit(std::move(terms), partition);
  };
  // A product of either side may or may not be needed outside the maximum too.
  Model model = fitBeside(outside);
  for (const Term& inside : Terms(guess.terms.rbegin(), guess.terms.rend())) {
    if (std::erase(outside, Term{inside.product}) != 0) {
      keepBetter(model, fitBeside(outside));
    }
  }
  return model;
}

} // namespace

std::vector<Model> seedsOfMaxima(const Regression& regression, const Model& sum) {
  const std::vector<Summands> sides = possibleSides(sum);
  std::set<Term> plainSum(sum.terms.begin(), sum.terms.end());
  plainSum.insert(Term());
  std::vector<Model> seeds;
  for (const Terms& outside : std::set{Terms{Term()}, Terms(plainSum.begin(), plainSum.end())}) {
    if (outside.size() >= regression.size()) {
      continue;
    }
    Model& best = seeds.emplace_back();
    for (const Hinge& hinge : promisingHinges(regression, outside, sides)) {
      keepBetter(best, fitHinge(regression, outside, hinge));
    }
  }
  return seeds;
}

} // namespace vcost::calibration

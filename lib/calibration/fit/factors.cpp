#include "calibration/fit/factors.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace vcost::calibration {
namespace {

/// Every step up to this one is tried.
constexpr std::uint64_t kLargestUnusualStep = 256;
constexpr std::uint64_t kLargestStep = std::uint64_t{1} << 24;

// Priors, as -2 log p: about 1 in 90 for a step that the machine suggests, and else 1 in 2,000.
constexpr double kLikelyStepPenalty = 9;
constexpr double kUnusualStepPenalty = 15;
constexpr double kFloorPenalty = 4;
/// max(1, n/step) bends exactly at a measured value, which is less likely than bending anywhere.
constexpr double kSmoothedPenalty = 3;

/// Steps are seen if this many measured values lie on the same plateau as the value before them.
constexpr std::size_t kFewestTies = 3;

/// Whole vectors, for one worker or for each.
std::set<std::uint64_t> likelySteps(std::uint64_t workers) {
  std::set<std::uint64_t> steps;
  for (std::uint64_t width = 1; width <= kLargestStep; width *= 2) {
    steps.insert({width, width * workers});
  }
  return steps;
}

/// The steps up to a few hundred, and the first multiples of the workers.
std::set<std::uint64_t> unusualSteps(std::uint64_t workers) {
  std::set<std::uint64_t> steps;
  for (std::uint64_t step = 1; step <= kLargestUnusualStep; ++step) {
    steps.insert(step);
    if (step <= kLargestUnusualStep / 4) {
      steps.insert(step * workers);
    }
  }
  return steps;
}

/// `ratios` are the different values of the quantity over the step, in ascending order.
Evidence evidenceOf(const Column& ratios, Factor::Shape shape) {
  const auto rounded = [&](double ratio) {
    return shape == Factor::Shape::Ceil ? std::ceil(ratio) : std::floor(ratio);
  };
  const double firstPlateau = rounded(0.5);
  bool isHidden = true;
  std::size_t ties = 0;
  for (std::size_t i = 0; i != ratios.size() && ties != kFewestTies; ++i) {
    const double plateau = rounded(ratios[i]);
    if (plateau != firstPlateau) {
      isHidden &= plateau == ratios[i] && plateau > firstPlateau;
      ties += i != 0 && plateau == rounded(ratios[i - 1]) ? 1U : 0U;
    }
  }
  if (isHidden) {
    return Evidence::Hidden;
  }
  return ties == kFewestTies ? Evidence::Seen : Evidence::Inferred;
}

/// Gathers the factors of one quantity.
class StepLister {
public:
  StepLister(const Dataset& data, Factor plain, std::vector<Factor>& factors)
      : data_(&data), plain_(std::move(plain)), levels_(data.levelsOf(plain_.quantity)),
        factors_(&factors) {}

  void add(Factor::Shape shape, std::uint64_t step, double penalty, const Scale& scale = {}) {
    Factor factor = plain_;
    factor.penalty += penalty;
    factor.shape = shape;
    factor.step = static_cast<double>(step);
    factor.scale = scale;
    factor.isUnusual = penalty >= kUnusualStepPenalty;
    if (factor.step >= levels_.back() || (step == 1 && scale.empty())) {
      return;
    }
    const Column ratios = ratiosOf(factor);
    factor.evidence = evidenceOf(ratios, shape);
    if (factor.evidence == Evidence::Hidden && ratios.front() >= 1) {
      return; // On these rows it is the ratio itself.
    }
    factors_->push_back(factor);
    if (factor.evidence == Evidence::Hidden && shape == Factor::Shape::Ceil) {
      factor.shape = Factor::Shape::AtLeastOne;
      factor.evidence = Evidence::Smoothed;
      factor.penalty += kSmoothedPenalty;
      factors_->push_back(factor);
    }
  }

private:
  [[nodiscard]] Column ratiosOf(const Factor& factor) const {
    if (factor.scale.empty()) {
      Column ratios = levels_;
      for (double& ratio : ratios) {
        ratio /= factor.step;
      }
      return ratios;
    }
    std::set<double> ratios;
    for (const Dataset::Row& row : data_->rows) {
      ratios.insert(factor.ratioAt(row.point));
    }
    return {ratios.begin(), ratios.end()};
  }

  const Dataset* data_;
  Factor plain_;
  Column levels_;
  std::vector<Factor>* factors_;
};

/// Each positive number of the target that varies, and if there are two, their product.
std::vector<Scale> scalesOf(const Dataset& data) {
  std::vector<Scale> scales;
  for (std::size_t q = 0; q != data.quantities.size(); ++q) {
    const Quantity& quantity = data.quantities[q];
    if (quantity.source == Quantity::Source::Target && quantity.varies &&
        data.levelsOf(q).front() > 0) {
      scales.push_back({q});
    }
  }
  if (scales.size() == 2) {
    scales.push_back({scales[0][0], scales[1][0]});
  }
  return scales;
}

bool offersFactors(const Quantity& quantity) {
  return quantity.varies && quantity.source != Quantity::Source::Builtin;
}

} // namespace

double Factor::ratioAt(const Point& point) const {
  double divisor = step;
  for (const std::size_t number : scale) {
    divisor *= point[number];
  }
  return point[quantity] / divisor;
}

double Factor::at(const Point& point) const {
  switch (shape) {
  case Shape::Ceil:
    return std::ceil(ratioAt(point));
  case Shape::Floor:
    return std::floor(ratioAt(point));
  case Shape::AtLeastOne:
    return std::max(1.0, ratioAt(point));
  default:
    return point[quantity];
  }
}

formula::Formula Factor::formula(const Dataset& data) const {
  using formula::Formula;
  const Formula& whole = data.quantities[quantity].formula;
  if (shape == Shape::Plain) {
    return whole;
  }
  Formula divisor = Formula::number(step);
  for (const std::size_t number : scale) {
    const Formula& part = data.quantities[number].formula;
    divisor = step == 1 && number == scale.front() ? part : divisor * part;
  }
  if (shape == Shape::AtLeastOne) {
    return Formula::max(Formula::number(1), whole / divisor);
  }
  return shape == Shape::Ceil ? Formula::ceil(whole / divisor) : Formula::floor(whole / divisor);
}

std::vector<Factor> factorsOf(const Dataset& data) {
  const auto offering = std::ranges::count_if(data.quantities, offersFactors);
  const double penalty = 2 * std::log(static_cast<double>(offering + 1));
  const std::vector<Scale> scales = scalesOf(data);
  const std::set<std::uint64_t> likely = likelySteps(data.workers);
  std::set<std::uint64_t> unusual = unusualSteps(data.workers);
  std::erase_if(unusual, [&](std::uint64_t step) { return likely.contains(step); });

  std::vector<Factor> factors;
  for (std::size_t q = 0; q != data.quantities.size(); ++q) {
    if (!offersFactors(data.quantities[q])) {
      continue;
    }
    StepLister steps(data, factors.emplace_back(Factor{q, penalty}), factors);
    for (const std::uint64_t step : likely) {
      steps.add(Factor::Shape::Ceil, step, kLikelyStepPenalty);
      steps.add(Factor::Shape::Floor, step, kLikelyStepPenalty + kFloorPenalty);
      for (const Scale& scale : scales) {
        steps.add(Factor::Shape::Ceil, step, kLikelyStepPenalty, scale);
      }
    }
    for (const std::uint64_t step : unusual) {
      steps.add(Factor::Shape::Ceil, step, kUnusualStepPenalty);
    }
  }
  return factors;
}

} // namespace vcost::calibration

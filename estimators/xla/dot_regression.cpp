#include "xla/dot_regression.hpp"

#include <Eigen/Cholesky>

#include <cmath>
#include <numbers>

namespace vcost::xla {
namespace {

using Place = DotRegression::Place;

constexpr double kMostDotSamples = 600;
/// The share of a sample's variance that is its own noise.
constexpr double kSampleNoise = 0.003;

/// The choice of kernel and tiles follows the sizes of the output, the inputs and the whole work
/// far more than b, m or n alone. The scales are distances per doubling, tuned on XLA's table.
Place placeOf(const DotShape& shape) {
  const auto [b, m, n, k] = shape;
  return {0.1 * std::log2(b),
          0.07 * std::log2(m),
          0.07 * std::log2(n),
          0.22 * std::log2(k),
          0.2 * std::log2(b * m * n),
          0.14 * std::log2(b * (m + n) * k),
          0.17 * std::log2(b * m * n * k)};
}

double correlation(const Place& one, const Place& other) {
  double squares = 0;
  for (std::size_t i = 0; i != one.size(); ++i) {
    squares += (one[i] - other[i]) * (one[i] - other[i]);
  }
  return std::exp(-std::sqrt(squares));
}

/// Subsamples in steps of the golden ratio, since a fixed stride may alias with a grid's period.
std::vector<DotSample> evenSpread(std::span<const DotSample> samples) {
  const double share = kMostDotSamples / static_cast<double>(samples.size());
  std::vector<DotSample> kept;
  for (std::size_t i = 0; i != samples.size(); ++i) {
    if (std::fmod(static_cast<double>(i) * std::numbers::phi, 1) < share) {
      kept.push_back(samples[i]);
    }
  }
  return kept;
}

/// The weights whose correlated sums give `values` at `places`.
std::vector<double> weightsFor(const std::vector<Place>& places, std::vector<double> values) {
  const auto count = static_cast<Eigen::Index>(places.size());
  Eigen::MatrixXd covariance =
      Eigen::MatrixXd::Zero(count, count); // Only its lower triangle is read.
  for (Eigen::Index i = 0; i != count; ++i) {
    for (Eigen::Index j = 0; j != i; ++j) {
      covariance(i, j) =
          correlation(places[static_cast<std::size_t>(i)], places[static_cast<std::size_t>(j)]);
    }
    covariance(i, i) = 1 + kSampleNoise;
  }
  const Eigen::Map<Eigen::VectorXd> weights(values.data(), count);
  Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(covariance).solveInPlace(weights);
  return values;
}

} // namespace

DotRegression::DotRegression(std::span<const DotSample> samples, const Roofline& peak)
    : roofline_(peak) {
  const std::vector<DotSample> used = evenSpread(samples);
  roofline_ = fitRoofline(used, peak);
  std::vector<double> residuals;
  for (const auto& [shape, measured] : used) {
    places_.push_back(placeOf(shape));
    residuals.push_back(std::log(measured / roofline_.seconds(shape)));
  }
  weights_ = weightsFor(places_, std::move(residuals));
}

double DotRegression::seconds(const DotShape& shape) const {
  const Place place = placeOf(shape);
  double residual = 0;
  for (std::size_t i = 0; i != places_.size(); ++i) {
    residual += weights_[i] * correlation(place, places_[i]);
  }
  return roofline_.seconds(shape) * std::exp(residual);
}

} // namespace vcost::xla

#include "calibration/fit/least_squares.hpp"

#include <Eigen/Householder>

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost::calibration {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The least part of a column's squared length that must lie outside the span of the others.
constexpr double kIndependence = 1e-14;
/// A row with more leverage than this alone decides a coefficient.
constexpr double kMostLeverage = 1 - 1e-10;

Eigen::Map<const VectorXd> vectorOf(const Column& column) {
  return {column.data(), static_cast<Index>(column.size())};
}

/// Columns as orthonormal ones times an upper triangle. This uses Eigen's reflections one by one:
/// for so few columns its blocked QR is no quicker, and takes far longer to compile.
struct Decomposition {
  Decomposition(const Columns& columns, Index rows)
      : triangle(rows, static_cast<Index>(columns.size())),
        basis(MatrixXd::Identity(rows, triangle.cols())) {
    const Index width = triangle.cols();
    for (Index i = 0; i != width; ++i) {
      triangle.col(i) = vectorOf(columns[static_cast<std::size_t>(i)]);
    }
    VectorXd scales(width);
    const auto reflect = [&](Index i, MatrixXd& matrix, Index from) {
      const auto normal = triangle.col(i).tail(rows - i - 1);
      for (Index j = from; j != width; ++j) {
        auto below = matrix.col(j).tail(rows - i - 1);
        const double overlap = scales[i] * (matrix(i, j) + normal.dot(below));
        matrix(i, j) -= overlap;
        below -= overlap * normal;
      }
    };
    for (Index i = 0; i != width; ++i) {
      double diagonal = 0;
      triangle.col(i).tail(rows - i).makeHouseholderInPlace(scales[i], diagonal);
      triangle(i, i) = diagonal;
      reflect(i, triangle, i + 1);
    }
    for (Index i = width; i-- != 0;) {
      reflect(i, basis, i);
    }
  }

  /// What remains of `goal` outside the columns.
  [[nodiscard]] VectorXd residualOf(VectorXd goal) const {
    for (Index i = 0; i != basis.cols(); ++i) {
      goal -= basis.col(i).dot(goal) * basis.col(i);
    }
    return goal;
  }

  MatrixXd triangle; ///< Below its diagonal lie the reflections.
  MatrixXd basis;
};

} // namespace

std::optional<Solution> solve(const Columns& columns, const Column& wanted) {
  if (columns.size() >= wanted.size()) {
    return std::nullopt;
  }
  const Decomposition parts(columns, static_cast<Index>(wanted.size()));
  const Index width = parts.basis.cols();
  VectorXd leverage = VectorXd::Zero(parts.basis.rows());
  VectorXd coefficients(width);
  for (Index i = width; i-- != 0;) {
    const double outside = parts.triangle(i, i) * parts.triangle(i, i);
    const double length = vectorOf(columns[static_cast<std::size_t>(i)]).squaredNorm();
    if (!std::isfinite(outside) || outside <= kIndependence * length) {
      return std::nullopt;
    }
    leverage += parts.basis.col(i).cwiseAbs2();
    const Index later = width - i - 1;
    coefficients[i] = (parts.basis.col(i).dot(vectorOf(wanted)) -
                       parts.triangle.row(i).tail(later).dot(coefficients.tail(later))) /
                      parts.triangle(i, i);
  }
  const VectorXd residual = parts.residualOf(vectorOf(wanted));
  const double usual = residual.cwiseAbs().mean();
  Solution solution{{coefficients.begin(), coefficients.end()}};
  for (Index row = 0; row != residual.size(); ++row) {
    if (leverage[row] > kMostLeverage) {
      ++solution.loneRows;
      continue;
    }
    // Among thousands of candidates, one predicts a far-off row by luck. So a row's error is taken
    // to be at least what its leverage leads one to expect.
    const double slack = 1 - leverage[row];
    solution.leftOutError +=
        std::max(std::abs(residual[row]) / slack, usual * (1 / std::sqrt(slack) - 1));
  }
  solution.leftOutError /= static_cast<double>(wanted.size() - solution.loneRows);
  return solution;
}

Projection::Projection(const Columns& columns, const Column& wanted) : product_(wanted.size()) {
  const Decomposition parts(columns, static_cast<Index>(wanted.size()));
  for (Index i = 0; i != parts.basis.cols(); ++i) {
    basis_.emplace_back(parts.basis.col(i).begin(), parts.basis.col(i).end());
  }
  const VectorXd residual = parts.residualOf(vectorOf(wanted));
  residual_.assign(residual.begin(), residual.end());
  error_ = residual.squaredNorm();
}

double Projection::errorAfterAdding(const Column& base, const Column& factor) {
  Eigen::Map<VectorXd> product(product_.data(), static_cast<Index>(product_.size()));
  product = vectorOf(base).cwiseProduct(vectorOf(factor));
  const double length = product.squaredNorm();
  double outside = length;
  for (const Column& direction : basis_) {
    const double inside = vectorOf(direction).dot(product);
    outside -= inside * inside;
  }
  const double overlap = vectorOf(residual_).dot(product);
  return outside > kIndependence * length ? std::max(error_ - overlap * overlap / outside, 0.0)
                                          : std::numeric_limits<double>::infinity();
}

} // namespace vcost::calibration

#include "calibration/fit/least_squares.hpp"

#include <Eigen/QR>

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

MatrixXd matrixOf(const Columns& columns, Index rows) {
  MatrixXd matrix(rows, static_cast<Index>(columns.size()));
  for (Index i = 0; i != matrix.cols(); ++i) {
    matrix.col(i) = vectorOf(columns[static_cast<std::size_t>(i)]);
  }
  return matrix;
}

/// A matrix as orthonormal columns times an upper triangle. It needs a column: Eigen offsets the
/// null data of an empty one.
struct Decomposition {
  explicit Decomposition(const MatrixXd& matrix) {
    const Eigen::HouseholderQR<MatrixXd> qr(matrix);
    basis = qr.householderQ() * MatrixXd::Identity(matrix.rows(), matrix.cols());
    triangle = qr.matrixQR().topRows(matrix.cols());
  }

  MatrixXd basis;
  MatrixXd triangle;
};

} // namespace

std::optional<Solution> solve(const Columns& columns, const Column& wanted) {
  if (columns.size() >= wanted.size()) {
    return std::nullopt;
  }
  const VectorXd goal = vectorOf(wanted);
  if (columns.empty()) {
    return Solution{{}, goal.cwiseAbs().mean()};
  }
  const MatrixXd matrix = matrixOf(columns, goal.size());
  const Decomposition parts(matrix);
  for (Index i = 0; i != matrix.cols(); ++i) {
    const double outside = parts.triangle(i, i) * parts.triangle(i, i);
    if (!std::isfinite(outside) || outside <= kIndependence * matrix.col(i).squaredNorm()) {
      return std::nullopt;
    }
  }
  const VectorXd leverage = parts.basis.rowwise().squaredNorm();
  if (leverage.maxCoeff() > kMostLeverage) {
    return std::nullopt;
  }
  VectorXd coefficients = parts.basis.transpose() * goal;
  const VectorXd residual = goal - parts.basis * coefficients;
  parts.triangle.triangularView<Eigen::Upper>().solveInPlace(coefficients);
  // Among thousands of candidates, one predicts a far-off row by luck. So a row's error is taken to
  // be at least what its leverage leads one to expect.
  const Eigen::ArrayXd slack = 1 - leverage.array();
  const Eigen::ArrayXd expected = residual.cwiseAbs().mean() * (slack.rsqrt() - 1);
  return Solution{{coefficients.begin(), coefficients.end()},
                  (residual.array().abs() / slack).max(expected).mean()};
}

Columns errorsAfterAdding(const Columns& columns, const Column& wanted, const Columns& bases,
                          const Columns& factors) {
  if (factors.empty()) {
    return Columns(bases.size());
  }
  const VectorXd goal = vectorOf(wanted);
  const MatrixXd basis = columns.empty() ? MatrixXd(MatrixXd::Zero(goal.size(), 1))
                                         : Decomposition(matrixOf(columns, goal.size())).basis;
  const VectorXd residual = goal - basis * (basis.transpose() * goal);
  const double error = residual.squaredNorm();
  const MatrixXd values = matrixOf(factors, goal.size());
  const MatrixXd squares = values.array().square();

  Columns errors;
  for (const Column& column : bases) {
    const VectorXd base = vectorOf(column);
    const MatrixXd scaledBasis = base.asDiagonal() * basis;
    const MatrixXd inside = values.transpose() * scaledBasis;
    const VectorXd lengths = squares.transpose() * VectorXd(base.array().square());
    const VectorXd overlaps = values.transpose() * VectorXd(base.cwiseProduct(residual));
    Column& remaining = errors.emplace_back();
    for (Index f = 0; f != values.cols(); ++f) {
      const double outside = lengths[f] - inside.row(f).squaredNorm();
      remaining.push_back(outside > kIndependence * lengths[f]
                              ? std::max(error - overlaps[f] * overlaps[f] / outside, 0.0)
                              : std::numeric_limits<double>::infinity());
    }
  }
  return errors;
}

} // namespace vcost::calibration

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

MatrixXd matrixOf(const Columns& columns, std::size_t rows) {
  MatrixXd matrix(rows, columns.size());
  for (Index i = 0; const Column& column : columns) {
    matrix.col(i++) = vectorOf(column);
  }
  return matrix;
}

/// Orthonormal columns with the span of those that were decomposed.
MatrixXd basisOf(const Eigen::HouseholderQR<MatrixXd>& qr) {
  return qr.householderQ() * MatrixXd::Identity(qr.rows(), qr.cols());
}

/// What remains of `response` outside the span of `basis`.
VectorXd residualOf(const Column& response, const MatrixXd& basis) {
  return vectorOf(response) - basis * (basis.transpose() * vectorOf(response));
}

} // namespace

std::optional<Solution> solve(const Columns& columns, const Column& response) {
  if (columns.size() >= response.size()) {
    return std::nullopt;
  }
  const MatrixXd matrix = matrixOf(columns, response.size());
  const Eigen::HouseholderQR<MatrixXd> qr(matrix);
  for (Index i = 0; i != matrix.cols(); ++i) {
    const double outside = qr.matrixQR()(i, i) * qr.matrixQR()(i, i);
    if (!std::isfinite(outside) || outside <= kIndependence * matrix.col(i).squaredNorm()) {
      return std::nullopt;
    }
  }
  const MatrixXd basis = basisOf(qr);
  const VectorXd coefficients =
      qr.matrixQR().topRows(qr.cols()).triangularView<Eigen::Upper>().solve(basis.transpose() *
                                                                            vectorOf(response));
  const VectorXd leverage = basis.rowwise().squaredNorm();
  const VectorXd residual = residualOf(response, basis);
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
  solution.leftOutError /= static_cast<double>(response.size() - solution.loneRows);
  return solution;
}

Projection::Projection(const Columns& columns, const Column& response) : product_(response.size()) {
  const MatrixXd basis = basisOf(matrixOf(columns, response.size()).householderQr());
  for (const auto& direction : basis.colwise()) {
    basis_.emplace_back(direction.begin(), direction.end());
  }
  const VectorXd residual = residualOf(response, basis);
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

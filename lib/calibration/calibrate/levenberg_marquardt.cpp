#include "calibration/calibrate/levenberg_marquardt.hpp"

#include <unsupported/Eigen/LevenbergMarquardt>

namespace vcost::calibration {
namespace {

/// Wide, because estimates are whole cycles and so have no slope on a small scale.
constexpr double kSlopeStep = 0.01;
/// The search ends when a step gains less than this share of the sum.
constexpr double kLeastGain = 3e-4;
constexpr int kMostSteps = 60;

class ResidualFunctor : public Eigen::DenseFunctor<double> {
public:
  ResidualFunctor(const Residuals& residuals, std::size_t coordinates)
      : DenseFunctor(static_cast<int>(coordinates),
                     static_cast<int>(residuals(std::vector<double>(coordinates)).size())),
        residuals_(&residuals) {}

  int operator()(const InputType& point, ValueType& result) const {
    const std::vector<double> found = (*residuals_)({point.begin(), point.end()});
    result = Eigen::Map<const ValueType>(found.data(), values());
    return 0;
  }

  int df(const InputType& point, JacobianType& slopes) const {
    ValueType here;
    ValueType there;
    (*this)(point, here);
    for (Eigen::Index i = 0; i != inputs(); ++i) {
      InputType moved = point;
      moved[i] += kSlopeStep;
      (*this)(moved, there);
      slopes.col(i) = (there - here) / kSlopeStep;
    }
    return 0;
  }

private:
  const Residuals* residuals_;
};

} // namespace

std::vector<double> leastSquaresPoint(const Residuals& residuals, std::size_t coordinates) {
  ResidualFunctor functor(residuals, coordinates);
  Eigen::LevenbergMarquardt<ResidualFunctor> solver(functor);
  solver.setFtol(kLeastGain);
  solver.setMaxfev(kMostSteps);
  // The first step is at most 1 long, and all coordinates count alike.
  solver.setFactor(1);
  solver.setExternalScaling(true);
  solver.diag().setOnes(functor.inputs());
  Eigen::VectorXd point = Eigen::VectorXd::Zero(functor.inputs());
  solver.minimize(point);
  return {point.begin(), point.end()};
}

} // namespace vcost::calibration

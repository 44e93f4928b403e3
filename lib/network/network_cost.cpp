#include "vcost/model.hpp"

#include <algorithm>

namespace vcost::model {

std::uint64_t Memory::total() const { return (Count(weights) + activations + temporaries).value(); }

planner::Phases NetworkCost::phases() const {
  planner::Phases all;
  for (const Layer& layer : layers) {
    all += layer.phases;
  }
  return all;
}

double NetworkCost::seconds() const { return static_cast<double>(cycles()) / target.clockHz(); }

std::uint64_t NetworkCost::macs() const {
  Count all;
  for (const Layer& layer : layers) {
    all += layer.macs;
  }
  return all.value();
}

double NetworkCost::shareOfPeak() const {
  const double possible = peakFlopsPerSecond * seconds();
  Count costed;
  for (const Layer& layer : layers) {
    costed += layer.status == Layer::Status::Costed ? layer.macs : 0;
  }
  return possible == 0 ? 0 : 2 * costed.real() / possible;
}

Fidelity NetworkCost::fidelity() const {
  Fidelity worst = Fidelity::Detailed;
  for (const Layer& layer : layers) {
    worst = layer.status == Layer::Status::Costed ? std::max(worst, layer.fidelity) : worst;
  }
  return worst;
}

bool NetworkCost::isLowerBound() const {
  return std::any_of(layers.begin(), layers.end(),
                     [](const Layer& layer) { return layer.status == Layer::Status::Unmodelled; });
}

} // namespace vcost::model

#include "vcost/model.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace vcost::model {

std::uint64_t Memory::total() const {
  return (Count(weights) + activations + temporaries + cache + gradients + optimizer +
          savedActivations + logits)
      .value();
}

planner::Phases NetworkCost::phases() const {
  planner::Phases all;
  for (const Layer& layer : layers) {
    all += layer.phases;
  }
  return all;
}

double NetworkCost::seconds() const {
  if (generation &&
      generation->concurrency != 0) { // The mean over replicas, whose loads may differ.
    return generation->requestSeconds;
  }
  return static_cast<double>(cycles()) / target.clockHz();
}

std::uint64_t NetworkCost::macs() const {
  Count all;
  for (const Layer& layer : layers) {
    all += layer.macs;
  }
  return (all * copies).value();
}

double NetworkCost::realMacs() const {
  double all = 0;
  for (const Layer& layer : layers) {
    all += static_cast<double>(layer.macs);
  }
  return all * static_cast<double>(copies);
}

std::uint64_t NetworkCost::allDevices() const {
  return (Count(devices) * std::max<std::size_t>(stages.size(), 1) * replicas).value();
}

double NetworkCost::runsPerSecond() const {
  if (generation && generation->concurrency != 0) {
    return seconds() == 0 ? 0 : static_cast<double>(generation->concurrency) / seconds();
  }
  const std::uint64_t slowest =
      stages.empty() || training ? cycles() : std::ranges::max(stages, {}, &Stage::cycles).cycles;
  // A batch of requests, and a step of training, take all the replicas.
  const Count atOnce = generation || training ? 1 : replicas;
  return slowest == 0 ? 0 : atOnce.real() * target.clockHz() / static_cast<double>(slowest);
}

double NetworkCost::shareOfPeak() const {
  if (training) {
    return training->modelShareOfPeak;
  }
  // While a request waits, the server works on others.
  const double possible =
      peakFlopsPerSecond * (static_cast<double>(phases().total()) / target.clockHz());
  Count macs;
  Count flops;
  for (const Layer& layer : layers) {
    macs += layer.status == Layer::Status::Unmodelled ? 0 : layer.macs;
    flops += layer.flops;
  }
  // Unlike `flops`, `macs` counts every device, and the positions that causal attention skips.
  flops = minusOrZero(flops, elementwiseFlops);
  return possible == 0 ? 0 : std::min(2 * macs.real(), flops.real()) / possible;
}

Fidelity NetworkCost::fidelity() const {
  Fidelity worst = Fidelity::Detailed;
  for (const Layer& layer : layers) {
    worst = layer.status == Layer::Status::Costed ? std::max(worst, layer.fidelity) : worst;
    if (layer.status == Layer::Status::Unmodelled && layer.macs != 0) {
      return Fidelity::Placeholder; // A total without a product says little.
    }
  }
  return isLowerBound() && cycles() == 0 ? Fidelity::Placeholder : worst;
}

bool NetworkCost::isLowerBound() const {
  return std::any_of(layers.begin(), layers.end(),
                     [](const Layer& layer) { return layer.status == Layer::Status::Unmodelled; });
}

RangeCost NetworkCost::range(std::size_t first, std::size_t count) const {
  if (count == 0 || first >= layers.size() || count > layers.size() - first) {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} layers from layer {} are no part of a network of {}", count, first,
                            layers.size()));
  }
  const std::span part = std::span(layers).subspan(first, count);
  RangeCost cost{.bytesIn = part.front().bytesBefore, .bytesOut = part.back().bytesAfter};
  for (const Layer& layer : part) {
    cost.phases += layer.phases;
    cost.macs = (Count(cost.macs) + layer.macs).value();
  }
  return cost;
}

} // namespace vcost::model

#include "calibration/trace/runs.hpp"

#include "calibration/trace/operators.hpp"

#include <algorithm>
#include <cstddef>
#include <unordered_map>

namespace vcost::calibration::trace {
namespace {

/// The operators around a launch.
struct Callers {
  const Event* innermost;
  const Event* outermostVertex; ///< Of those for which `ownsCallees` holds; null if none.
};

std::unordered_map<double, Callers> callersByCorrelation(const Events& events) {
  std::unordered_map<double, Callers> found;
  std::vector<Callers> open;
  const auto closeBefore = [&](const Event& event, double time) {
    while (!open.empty() &&
           (open.back().innermost->lane != event.lane || open.back().innermost->end() <= time)) {
      open.pop_back();
    }
  };
  auto next = events.operators.begin();
  for (const Event& launch : events.launches) {
    // Times are rounded, so the ends of a launch may lie just outside its operator.
    const double time = launch.start + launch.duration / 2;
    const auto hasBegun = [&](const Event& op) {
      return op.lane == launch.lane ? op.start <= time : *op.lane < *launch.lane;
    };
    for (; next != events.operators.end() && hasBegun(*next); ++next) {
      closeBefore(*next, next->start);
      const Event* const outer = open.empty() ? nullptr : open.back().outermostVertex;
      open.push_back({&*next, outer == nullptr && ownsCallees(*next->name) ? &*next : outer});
    }
    closeBefore(launch, time);
    if (!open.empty() && launch.correlation >= 0) {
      found.emplace(launch.correlation, open.back());
    }
  }
  return found;
}

/// For each kernel, whether another stream of its device is busy at the same time.
std::vector<bool> overlapsOf(const std::vector<Event>& kernels) {
  constexpr double kRoundingMicroseconds = 0.01;
  std::vector<bool> overlaps(kernels.size());
  std::size_t latest = 0; // Of the kernels so far, the one that ends last.
  for (std::size_t i = 1; i < kernels.size(); ++i) {
    const Event& earlier = kernels[latest];
    const bool isSameDevice = earlier.device == kernels[i].device;
    if (isSameDevice && earlier.lane != kernels[i].lane &&
        kernels[i].start + kRoundingMicroseconds < earlier.end()) {
      overlaps[i] = true;
      overlaps[latest] = true;
    }
    if (!isSameDevice || kernels[i].end() > earlier.end()) {
      latest = i;
    }
  }
  return overlaps;
}

/// An element-wise kernel within a product, such as its bias, is no part of the product.
const Event* ownerOf(const Event& kernel, const Callers& callers) {
  return callers.outermostVertex == nullptr || isElementwise(kernel) ? callers.innermost
                                                                     : callers.outermostVertex;
}

} // namespace

double Run::seconds() const {
  double microseconds = 0;
  for (const Event* kernel : kernels) {
    microseconds += kernel->duration;
  }
  return microseconds / 1e6;
}

const Event& Run::longestKernel() const {
  return **std::ranges::max_element(kernels, {}, &Event::duration);
}

std::vector<Run> runsOf(const Events& events) {
  const std::unordered_map<double, Callers> callers = callersByCorrelation(events);
  const std::vector<bool> overlaps = overlapsOf(events.kernels);
  std::vector<Run> runs;
  std::unordered_map<const Event*, std::size_t> positions;
  for (std::size_t i = 0; i != events.kernels.size(); ++i) {
    const Event& kernel = events.kernels[i];
    const auto found = callers.find(kernel.correlation);
    const Event* const owner = found == callers.end() || kernel.arguments != nullptr
                                   ? &kernel
                                   : ownerOf(kernel, found->second);
    const bool isApart = isElementwise(kernel) && ownsCallees(*owner->name);
    const std::size_t position =
        isApart ? runs.size() : positions.try_emplace(owner, runs.size()).first->second;
    if (position == runs.size()) {
      runs.push_back({owner});
    }
    runs[position].kernels.push_back(&kernel);
    runs[position].isOverlapped = runs[position].isOverlapped || overlaps[i];
  }
  return runs;
}

} // namespace vcost::calibration::trace

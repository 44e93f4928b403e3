#include "machines/ipu/planner/search.hpp"

#include <algorithm>
#include <limits>

namespace vcost::planner {
namespace {

constexpr Count kNoLimit = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kCandidatesBetweenPolls = 256;

struct SplitChoice {
  Count ways;
  Count size;
};

/// The fewest ways that give each size of block, the smallest blocks first. Output channels are
/// also split the next multiple of a bus's tiles, which then receive their inputs jointly.
std::vector<SplitChoice> splitChoices(Candidate candidate, std::size_t axis, const IpuTarget& ipu) {
  const Count grains = ceilDiv(candidate.extent(axis), candidate.grain(axis));
  const Count most = min(grains, ipu.tiles);
  std::vector<SplitChoice> choices;
  for (Count ways = 1; ways <= most;) {
    const Count each = ceilDiv(grains, ways);
    const Count nextWays = each == 1 ? most + 1 : min(ceilDiv(grains, each - 1), most + 1);
    choices.push_back({ways, each * candidate.grain(axis)});
    const Count joint = roundUp(ways, ipu.tilesPerSharedExchangeBus);
    if (axis == OutChannels && joint != ways && joint < nextWays) {
      choices.push_back({joint, choices.back().size});
    }
    ways = nextWays;
  }
  std::reverse(choices.begin(), choices.end());
  return choices;
}

/// Branch and bound over the splits, one axis after another.
class Search {
public:
  Search(const Toolkit& toolkit, const IpuTarget& ipu, Budget budget, const SearchOptions& options)
      : toolkit_(&toolkit), ipu_(&ipu), mostBytes_(budget.bytes), options_(options),
        threshold_(budget.cycles + 1) {}

  void explore(Candidate candidate) {
    const std::size_t axes = candidate.axisCount();
    work_[axes] = 1 / candidate.convolver->variant.macsPerCycle.real();
    for (std::size_t d = 0; d != candidate.shape().dims.size(); ++d) {
      const Dim& dim = candidate.shape().dims[d];
      work_[axes] *= (d == 0 ? 1 : dim.kernel.real()) *
                     std::min(1 / dim.inputDilation.real(), dim.in.real() / dim.out.real());
    }
    for (std::size_t axis = axes; axis-- != 0;) {
      choices_[axis] = splitChoices(candidate, axis, *ipu_);
      work_[axis] = work_[axis + 1] * candidate.sizes[axis].real();
    }
    fixedCycles_ = fixedCyclesOf(candidate, *toolkit_, *ipu_).real();
    descend(candidate, 0, ipu_->tiles, 1);
  }

  SearchResult take() && { return {std::move(best_), leastBytes_, isCramped_}; }

private:
  /// `block` is the product of the sizes that are chosen so far.
  void descend(Candidate& candidate, std::size_t axis, Count tilesLeft, double block) {
    if (axis == candidate.axisCount()) {
      consider(candidate);
      return;
    }
    for (const SplitChoice& choice : choices_[axis]) {
      if (choice.ways > tilesLeft) {
        continue;
      }
      const Count left = tilesLeft / choice.ways;
      const double chosen = block * choice.size.real();
      const double mostWays = std::min(left.real(), mostWaysFrom(axis + 1, candidate.axisCount()));
      // At best, the other axes share their work evenly among the tiles that are left. The margin
      // covers rounding.
      const double atPeak = chosen * work_[axis + 1] / mostWays * (1 - 1e-9) - 1;
      if (options_.useBounds && fixedCycles_ + atPeak >= threshold_.real()) {
        continue;
      }
      candidate.splits[axis] = choice.ways;
      candidate.sizes[axis] = choice.size;
      descend(candidate, axis + 1, left, chosen);
    }
  }

  [[nodiscard]] double mostWaysFrom(std::size_t first, std::size_t axes) const {
    double product = 1;
    for (std::size_t axis = first; axis != axes; ++axis) {
      product *= choices_[axis].front().ways.real();
    }
    return product;
  }

  void consider(const Candidate& candidate) {
    if (options_.poll != nullptr && considered_++ % kCandidatesBetweenPolls == 0) {
      (*options_.poll)();
    }
    if (options_.useBounds && threshold_ != kNoLimit &&
        lowerBoundOf(candidate, *toolkit_, *ipu_) >= threshold_) {
      return;
    }
    if (fits(candidate)) {
      rank(candidate);
      return;
    }
    isCramped_ = true;
    for (const SerialAxis& serial : kSerialAxes) {
      considerSerially(candidate, serial.axis);
    }
  }

  /// Takes the fewest steps along `axis` that fit.
  void considerSerially(Candidate candidate, Axis axis) {
    candidate.serialAxis = axis;
    Count tooFew = 1;
    Count enough = candidate.serialSteps = candidate.mostSteps(axis);
    if (enough == 1 || !fits(candidate)) {
      return;
    }
    while (tooFew + 1 != enough) {
      candidate.serialSteps = (tooFew + enough) / 2;
      (fits(candidate) ? enough : tooFew) = candidate.serialSteps;
    }
    candidate.serialSteps = enough;
    rank(candidate);
  }

  bool fits(const Candidate& candidate) {
    const Count bytes = tempBytes(candidate, *ipu_);
    leastBytes_ = min(leastBytes_, bytes);
    return bytes <= mostBytes_;
  }

  void rank(const Candidate& candidate) {
    const Price price = priceOf(candidate, *toolkit_, *ipu_);
    const std::uint64_t cycles = price.phases.total();
    if (cycles >= threshold_) {
      return;
    }
    best_.insert(
        std::find_if(best_.begin(), best_.end(),
                     [&](const Ranked& other) { return cycles < other.price.phases.total(); }),
        {candidate, price});
    if (best_.size() > options_.top) {
      best_.pop_back();
    }
    if (best_.size() == options_.top) {
      threshold_ = best_.back().price.phases.total();
    }
  }

  const Toolkit* toolkit_;
  const IpuTarget* ipu_;
  Count mostBytes_;
  SearchOptions options_;

  std::array<std::vector<SplitChoice>, kMostAxes> choices_;
  /// From each axis on, the cycles at peak for one element of the axes before it.
  std::array<double, kMostAxes + 1> work_{};
  double fixedCycles_ = 0;

  std::vector<Ranked> best_;
  Count threshold_; ///< What a candidate must beat to be kept.
  Count leastBytes_ = kNoLimit;
  bool isCramped_ = false;
  std::uint64_t considered_ = 0;
};

} // namespace

SearchResult search(const PassProblem& problem, const Toolkit& toolkit, const IpuTarget& ipu,
                    Budget budget, const SearchOptions& options) {
  Search state(toolkit, ipu, budget, options);
  for (const Convolver& convolver : toolkit.convolvers) {
    for (const Arrangement& arrangement : problem.arrangements) {
      if (convolver.suits(arrangement.shape)) {
        state.explore({problem, arrangement, convolver});
      }
    }
  }
  return std::move(state).take();
}

} // namespace vcost::planner

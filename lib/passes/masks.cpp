#include "passes/masks.hpp"

#include "work/evaluator.hpp"

#include <algorithm>
#include <array>

namespace vcost::model::passes {
namespace {

using Index = std::int64_t;

/// Shares of a dimension at which to look. None is a simple fraction, as the edge of a block is.
constexpr std::array kSampleShares{0.0, 0.113, 0.291, 0.467, 0.619, 0.853, 1.0};

constexpr Index kMostMatrices = 128;
constexpr Index kScannedKeys = 512;

Index sampleIn(Index extent, double share) {
  return static_cast<Index>(share * static_cast<double>(extent - 1));
}

/// The last query sees the last key, so a query's own key is its index plus `keys - queries`.
class MaskSampler {
public:
  MaskSampler(const Shape& scores, const std::function<double(std::uint64_t)>& addend)
      : addend_(&addend), matrices_(static_cast<Index>(scores[0] * scores[1])),
        queries_(static_cast<Index>(scores[2])), keys_(static_cast<Index>(scores[3])) {}

  std::optional<SampledMask> sample() {
    const Index past = keys_ - queries_;
    if (past < 0 || queries_ == 0 || matrices_ == 0) {
      return std::nullopt;
    }
    // A kernel skips only what all its heads hide.
    for (Index matrix = 0; matrix != std::min(matrices_, kMostMatrices); ++matrix) {
      ahead_ = reachOf(matrix, 0, 1, ahead_, queries_ - 1);
      behind_ = reachOf(matrix, queries_ - 1, -1, behind_, keys_ - 1);
    }
    // Global keys may lie among those before a window.
    const Index edge = keys_ - 1 - behind_;
    for (Index key = std::max<Index>(0, edge - kScannedKeys); key != edge; ++key) {
      if (!hidesScore(at(0, queries_ - 1, key))) {
        behind_ = keys_ - 1;
        isExact_ = false;
        break;
      }
    }
    const Index window = ahead_ + behind_ + 1;
    const Mask mask{ahead_ == 0, window < keys_ ? static_cast<std::uint64_t>(window) : 0};
    if (!mask.causal && mask.window == 0) {
      return std::nullopt;
    }
    for (const Index matrix : {Index{0}, matrices_ - 1}) {
      for (const double share : kSampleShares) {
        checkRow(matrix, sampleIn(queries_, share));
      }
      checkRow(matrix, std::min<Index>(1, queries_ - 1));
    }
    for (Index matrix = 1; matrix < std::min(matrices_, kMostMatrices); ++matrix) {
      isExact_ = isExact_ && at(matrix, queries_ - 1, keys_ - 1 - behind_) == 0;
    }
    return hidesOutsideBand_ ? std::optional(SampledMask{mask, isExact_}) : std::nullopt;
  }

private:
  [[nodiscard]] double at(Index matrix, Index query, Index key) const {
    return (*addend_)(static_cast<std::uint64_t>((((matrix * queries_) + query) * keys_) + key));
  }

  /// Bisects for how many keys beyond its own a query sees in a direction, from `seen` to `most`.
  [[nodiscard]] Index reachOf(Index matrix, Index query, Index direction, Index seen,
                              Index most) const {
    const auto addendAt = [&](Index distance) {
      return at(matrix, query, query + keys_ - queries_ + (direction * distance));
    };
    if (seen == most || hidesScore(addendAt(seen + 1))) {
      return seen;
    }
    for (Index hidden = most + 1, probe = most; seen + 1 != hidden; probe = (seen + hidden) / 2) {
      (hidesScore(addendAt(probe)) ? hidden : seen) = probe;
    }
    // A bias that falls with the distance, as ALiBi does, has no edge.
    return hidesScore(2 * addendAt(seen)) ? most : seen;
  }

  void checkRow(Index matrix, Index query) {
    const Index own = query + keys_ - queries_;
    const auto check = [&](Index key) {
      if (key < 0 || key >= keys_ || !hidesOutsideBand_) {
        return;
      }
      const double addend = at(matrix, query, key);
      if (key < own - behind_ || key > own + ahead_) {
        hidesOutsideBand_ = hidesScore(addend);
      } else {
        isExact_ = isExact_ && addend == 0;
      }
    };
    for (const Index key : {own - behind_ - 1, own - behind_, own + ahead_, own + ahead_ + 1}) {
      check(key);
    }
    for (const double share : kSampleShares) {
      check(sampleIn(keys_, share));
    }
  }

  const std::function<double(std::uint64_t)>* addend_;
  Index matrices_;
  Index queries_;
  Index keys_;
  Index ahead_ = 0;
  Index behind_ = 0;
  bool hidesOutsideBand_ = true;
  bool isExact_ = true;
};

} // namespace

std::optional<SampledMask> sampleMask(const Shape& scores,
                                      const std::function<double(std::uint64_t)>& addend) {
  return MaskSampler(scores, addend).sample();
}

} // namespace vcost::model::passes

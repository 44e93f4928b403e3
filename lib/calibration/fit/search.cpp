#include "calibration/fit/search.hpp"

#include "calibration/fit/maxima.hpp"
#include "calibration/fit/shortlist.hpp"
#include "calibration/fit/stepwise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost::calibration {
namespace {

/// Terms are sifted on this many rows. If there are more, the search is taken up again, and a third
/// of them give way to those that it missed by most.
constexpr std::size_t kMostSiftedRows = 300;
/// It then judges terms on this many, and in the end fits the coefficients to all.
constexpr std::size_t kMostJudgedRows = 3000;
/// Some step or other follows any bend in a few far-apart values. So a step that is only inferred
/// must win by this much more than its cost, and leave no more than this error.
constexpr double kInferredStepLead = 10;
constexpr double kInferredStepError = 0.03;
/// Two models fit alike if the rows make neither twenty times as likely as the other.
constexpr double kAlikeMisfit = 6;
/// A model whose score is worse by about three steps is not worth growing, or warning of.
constexpr double kContrivedScore = 30;

bool fitsAsWell(const Model& one, const Model& other) {
  return one.misfit <= other.misfit + kAlikeMisfit;
}

/// The best models that have been found without a maximum, and with one.
struct Finalists {
  Model sum{};
  Model maximum{};

  [[nodiscard]] const Model& best() const { return maximum.score < sum.score ? maximum : sum; }
};

/// Searches for formulas of each form on some rows.
class Explorer {
public:
  Explorer(const Problem& problem, RowNumbers judged, RowNumbers sifted)
      : judge_(problem, std::move(judged)), sieve_(problem, std::move(sifted)) {}

  /// `known` is grown too; it may be unfit.
  [[nodiscard]] Model best(const Model& known) const {
    const Finalists smooth = widened(plain(known), Evidence::StandsIn, known);
    Model stepped = widened(smooth, Evidence::Inferred, known).best();
    if (stepped.weakestEvidence() == Evidence::Inferred) {
      Model seen = widened(smooth, Evidence::Seen, known).best();
      if (stepped.score + kInferredStepLead > seen.score || stepped.error > kInferredStepError) {
        stepped = std::move(seen);
      }
    }
    return fitsAsWell(smooth.best(), stepped) ? smooth.best() : stepped;
  }

  [[nodiscard]] std::vector<Model> rivalsOf(const Model& chosen) const {
    const Finalists smooth = plain({});
    std::vector<Model> rivals{smooth.sum, smooth.maximum,
                              widened(smooth, Evidence::StandsIn, {}).best(),
                              Stepwise(judge_, sieve_, Evidence::Hidden).grow(fixedCost())};
    const Model ours = judge_.refit(chosen);
    std::erase_if(rivals, [&](const Model& rival) {
      return !rival.isFit() || rival.terms == chosen.terms || !fitsAsWell(rival, ours) ||
             rival.score > ours.score + kContrivedScore;
    });
    for (Model& rival : rivals) {
      judge_.shorten(rival);
    }
    return rivals;
  }

private:
  [[nodiscard]] Model fixedCost() const { return judge_.fit({Term()}); }

  void growInto(Finalists& finalists, Stepwise& stepwise, const Model& start) const {
    Model grown = stepwise.grow(judge_.refit(start));
    Model& kept = grown.hasMaximum() ? finalists.maximum : finalists.sum;
    keepBetter(kept, std::move(grown));
  }

  /// In the quantities as they are.
  [[nodiscard]] Finalists plain(const Model& known) const {
    Stepwise stepwise(judge_, sieve_, Evidence::NeedsNone);
    Finalists finalists{stepwise.grow(fixedCost())};
    if (!judge_.problem().isCorrection) {
      for (const Model& seed : seedsOfMaxima(sieve_, finalists.sum)) {
        growInto(finalists, stepwise, seed);
      }
    }
    if (known.weakestEvidence() == Evidence::NeedsNone) {
      growInto(finalists, stepwise, known);
    }
    return finalists;
  }

  /// `finalists`, or better ones with more kinds of factor.
  [[nodiscard]] Finalists widened(Finalists finalists, Evidence allowed, const Model& known) const {
    Stepwise stepwise(judge_, sieve_, allowed);
    const bool resumes = known.isFit() && known.weakestEvidence() <= allowed;
    std::vector starts{resumes ? known : fixedCost(), finalists.sum};
    if (finalists.maximum.score < finalists.sum.score + kContrivedScore) {
      starts.push_back(finalists.maximum);
    }
    for (const Model& start : starts) {
      const Model& leader = finalists.best();
      const bool isSettled =
          judge_.isExact(leader) && leader.weakestEvidence() != Evidence::StandsIn;
      if (stepwise.hasSteps() && !isSettled) {
        growInto(finalists, stepwise, start);
      }
    }
    return finalists;
  }

  Regression judge_;
  Regression sieve_;
};

RowNumbers firstOf(RowNumbers rows, std::size_t most) {
  rows.resize(std::min(rows.size(), most));
  return rows;
}

/// `rows`, with those first that `model` misses by most. A few rare rows may be all that show a
/// term, as the smallest sizes do for the fixed cost.
RowNumbers withMissedFirst(RowNumbers rows, const Model& model) {
  Shortlist<std::size_t> missed(kMostSiftedRows / 3);
  for (const std::size_t row : rows) {
    const Dataset::Row& measured = model.problem->data->rows[row];
    missed.add(-std::abs(model.at(measured.point) / measured.cycles - 1), row);
  }
  const RowNumbers worst = missed.items();
  std::stable_partition(rows.begin(), rows.end(), [&](std::size_t row) {
    return std::find(worst.begin(), worst.end(), row) != worst.end();
  });
  return rows;
}

Explorer explorerAround(const Model& model, const RowNumbers& rows) {
  const RowNumbers ordered = withMissedFirst(rows, model);
  return {*model.problem, firstOf(ordered, kMostJudgedRows), firstOf(ordered, kMostSiftedRows)};
}

} // namespace

Model search(const Problem& problem, const RowNumbers& rows) {
  const RowNumbers first = firstOf(rows, kMostSiftedRows);
  Model model = Explorer(problem, first, first).best({});
  const Regression onAll(problem, rows);
  if (rows.size() > first.size()) {
    if (!onAll.isExact(onAll.refit(model))) {
      model = explorerAround(model, rows).best(model);
    }
    if (Model refitted = onAll.refit(model); refitted.isFit()) {
      model = std::move(refitted);
    }
  }
  onAll.shorten(model);
  return model;
}

std::vector<Model> rivalsOf(const Model& chosen, const RowNumbers& rows) {
  return explorerAround(chosen, rows).rivalsOf(chosen);
}

} // namespace vcost::calibration

#include "calibration/fit/search.hpp"

#include "calibration/fit/maxima.hpp"
#include "calibration/fit/shortlist.hpp"
#include "calibration/fit/stepwise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost::calibration {
namespace {

/// Candidate terms are screened on this many rows. With more rows the search runs a second time,
/// and a third of these are then the rows that the first model fitted worst.
constexpr std::size_t kMostScreeningRows = 300;
/// The second search scores terms on this many. The final coefficients are fitted to all rows.
constexpr std::size_t kMostScoringRows = 3000;
/// Among hundreds of steps, one will fit any curve through a few far-apart values by chance. So an
/// inferred step must beat its penalty by this much, and leave no more than this error.
constexpr double kInferredStepLead = 10;
constexpr double kInferredStepError = 0.03;
/// Two models fit alike if the rows make neither twenty times as likely as the other.
constexpr double kAlikeDeviance = 6;
/// A model whose score is worse by about three steps is not worth growing, or warning of.
constexpr double kHopelessScoreGap = 30;

bool fitsAsWell(const Model& one, const Model& other) {
  return one.deviance <= other.deviance + kAlikeDeviance;
}

/// The best models that have been found without a maximum, and with one.
struct BestModels {
  Model sum{};
  Model maximum{};

  [[nodiscard]] const Model& best() const { return maximum.score < sum.score ? maximum : sum; }
};

/// Searches for formulas of each form on some rows.
class Searcher {
public:
  Searcher(const Problem& problem, RowNumbers scoringRows, RowNumbers screeningRows)
      : scoring_(problem, std::move(scoringRows)), screening_(problem, std::move(screeningRows)) {}

  /// `known` is a further starting point, unless it is unfit.
  [[nodiscard]] Model best(const Model& known) const {
    const BestModels smooth = withSteps(plain(known), Evidence::Smoothed, known);
    Model stepped = withSteps(smooth, Evidence::Inferred, known).best();
    if (stepped.weakestEvidence() == Evidence::Inferred) {
      Model seen = withSteps(smooth, Evidence::Seen, known).best();
      if (stepped.score + kInferredStepLead > seen.score || stepped.error > kInferredStepError) {
        stepped = std::move(seen);
      }
    }
    return fitsAsWell(smooth.best(), stepped) ? smooth.best() : stepped;
  }

  [[nodiscard]] std::vector<Model> alternativesTo(const Model& chosen) const {
    const BestModels smooth = plain({});
    std::vector<Model> alternatives{
        smooth.sum, smooth.maximum, withSteps(smooth, Evidence::Smoothed, {}).best(),
        Stepwise(scoring_, screening_, Evidence::Hidden).grow(fixedCost())};
    const Model ours = scoring_.refit(chosen);
    std::erase_if(alternatives, [&](const Model& alternative) {
      return !alternative.isFit() || alternative.terms == chosen.terms ||
             !fitsAsWell(alternative, ours) || alternative.score > ours.score + kHopelessScoreGap;
    });
    for (Model& alternative : alternatives) {
      scoring_.roundCoefficients(alternative);
    }
    return alternatives;
  }

private:
  [[nodiscard]] Model fixedCost() const { return scoring_.fit({Term()}); }

  void growInto(BestModels& found, Stepwise& stepwise, const Model& start) const {
    Model grown = stepwise.grow(scoring_.refit(start));
    Model& kept = grown.hasMaximum() ? found.maximum : found.sum;
    keepBetter(kept, std::move(grown));
  }

  /// The best models without steps.
  [[nodiscard]] BestModels plain(const Model& known) const {
    Stepwise stepwise(scoring_, screening_, Evidence::NoStep);
    BestModels found{stepwise.grow(fixedCost())};
    if (!scoring_.problem().isCorrection) {
      for (const Model& seed : seedsOfMaxima(screening_, found.sum)) {
        growInto(found, stepwise, seed);
      }
    }
    if (known.weakestEvidence() == Evidence::NoStep) {
      growInto(found, stepwise, known);
    }
    return found;
  }

  /// `found`, or better models with steps whose evidence is no weaker than `allowed`.
  [[nodiscard]] BestModels withSteps(BestModels found, Evidence allowed, const Model& known) const {
    Stepwise stepwise(scoring_, screening_, allowed);
    const bool resumes = known.isFit() && known.weakestEvidence() <= allowed;
    std::vector starts{resumes ? known : fixedCost(), found.sum};
    if (found.maximum.score < found.sum.score + kHopelessScoreGap) {
      starts.push_back(found.maximum);
    }
    for (const Model& start : starts) {
      const Model& leader = found.best();
      const bool isSettled =
          scoring_.isExact(leader) && leader.weakestEvidence() != Evidence::Smoothed;
      if (stepwise.hasSteps() && !isSettled) {
        growInto(found, stepwise, start);
      }
    }
    return found;
  }

  Regression scoring_;
  Regression screening_;
};

RowNumbers firstOf(RowNumbers rows, std::size_t most) {
  rows.resize(std::min(rows.size(), most));
  return rows;
}

/// `rows`, with those first that `model` fits worst. A few rare rows may be all that show a
/// term, as the smallest sizes do for the fixed cost.
RowNumbers withWorstFirst(RowNumbers rows, const Model& model) {
  Shortlist<std::size_t> missed(kMostScreeningRows / 3);
  for (const std::size_t row : rows) {
    const Dataset::Row& measured = model.problem->data->rows[row];
    missed.add(-std::abs(model.at(measured.point) / measured.cycles - 1), row);
  }
  const RowNumbers worst = missed.items();
  std::ranges::stable_partition(rows, [&](std::size_t row) {
    return std::find(worst.begin(), worst.end(), row) != worst.end();
  });
  return rows;
}

Searcher searcherAround(const Model& model, const RowNumbers& rows) {
  const RowNumbers ordered = withWorstFirst(rows, model);
  return {*model.problem, firstOf(ordered, kMostScoringRows), firstOf(ordered, kMostScreeningRows)};
}

} // namespace

Model search(const Problem& problem, const RowNumbers& rows) {
  const RowNumbers first = firstOf(rows, kMostScreeningRows);
  Model model = Searcher(problem, first, first).best({});
  const Regression onAll(problem, rows);
  if (rows.size() > first.size()) {
    if (!onAll.isExact(onAll.refit(model))) {
      model = searcherAround(model, rows).best(model);
    }
    if (Model refitted = onAll.refit(model); refitted.isFit()) {
      model = std::move(refitted);
    }
  }
  onAll.roundCoefficients(model);
  return model;
}

std::vector<Model> alternativesTo(const Model& chosen, const RowNumbers& rows) {
  return searcherAround(chosen, rows).alternativesTo(chosen);
}

} // namespace vcost::calibration

#include "calibration/fit/search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace vcost::calibration {
namespace {

constexpr std::size_t kMostTerms = 8;
constexpr std::size_t kMostFactors = 4;
constexpr std::size_t kMostSearchedRows = 400;
/// How many of the terms that look best are solved for exactly.
constexpr std::size_t kShortlist = 6;
/// A term may pay only together with the next, so the search goes on for this many that do not.
constexpr int kPatience = 2;
/// An error of this many cycles is as good as none.
constexpr double kNegligibleCycles = 0.02;
/// Work takes time, so a negative coefficient is less likely than a positive one.
constexpr double kNegativeCost = 3;

Term times(Term term, std::size_t factor) {
  term.insert(std::upper_bound(term.begin(), term.end(), factor), factor);
  return term;
}

template <typename Sequence> Sequence without(Sequence sequence, std::size_t position) {
  sequence.erase(sequence.begin() + static_cast<std::ptrdiff_t>(position));
  return sequence;
}

/// Least squares on some rows, each weighted so that its error is relative.
class Regression {
public:
  Regression(const Problem& problem, RowNumbers rows) : problem_(&problem), rows_(std::move(rows)) {
    for (const std::size_t row : rows_) {
      const double cycles = (*problem.cycles)[row];
      const double weight = weights_.emplace_back(1 / std::max(cycles, 1.0));
      wanted_.push_back((cycles - problem.baselineAt(row)) * weight);
      negligible_ += std::pow(std::max(kNegligibleCycles * weight, 1e-13), 2);
    }
  }

  [[nodiscard]] const Column& wanted() const { return wanted_; }

  [[nodiscard]] Columns columnsOf(const Terms& terms) const {
    Columns columns(terms.size(), weights_);
    for (std::size_t t = 0; t != terms.size(); ++t) {
      for (std::size_t i = 0; i != rows_.size(); ++i) {
        columns[t][i] *= problem_->productAt(terms[t], rows_[i]);
      }
    }
    return columns;
  }

  /// The part of a score that is due to the errors, as in the Bayesian information criterion.
  [[nodiscard]] double misfit(double squaredError) const {
    return size() * std::log(squaredError + negligible_);
  }

  /// Its score is infinite if the rows do not determine the coefficients.
  [[nodiscard]] Model fit(Terms terms) const {
    std::sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    std::optional<Solution> solution = solve(columnsOf(terms), wanted_);
    Model model{problem_, std::move(terms)};
    if (solution) {
      model.coefficients = std::move(solution->coefficients);
      model.error = solution->leftOutError;
      model.score = misfit(size() * model.error * model.error);
      // With few rows to spare, some step or other fits by chance.
      const double caution =
          size() / std::max(size() - static_cast<double>(model.terms.size()) - 1, 1.0);
      for (std::size_t t = 0; t != model.terms.size(); ++t) {
        const Term& term = model.terms[t];
        model.score += (term.empty() ? 1 : 2 + std::log(size())) +
                       caution * problem_->costOf(term) +
                       (model.coefficients[t] < 0 ? kNegativeCost : 0);
      }
    }
    return model;
  }

  /// Drops the digits of each coefficient that the measurements cannot vouch for.
  void shorten(Model& model) const {
    const double allowed = squaredError(model) * (1 + 0.25 / size()) + 1e-4 * negligible_;
    for (double& coefficient : model.coefficients) {
      const double exact = coefficient;
      for (int digits = 1; digits <= kMostDigits; ++digits) {
        coefficient = withDigits(exact, digits);
        if (squaredError(model) <= allowed) {
          break;
        }
      }
    }
  }

private:
  [[nodiscard]] double size() const { return static_cast<double>(rows_.size()); }

  [[nodiscard]] double squaredError(const Model& model) const {
    double total = 0;
    for (std::size_t i = 0; i != rows_.size(); ++i) {
      total += std::pow((model.at(rows_[i]) - (*problem_->cycles)[rows_[i]]) * weights_[i], 2);
    }
    return total;
  }

  const Problem* problem_;
  RowNumbers rows_;
  Column weights_;
  Column wanted_;
  double negligible_ = 0;
};

/// Adds terms one at a time, and after each exchanges or drops earlier ones while that pays.
class Stepwise {
public:
  Stepwise(const Problem& problem, const RowNumbers& rows)
      : problem_(&problem), regression_(problem, rows),
        mostTerms_(std::clamp<std::size_t>(rows.size() / 2 + 1, 2, kMostTerms)) {
    for (const Factor& factor : problem.factors) {
      Column& values = factorValues_.emplace_back();
      for (const std::size_t row : rows) {
        values.push_back(factor.at(row));
      }
    }
  }

  [[nodiscard]] Model run() const {
    Model current = regression_.fit({Term()});
    Model best = current;
    for (int misses = 0; misses < kPatience && current.terms.size() < mostTerms_; ++misses) {
      current = withBestTerm(current.terms, current.terms);
      if (!std::isfinite(current.score)) {
        break;
      }
      while (exchangeTerms(current)) {
      }
      Model pruned = current;
      while (dropTerm(pruned) ||
             (pruned.terms.size() < current.terms.size() && exchangeTerms(pruned))) {
      }
      if (improves(pruned, best)) {
        best = std::move(pruned);
        misses = -1;
      }
    }
    dropTerm(best);
    return best;
  }

private:
  static bool improves(const Model& model, const Model& on) {
    return model.score < on.score - 1e-3;
  }

  static bool keepBetter(Model& kept, Model other) {
    const bool better = improves(other, kept);
    if (better) {
      kept = std::move(other);
    }
    return better;
  }

  /// What a new term may be one factor more than: a quantity, or most or all of one of `near`.
  [[nodiscard]] Terms basesNear(const Terms& near) const {
    std::set<Term> bases{Term()};
    for (std::size_t f = 0; f != problem_->factors.size(); ++f) {
      if (problem_->factors[f].rounding == Factor::Rounding::None) {
        bases.insert(Term{f});
      }
    }
    for (const Term& term : near) {
      if (term.size() < kMostFactors) {
        bases.insert(term);
      }
      for (std::size_t i = 0; i != term.size(); ++i) {
        bases.insert(without(term, i));
      }
    }
    std::erase_if(bases, [&](const Term& base) {
      return !base.empty() && problem_->factors[base.front()].standsAlone;
    });
    return {bases.begin(), bases.end()};
  }

  [[nodiscard]] Model withBestTerm(const Terms& terms, const Terms& near) const {
    const Terms bases = basesNear(near);
    const Columns errors = errorsAfterAdding(regression_.columnsOf(terms), regression_.wanted(),
                                             regression_.columnsOf(bases), factorValues_);
    std::set<std::pair<double, Term>> shortlist;
    for (std::size_t b = 0; b != bases.size(); ++b) {
      const double baseCost = problem_->costOf(bases[b]);
      for (std::size_t f = 0; f != errors[b].size(); ++f) {
        const double score =
            regression_.misfit(errors[b][f]) + baseCost + problem_->factors[f].cost;
        const bool mayJoin = bases[b].empty() || !problem_->factors[f].standsAlone;
        if (mayJoin && std::isfinite(score) &&
            (shortlist.size() < kShortlist || score < shortlist.rbegin()->first)) {
          shortlist.emplace(score, times(bases[b], f));
          if (shortlist.size() > kShortlist) {
            shortlist.erase(std::prev(shortlist.end()));
          }
        }
      }
    }
    Model best;
    for (const auto& [score, term] : shortlist) {
      Terms extended = terms;
      extended.push_back(term);
      keepBetter(best, regression_.fit(std::move(extended)));
    }
    return best;
  }

  bool exchangeTerms(Model& model) const {
    bool changed = false;
    for (std::size_t t = 0; t != model.terms.size(); ++t) {
      if (!model.terms[t].empty()) {
        changed |= keepBetter(model, withBestTerm(without(model.terms, t), model.terms));
      }
    }
    return changed;
  }

  bool dropTerm(Model& model) const {
    const Terms terms = model.terms;
    bool changed = false;
    for (std::size_t t = 0; t != terms.size(); ++t) {
      changed |= keepBetter(model, regression_.fit(without(terms, t)));
    }
    return changed;
  }

  const Problem* problem_;
  Regression regression_;
  std::size_t mostTerms_;
  Columns factorValues_;
};

} // namespace

Model search(const Problem& problem, const RowNumbers& rows) {
  RowNumbers searched = rows;
  searched.resize(std::min(rows.size(), kMostSearchedRows));
  Model model = Stepwise(problem, searched).run();
  const Regression onAll(problem, rows);
  if (Model refitted = onAll.fit(model.terms); std::isfinite(refitted.score)) {
    model = std::move(refitted);
  }
  onAll.shorten(model);
  return model;
}

} // namespace vcost::calibration

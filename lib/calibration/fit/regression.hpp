#pragma once

#include "calibration/fit/model.hpp"

#include <cstddef>
#include <vector>

namespace vcost::calibration {

/// For each row, the side of the maximum that is the larger there. Empty without a maximum.
using Partition = std::vector<Side>;

/// Least squares on some rows, each weighted so that its error is relative.
class Regression {
public:
  Regression(const Problem& problem, RowNumbers rows);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] const Column& weights() const { return weights_; }

  [[nodiscard]] const Column& valuesOf(std::size_t factor) const;
  [[nodiscard]] Column valuesOf(const Product& product) const;
  /// Weighted, and zero in the rows where the term's side is the smaller.
  [[nodiscard]] Column columnOf(const Term& term, const Partition& partition) const;
  [[nodiscard]] Partition partitionOf(const Model& model) const;
  [[nodiscard]] Projection projectionOn(const Terms& terms, const Partition& partition) const;

  /// The part of a score that is due to the errors, as in the Bayesian information criterion.
  [[nodiscard]] double deviance(double squaredError) const;
  [[nodiscard]] bool isExact(const Model& model) const;

  /// `partition` is a first guess. The model is unfit if the rows do not determine it.
  [[nodiscard]] Model fit(Terms terms, Partition partition = {}) const;
  /// The terms of a model that was fitted to other rows.
  [[nodiscard]] Model refit(const Model& model) const;
  /// Rounds each coefficient to the fewest digits that leave the error about the same.
  void roundCoefficients(Model& model) const;

private:
  [[nodiscard]] const Dataset::Row& row(std::size_t i) const {
    return problem_->data->rows[rows_[i]];
  }
  [[nodiscard]] Columns columnsOf(const Terms& terms, const Partition& partition) const;
  [[nodiscard]] double complexityOf(const Model& model) const;
  [[nodiscard]] double squaredError(const Model& model) const;
  /// Moves each row to the side that is the larger in `model`. Returns the mean error that was
  /// hidden by having rows on the wrong side.
  double repartition(const Model& model, Partition& partition) const;

  const Problem* problem_;
  RowNumbers rows_;
  Column weights_;
  Column response_;
  double negligible_ = 0;
  /// Filled on first use: of many fields, few have their steps tried.
  mutable Columns factorValues_;
};

} // namespace vcost::calibration

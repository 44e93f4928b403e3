#include "calibration/fit/accuracy.hpp"

#include <cmath>
#include <utility>

namespace vcost::calibration {
namespace {

class ErrorTally {
public:
  void add(const Model& model, const Dataset::Row& row) {
    const double estimate = model.estimateAt(row.point);
    for (const Measurement* measurement : row.repeats) {
      const double error = errors_.emplace_back(relativeError(estimate, measurement->cycles));
      if (worst_ == nullptr || std::abs(error) > widest_) {
        widest_ = std::abs(error);
        worst_ = measurement;
      }
    }
  }

  [[nodiscard]] FitErrors total() && { return {summarise(std::move(errors_)), worst_}; }

private:
  Column errors_;
  double widest_ = 0;
  const Measurement* worst_ = nullptr;
};

} // namespace

FitErrors trainingErrors(const Model& model) {
  ErrorTally tally;
  for (const Dataset::Row& row : model.problem->data->rows) {
    tally.add(model, row);
  }
  return std::move(tally).total();
}

FitErrors heldOutErrors(const Forms& forms, const Dataset& data,
                        const std::function<void()>& onFold) {
  ErrorTally tally;
  for (std::size_t fold = 0; fold != kFolds; ++fold) {
    RowNumbers seen = allRowsOf(data);
    if (std::erase_if(seen, [&](std::size_t row) { return row % kFolds == fold; }) != 0) {
      const Model model = forms.best(seen);
      for (std::size_t row = fold; row < data.rows.size(); row += kFolds) {
        tally.add(model, data.rows[row]);
      }
    }
    onFold();
  }
  return std::move(tally).total();
}

} // namespace vcost::calibration

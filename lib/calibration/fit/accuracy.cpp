#include "calibration/fit/accuracy.hpp"

#include <cmath>
#include <utility>

namespace vcost::calibration {
namespace {

class MissCounter {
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

  [[nodiscard]] Misses total() && { return {summarise(std::move(errors_)), worst_}; }

private:
  Column errors_;
  double widest_ = 0;
  const Measurement* worst_ = nullptr;
};

} // namespace

Misses missesOf(const Model& model) {
  MissCounter misses;
  for (const Dataset::Row& row : model.problem->data->rows) {
    misses.add(model, row);
  }
  return std::move(misses).total();
}

Misses heldOutMissesOf(const Forms& forms, const Dataset& data,
                       const std::function<void()>& onFold) {
  MissCounter misses;
  for (std::size_t fold = 0; fold != kFolds; ++fold) {
    RowNumbers seen = allRowsOf(data);
    if (std::erase_if(seen, [&](std::size_t row) { return row % kFolds == fold; }) != 0) {
      const Model model = forms.best(seen);
      for (std::size_t row = fold; row < data.rows.size(); row += kFolds) {
        misses.add(model, data.rows[row]);
      }
    }
    onFold();
  }
  return std::move(misses).total();
}

} // namespace vcost::calibration

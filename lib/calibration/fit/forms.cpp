#include "calibration/fit/forms.hpp"

#include "calibration/fit/search.hpp"

#include <numeric>
#include <utility>

namespace vcost::calibration {
namespace {

/// The simpler form is preferred while its error is within this ratio and margin of the other's.
constexpr double kTolerableRatio = 1.25;
constexpr double kTolerableMargin = 0.0025;

Model unlessClearlyWorse(const Model& simple, const Model& other) {
  return simple.error <= kTolerableRatio * other.error + kTolerableMargin ? simple : other;
}

} // namespace

Forms::Forms(const Dataset& data) : ofFields_{&data, factorsOf(data)} {
  if (data.hasBuiltin()) {
    const Factor builtin{.quantity = data.quantities.size() - 1, .standsAlone = true};
    ofBuiltin_ = {&data, {builtin}, true};
    ofBuiltinWithFloor_ = {&data, {builtin}};
    ofBoth_ = {&data, ofFields_.factors, true};
    ofBoth_.factors.push_back(builtin);
  }
}

Model Forms::correction(const RowNumbers& rows) const {
  const Model plain = search(ofBuiltin_, rows);
  const Model floored = search(ofBuiltinWithFloor_, rows);
  return floored.hasMaximum() ? unlessClearlyWorse(plain, floored) : plain;
}

Model Forms::best(const RowNumbers& rows) const {
  Model model = search(ofFields_, rows);
  if (!ofFields_.data->hasBuiltin()) {
    return model;
  }
  if (Model corrected = search(ofBoth_, rows); corrected.score <= model.score) {
    model = std::move(corrected);
  }
  return unlessClearlyWorse(correction(rows), model);
}

RowNumbers allRowsOf(const Dataset& data) {
  RowNumbers rows(data.rows.size());
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  return rows;
}

} // namespace vcost::calibration

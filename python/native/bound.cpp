// Bound estimators, over single values and over arrays.

#include "core/column_call.hpp"
#include "native.hpp"
#include "signals.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>

namespace vcost::python {
namespace {

constexpr std::size_t kRowsBetweenPolls = 256;

/// One field of many queries: the elements of a contiguous array, or for each the same value,
/// which comes in a tuple.
class Column {
public:
  Column(std::string_view field, py::handle source) {
    if (py::isinstance<py::tuple>(source)) {
      constant_ = toValue(field, source.cast<py::tuple>()[0]);
    } else {
      array_ = source.cast<py::buffer>().request();
    }
  }

  ValueView operator[](std::size_t row) const {
    switch (array_.format[0]) {
    case '\0':
      return constant_.view();
    case '?':
      return at<std::uint8_t>(row) != 0;
    case 'd':
      return at<double>(row);
    case 'l':
    case 'q':
      return at<std::int64_t>(row);
    default:
      return at<std::uint64_t>(row);
    }
  }

  /// All `rows` values, if they are whole numbers that the column call can take.
  std::optional<BoundEstimator::Column> wholeNumbers(std::size_t rows) {
    const char format = array_.format[0];
    if (format == '\0' && constant_.view().kind() == ValueView::Kind::Unsigned) {
      repeated_.assign(rows, constant_.view().size());
      return repeated_;
    }
    if (format == '\0' || format == '?' || format == 'd') {
      return std::nullopt;
    }
    const BoundEstimator::Column numbers(static_cast<const std::uint64_t*>(array_.ptr), rows);
    const auto isNegative = [](std::uint64_t bits) { return static_cast<std::int64_t>(bits) < 0; };
    if ((format == 'l' || format == 'q') && std::ranges::any_of(numbers, isNegative)) {
      return std::nullopt;
    }
    return numbers;
  }

private:
  template <typename Element> [[nodiscard]] Element at(std::size_t row) const {
    return static_cast<const Element*>(array_.ptr)[row];
  }

  Value constant_;
  py::buffer_info array_;
  std::vector<std::uint64_t> repeated_;
};

/// The result for each row of some columns in turn: by the column call if they hold only whole
/// numbers, and else by a call for each.
class RowResults {
public:
  RowResults(const BoundEstimator& estimator, std::span<Column> columns, std::size_t rows)
      : estimator_(&estimator), columns_(columns), views_(columns.size()) {
    for (Column& column : columns) {
      const std::optional<BoundEstimator::Column> numbers = column.wholeNumbers(rows);
      if (!numbers) {
        return;
      }
      numbers_.push_back(*numbers);
    }
    call_.emplace(estimator, numbers_, rows);
  }

  Result next() {
    if (call_) {
      return call_->next();
    }
    std::ranges::transform(columns_, views_.begin(),
                           [&](const Column& column) { return column[row_]; });
    ++row_;
    return detail::ColumnCall::one(*estimator_, views_);
  }

private:
  const BoundEstimator* estimator_;
  std::span<const Column> columns_;
  std::vector<ValueView> views_;
  std::size_t row_ = 0;
  std::vector<BoundEstimator::Column> numbers_;
  std::optional<detail::ColumnCall> call_;
};

struct Bound {
  VertexType vertex;
  BoundEstimator estimator;
  std::vector<std::string> varying;

  /// Returns the figures, and whether they are doubtful.
  [[nodiscard]] py::tuple one(const py::tuple& given) const {
    std::vector<Value> values;
    std::vector<ValueView> views;
    views.reserve(given.size());
    for (std::size_t i = 0; i != given.size(); ++i) {
      views.push_back(values.emplace_back(toValue(varying.at(i), given[i])).view());
    }
    const Result result = estimator.apply(views);
    return py::make_tuple(figures(result, estimator.target()), result.doubtful);
  }

  /// Fills `cycles`, `flops` and `seconds`; returns the unit of the cycles, the worst fidelity, and
  /// the first of the most doubtful rows, if any is. Rows that do not fit count for none of these.
  [[nodiscard]] py::tuple many(const py::list& sources, const py::buffer& cycles,
                               const py::buffer& flops, const py::buffer& seconds) const {
    std::vector<Column> columns;
    for (const py::handle source : sources) {
      columns.emplace_back(varying.at(columns.size()), source);
    }
    const std::array out{cycles.request(true), flops.request(true), seconds.request(true)};
    RunsOn runsOn = vertex.runsOn();
    Fidelity worst = vertex.family().fidelity;
    std::optional<std::size_t> doubtful;
    bool isFirst = true;
    const auto include = [&](std::size_t row, const Result& result) {
      if (!isFirst && result.runsOn != runsOn) {
        throw Error(ErrorCode::BadInput, "its cycles are in another unit than those before it; "
                                         "estimate it in another call");
      }
      if ((!doubtful || result.fidelity > worst) && result.doubtful) {
        doubtful = row;
      }
      runsOn = result.runsOn;
      worst = isFirst ? result.fidelity : std::max(worst, result.fidelity);
      isFirst = false;
    };
    interruptibly([&](const Poll& poll) {
      RowResults results(estimator, columns, static_cast<std::size_t>(out[0].size));
      for (std::size_t row = 0; std::cmp_less(row, out[0].size); ++row) {
        if (row % kRowsBetweenPolls == 0) {
          poll();
        }
        try {
          const Result result = results.next();
          double time = std::numeric_limits<double>::infinity();
          if (result.cycles != kInfeasible) {
            include(row, result);
            time = result.seconds(estimator.target());
          }
          static_cast<std::uint64_t*>(out[0].ptr)[row] = result.cycles;
          static_cast<std::uint64_t*>(out[1].ptr)[row] = result.flops;
          static_cast<double*>(out[2].ptr)[row] = time;
        } catch (const Error& error) {
          throw error.within(fmt::format("element {}", row));
        }
      }
    });
    return py::make_tuple(spelling(runsOn), spelling(worst), doubtful);
  }
};

Bound bindVertex(const Registry& registry, std::string_view vertex, const Target& target,
                 const std::vector<std::string>& varying, const NamedObjects& values,
                 const NamedObjects& layouts) {
  const VertexType type = registry.resolve(vertex);
  return {type, type.bind(target, varying, toFields(values, layouts)), varying};
}

} // namespace

void defineBound(py::class_<Registry>& registry, py::module_& module) {
  py::class_<Bound>(module, "Bound")
      .def("name", [](const Bound& bound) { return bound.vertex.name(); })
      .def("module", [](const Bound& bound) { return bound.vertex.module(); })
      .def("one", &Bound::one)
      .def("many", &Bound::many);
  registry.def("bind", bindVertex);
}

} // namespace vcost::python

// Bound estimators, over single values and over arrays.

#include "columns.hpp"
#include "core/answer.hpp"
#include "core/text.hpp"
#include "gil.hpp"
#include "native.hpp"
#include "results.hpp"
#include "signals.hpp"
#include "vcost/error.hpp"

#include <boost/container/static_vector.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>

namespace vcost::python {
namespace {

constexpr std::size_t kRowsBetweenPolls = 256;

bool isNumpyArray(py::handle value) {
  PyObject* const object = value.ptr();
  if (PyLong_CheckExact(object) || PyFloat_CheckExact(object) || PyList_CheckExact(object)) {
    return false;
  }
  // Whoever has an array has imported NumPy.
  const py::handle numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  return numpy && !numpy.is_none() && py::isinstance(value, numpy.attr("ndarray"));
}

/// The base class of vcost.BoundEstimator.
class Bound {
public:
  Bound(const Registry& registry, std::string_view vertex, const Target& target,
        std::vector<std::string> varying, const NamedObjects& values, const NamedObjects& layouts,
        bool strict)
      : vertex_(registry.resolve(vertex)), varying_(std::move(varying)),
        fixed_(toFields(values, layouts)), estimator_(vertex_.bind(target, varying_, fixed_)),
        makeResult_(vertex_), strict_(strict) {}

  [[nodiscard]] const VertexType& vertex() const { return vertex_; }
  [[nodiscard]] const std::vector<std::string>& varying() const { return varying_; }

  /// `self(*given)`. Null, with Python's error set, if a call on arrays raised.
  [[nodiscard]] py::object call(py::handle self, const py::tuple& given) const {
    if (given.size() != varying_.size()) {
      throw Error(ErrorCode::BadField,
                  fmt::format("{}: it is bound to {} fields ({}), but was given {} values",
                              vertex_.name(), varying_.size(), join(varying_, ", "), given.size()));
    }
    if (std::any_of(given.begin(), given.end(), isNumpyArray)) {
      return callPython(self.attr("_over_arrays"), given);
    }
    boost::container::static_vector<Value, detail::kMaxFields> values;
    boost::container::static_vector<ValueView, detail::kMaxFields> views;
    for (const py::handle each : given) {
      views.push_back(values.emplace_back(toValue(varying_[values.size()], each)).view());
    }
    const Result result = estimator_.apply({views.data(), views.size()});
    if (result.doubtful) {
      warnOf({views.data(), views.size()}, 1);
    }
    return makeResult_(result, estimator_.target());
  }

  /// Fills `cycles`, `flops` and `seconds`, and warns of the first of the most doubtful rows.
  /// Returns the unit of the cycles and the worst fidelity, among the rows that fit.
  [[nodiscard]] py::tuple many(const py::list& sources, const py::buffer& cycles,
                               const py::buffer& flops, const py::buffer& seconds) const {
    std::vector<Column> columns;
    for (const py::handle source : sources) {
      columns.emplace_back(varying_.at(columns.size()), source);
    }
    const std::array out{cycles.request(true), flops.request(true), seconds.request(true)};
    RunsOn runsOn = vertex_.runsOn();
    Fidelity worst = vertex_.family().fidelity;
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
      RowResults results(estimator_, columns, static_cast<std::size_t>(out[0].size));
      for (std::size_t row = 0; std::cmp_less(row, out[0].size); ++row) {
        if (row % kRowsBetweenPolls == 0) {
          poll();
        }
        try {
          const Result result = results.next();
          double time = std::numeric_limits<double>::infinity();
          if (result.cycles != kInfeasible) {
            include(row, result);
            time = result.seconds(estimator_.target());
          }
          static_cast<std::uint64_t*>(out[0].ptr)[row] = result.cycles;
          static_cast<std::uint64_t*>(out[1].ptr)[row] = result.flops;
          static_cast<double*>(out[2].ptr)[row] = time;
        } catch (const Error& error) {
          throw error.within(fmt::format("element {}", row));
        }
      }
    });
    if (doubtful) {
      std::vector<ValueView> views(columns.size());
      std::ranges::transform(columns, views.begin(),
                             [row = *doubtful](const Column& column) { return column[row]; });
      warnOf(views, 2);
    }
    return py::make_tuple(spelling(runsOn), spelling(worst));
  }

private:
  /// A bound estimator gives no reasons, so this asks again by name.
  void warnOf(std::span<const ValueView> values, int level) const {
    Fields fields = fixed_;
    for (std::size_t i = 0; i != values.size(); ++i) {
      const auto layouts = std::ranges::find(fields, varying_[i], &Field::name);
      if (layouts == fields.end()) {
        fields.emplace_back(varying_[i], Value(values[i]));
      } else {
        *layouts = Field(varying_[i], Value(values[i]), layouts->view().layouts());
      }
    }
    warnAbout(vertex_, answer(vertex_, fields, estimator_.target(), strict_).warnings, level);
  }

  VertexType vertex_;
  std::vector<std::string> varying_;
  Fields fixed_;
  BoundEstimator estimator_;
  ResultMaker makeResult_;
  bool strict_;
};

/// The slot behind `__call__`. pybind11's own dispatch would take longer than all the rest.
PyObject* callBound(PyObject* self, PyObject* arguments, PyObject* keywords) {
  const auto held = reinterpret_cast<py::detail::instance*>(self)->get_value_and_holder();
  if (!held.holder_constructed() || (keywords != nullptr && PyDict_Size(keywords) != 0)) {
    PyErr_SetString(PyExc_TypeError, "what `bind` gives takes its values in order, not by name");
    return nullptr;
  }
  try {
    const auto given = py::reinterpret_borrow<py::tuple>(arguments);
    return held.value_ptr<Bound>()->call(self, given).release().ptr();
  } catch (const Error& error) {
    raiseInPython(error);
  } catch (const std::exception&) {
    py::detail::translate_exception(std::current_exception());
  }
  return nullptr;
}

} // namespace

void defineBound(py::module_& module) {
  const py::custom_type_setup callable(
      [](PyHeapTypeObject* type) { type->ht_type.tp_call = callBound; });
  py::class_<Bound>(module, "Bound", callable)
      .def(py::init<const Registry&, std::string_view, const Target&, std::vector<std::string>,
                    const NamedObjects&, const NamedObjects&, bool>())
      .def("_names",
           [](const Bound& bound) {
             return py::make_tuple(bound.vertex().name(), bound.vertex().module(), bound.varying());
           })
      .def("_many", &Bound::many);
}

} // namespace vcost::python

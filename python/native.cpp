// vcost._native: the least that Python needs of the library. The API is in vcost/*.py.
//
// A Registry here is never changed, only copied with additions, so any thread may query one.

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/file.hpp"
#include "query/plan_json.hpp"
#include "query/problem_json.hpp"
#include "query/query.hpp"
#include "report/network/network_report.hpp"
#include "report/network/request.hpp"
#include "targets/loader.hpp"
#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"
#include "vcost/plugin.hpp"
#include "xla/profiles/device_description.hpp"

#include <fmt/core.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>

namespace vcost::python {
namespace {

namespace py = pybind11;

/// Names, each with a value or with layouts, spelled as on the command line.
using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Calls a C function of Python's that may wait for the GIL. Once the interpreter is exiting, that
/// ends a daemon thread by unwinding it, which C++ frames do not survive; it sleeps here instead.
template <typename Call> [[gnu::noinline]] auto sleepingAtExit(const Call& call) {
  // Not a handler: to catch that unwinding inside another handler ends the program.
  const auto sleep = [](const Call* /*call*/) {
    for (;;) {
      std::this_thread::sleep_for(std::chrono::hours(1));
    }
  };
  std::unique_ptr<const Call, decltype(sleep)> ifUnwound(&call);
  const auto returned = call();
  static_cast<void>(ifUnwound.release()); // NOLINT(bugprone-unused-return-value): it owns nothing
  return returned;
}

template <typename Work> void withoutGil(const Work& work) {
  const auto restore = [](PyThreadState* thread) {
    sleepingAtExit([&] {
      PyEval_RestoreThread(thread);
      return true;
    });
  };
  const std::unique_ptr<PyThreadState, decltype(restore)> released(PyEval_SaveThread());
  work();
}

class HeldGil {
public:
  HeldGil() : state_(sleepingAtExit([] { return PyGILState_Ensure(); })) {}
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

private:
  PyGILState_STATE state_;
};

/// Null, with Python's error set, if the function raised.
py::object callPython(const py::object& function, const py::tuple& arguments) {
  return py::reinterpret_steal<py::object>(
      sleepingAtExit([&] { return PyObject_CallObject(function.ptr(), arguments.ptr()); }));
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const py::object raised = callPython(
        py::module_::import("vcost._error").attr("from_native"),
        py::make_tuple(spelling(error.code()), py::bytes(error.what()), py::bytes(error.field())));
    if (raised) {
      PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
    }
  }
}

template <typename Enum> Enum enumerator(std::string_view what, py::handle spelled, Enum last) {
  const auto text = spelled.cast<std::string>();
  std::vector<std::string> known;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (known.emplace_back(spelling(static_cast<Enum>(i))) == text) {
      return static_cast<Enum>(i);
    }
  }
  throw Error(ErrorCode::BadDeclaration, fmt::format("{} is {}, but it must be one of {}", what,
                                                     inQuotes(text), join(known, ", ")));
}

std::optional<RunsOn> toRunsOn(py::handle text) {
  return text.is_none() ? std::nullopt : std::optional(enumerator("runs_on", text, RunsOn::Device));
}

std::optional<Fidelity> toFidelity(py::handle text) {
  return text.is_none() ? std::nullopt
                        : std::optional(enumerator("fidelity", text, Fidelity::Placeholder));
}

Fields toFields(const Assignments& values, const Assignments& layouts) {
  Fields fields;
  for (const auto& [name, text] : values) {
    fields.emplace_back(name, io::parseValue(name, text));
  }
  for (const auto& [name, text] : layouts) {
    io::setLayouts(fields, name, text);
  }
  return fields;
}

py::tuple figures(const Result& result, const Target& target) {
  return py::make_tuple(result.cycles, result.flops, result.seconds(target),
                        spelling(result.runsOn), spelling(result.fidelity));
}

void defineTarget(py::module_& module) {
  py::class_<Target>(module, "Target")
      .def(py::init(&xla::loadTargetOrDevice))
      .def("changed",
           [](const Target& target, const Assignments& changes) {
             Settings settings;
             for (const auto& [key, text] : changes) {
               settings.push_back(targets::parseSetting(fmt::format("{}={}", key, text)));
             }
             return target.with(settings);
           })
      .def("json",
           [](const Target& target) {
             std::string text;
             io::JsonWriter json(text);
             targets::writeTarget(json, target);
             return text;
           })
      .def("vector_width", [](const Target& target, std::string_view name) {
        const Argument type(name);
        if (type.kind() != Argument::Kind::Type) {
          throw Error(ErrorCode::BadArguments,
                      fmt::format("{} is not a type, such as half or float", inQuotes(name)));
        }
        return target.ipu().vectorWidth(type.as<Type>()).value();
      });
}

/// A vertex on loan to a Python function, which could keep it or hand it to another thread.
class LentVertex {
public:
  explicit LentVertex(const Vertex& vertex) : vertex_(&vertex) {}

  void takeBack() { vertex_ = nullptr; }

  const Vertex* operator->() const {
    if (vertex_ == nullptr || borrower_ != std::this_thread::get_id()) {
      throw Error(ErrorCode::BadDeclaration, "a vertex can be read only during the call of its "
                                             "estimator, on that thread; keep its values instead");
    }
    return vertex_;
  }

private:
  const Vertex* vertex_;
  std::thread::id borrower_ = std::this_thread::get_id();
};

void defineVertex(py::module_& module) {
  using Name = std::string_view;
  py::class_<LentVertex>(module, "Vertex")
      .def("name", [](const LentVertex& v) { return v->name(); })
      .def("arguments",
           [](const LentVertex& v) {
             py::list texts;
             for (const Argument& argument : v->arguments()) {
               texts.append(argument.text());
             }
             return texts;
           })
      .def("has", [](const LentVertex& v, Name field) { return v->has(field); })
      .def("number", [](const LentVertex& v, Name field) { return v->number(field).value(); })
      .def("signed_number", [](const LentVertex& v, Name field) { return v->signedNumber(field); })
      .def("real", [](const LentVertex& v, Name field) { return v->real(field); })
      .def("boolean", [](const LentVertex& v, Name field) { return v->boolean(field); })
      .def("list",
           [](const LentVertex& v, Name field) {
             const auto list = v->list(field).stored();
             return std::vector(list.begin(), list.end());
           })
      .def("rows",
           [](const LentVertex& v, Name field) {
             const auto rows = v->rows(field).stored();
             return std::vector(rows.begin(), rows.end());
           })
      .def("layout", [](const LentVertex& v, Name field,
                        std::size_t level) { return spelling(v->layout(field, level)); })
      .def("reject", [](const LentVertex& v, Name field, Name why) { v->reject(field, why); })
      .def("replaced", [](const LentVertex& v, const Target& target) {
        return figures(v->replaced(target), target);
      });
}

/// `callback` returns the members of an Estimate as a tuple, or else a vcost.Error.
/// Not inlined: an estimator's call is flattened, and flattening pybind11 takes minutes.
[[gnu::noinline]] Estimate askPython(const py::object& callback, const Vertex& vertex,
                                     const Target& target) {
  const HeldGil gil;
  const py::object lent = py::cast(LentVertex(vertex));
  const py::object answer = callPython(callback, py::make_tuple(lent, Target(target)));
  lent.cast<LentVertex&>().takeBack();
  if (!answer) {
    throw std::runtime_error(py::error_already_set().what());
  }
  if (!py::isinstance<py::tuple>(answer)) {
    throw Error(enumerator("the error's code", answer.attr("code"), ErrorCode::DoesNotFit),
                answer.attr("message").cast<std::string>(),
                answer.attr("field").cast<std::optional<std::string>>().value_or(""));
  }
  const auto members = answer.cast<py::tuple>();
  return {members[0].cast<std::uint64_t>(), members[1].cast<std::uint64_t>(), toRunsOn(members[2]),
          toFidelity(members[3])};
}

/// A name without arguments stands for the family with any.
Family familyNamed(const std::string& vertex, bool overrides) {
  const VertexName name = VertexName::parse(vertex);
  Family family{.name = name.family};
  if (name.arguments.empty()) {
    family.accepts = [](const Arguments& typed) { return typed; };
  }
  if (!name.arguments.empty() || !overrides) {
    family.combinations = [listed = Combinations({name.arguments})] { return listed; };
  }
  return family;
}

Registry withFunction(Registry registry, const py::object& declaration) {
  const bool overrides = declaration.attr("override").cast<bool>();
  const Estimator estimator = [callback = py::object(declaration.attr("callback"))](
                                  const Vertex& vertex, const Target& target) {
    return askPython(callback, vertex, target);
  };
  registry.addModule(declaration.attr("module").cast<std::string>(), [&](Registry& into) {
    for (const py::handle vertex : declaration.attr("vertices")) {
      Family family = familyNamed(vertex.cast<std::string>(), overrides);
      family.runsOn = toRunsOn(declaration.attr("runs_on"));
      family.fidelity = toFidelity(declaration.attr("fidelity")).value_or(family.fidelity);
      family.estimator = estimator;
      overrides ? into.addOverride(std::move(family)) : into.add(std::move(family));
    }
  });
  return registry;
}

template <auto Load> Registry withFile(Registry registry, const std::string& path) {
  Load(registry, path);
  return registry;
}

/// One field of many queries: the same value for each, or the elements of a contiguous array.
class Column {
public:
  Column(std::string_view field, py::handle source) {
    if (py::isinstance<py::str>(source)) {
      constant_ = io::parseValue(field, source.cast<std::string>());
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

private:
  template <typename Element> [[nodiscard]] Element at(std::size_t row) const {
    return static_cast<const Element*>(array_.ptr)[row];
  }

  Value constant_;
  py::buffer_info array_;
};

struct Bound {
  VertexType vertex;
  BoundEstimator estimator;
  std::vector<std::string> varying;

  [[nodiscard]] py::tuple one(const std::vector<std::string>& texts) const {
    std::vector<Value> values;
    std::vector<ValueView> views;
    views.reserve(texts.size());
    for (std::size_t i = 0; i != texts.size(); ++i) {
      views.push_back(values.emplace_back(io::parseValue(varying.at(i), texts[i])).view());
    }
    return figures(estimator.apply(views), estimator.target());
  }

  /// Fills `cycles`, `flops` and `seconds`; returns the unit of the cycles and the worst fidelity.
  [[nodiscard]] py::tuple many(const py::list& sources, const py::buffer& cycles,
                               const py::buffer& flops, const py::buffer& seconds) const {
    std::vector<Column> columns;
    for (const py::handle source : sources) {
      columns.emplace_back(varying.at(columns.size()), source);
    }
    const std::array out{cycles.request(true), flops.request(true), seconds.request(true)};
    RunsOn runsOn = vertex.runsOn();
    Fidelity worst = vertex.family().fidelity;
    withoutGil([&] {
      std::vector<ValueView> views(columns.size());
      for (std::size_t row = 0; std::cmp_less(row, out[0].size); ++row) {
        try {
          std::transform(columns.begin(), columns.end(), views.begin(),
                         [&](const Column& column) { return column[row]; });
          const Result result = estimator.apply(views);
          if (row != 0 && result.runsOn != runsOn) {
            throw Error(ErrorCode::BadInput, "its cycles are in another unit than those before it; "
                                             "estimate it in another call");
          }
          runsOn = result.runsOn;
          worst = row == 0 ? result.fidelity : std::max(worst, result.fidelity);
          static_cast<std::uint64_t*>(out[0].ptr)[row] = result.cycles;
          static_cast<std::uint64_t*>(out[1].ptr)[row] = result.flops;
          static_cast<double*>(out[2].ptr)[row] = result.seconds(estimator.target());
        } catch (const Error& error) {
          throw error.within(fmt::format("element {}", row));
        }
      }
    });
    return py::make_tuple(spelling(runsOn), spelling(worst));
  }
};

void defineBound(py::module_& module) {
  py::class_<Bound>(module, "Bound")
      .def("name", [](const Bound& bound) { return bound.vertex.name(); })
      .def("module", [](const Bound& bound) { return bound.vertex.module(); })
      .def("one", &Bound::one)
      .def("many", &Bound::many);
}

/// Takes and returns the JSON of `vcost plan batch`.
std::string planAsJson(const Registry& registry, const Target& target, const std::string& problem,
                       std::size_t top, bool useBounds) {
  std::string text;
  withoutGil([&] {
    const planner::Planner planner(registry, target);
    const planner::Plan plan =
        planner.plan(query::readProblem(io::JsonParser().parse(problem)), {top, useBounds});
    io::JsonWriter json(text);
    query::writePlan(json.beginObject(), planner, plan);
    json.endObject();
  });
  return text;
}

/// Returns the JSON of `vcost model`. `request` is a vcost._network.Request.
std::string modelAsJson(const Registry& registry, const py::object& request) {
  using Texts = std::vector<std::string>;
  const auto readType = [&](const char* name) -> std::optional<Type> {
    const auto text = request.attr(name).cast<std::optional<std::string>>();
    return text ? std::optional(report::parseFloatingType(name, *text)) : std::nullopt;
  };
  const model::CostOptions options{
      .type = readType("type"),
      .partialsType = readType("partials_type"),
      .memoryProportion = report::parseProportion(
          "memory_proportion", request.attr("memory_proportion").cast<std::string>())};
  const model::Bindings bindings = report::parseBindings(request.attr("dims").cast<Texts>(),
                                                         request.attr("inputs").cast<Texts>());
  const auto path = request.attr("path").cast<std::string>();
  const auto machines = request.attr("targets").cast<std::vector<Target>>();
  const auto html = request.attr("html").cast<std::optional<std::string>>();
  const bool strict = request.attr("strict").cast<bool>();
  std::string text;
  withoutGil([&] {
    const report::NetworkReport costed =
        report::reportOn(model::loadOnnx(path, bindings), registry, machines, options);
    if (strict) {
      report::requireEveryNodeModelled(costed);
    }
    if (html) {
      io::writeFile(*html, report::networkHtml(costed));
    }
    text = report::networkJson(costed);
  });
  return text;
}

void defineRegistry(py::module_& module) {
  py::class_<Registry>(module, "Registry")
      .def("plan", planAsJson)
      .def("model", modelAsJson)
      .def("with_function", withFunction)
      .def("with_plugin", withFile<loadPlugin>)
      .def("with_estimators", withFile<fit::loadEstimators>)
      .def("families", &Registry::families)
      .def("vertices", &Registry::vertices)
      .def("estimate",
           [](const Registry& registry, std::string_view vertex, const Target& target,
              const Assignments& values, const Assignments& layouts, bool strict) {
             const query::Answer answer =
                 query::answer(registry, {vertex, &target, toFields(values, layouts)}, strict);
             return py::make_tuple(answer.vertex.name(), answer.vertex.module(),
                                   figures(answer.result, target), answer.warnings);
           })
      .def("bind", [](const Registry& registry, std::string_view vertex, const Target& target,
                      const std::vector<std::string>& varying, const Assignments& values,
                      const Assignments& layouts) {
        const VertexType type = registry.resolve(vertex);
        return Bound{type, type.bind(target, varying, toFields(values, layouts)), varying};
      });
  module.def("builtin_registry", [](const std::vector<std::string>& paths) {
    xla::Profiles profiles;
    std::vector<std::string> warnings;
    for (const std::string& path : paths) {
      const std::vector<std::string> more = profiles.load(path);
      warnings.insert(warnings.end(), more.begin(), more.end());
    }
    return std::pair(builtinRegistry(profiles), warnings);
  });
}

} // namespace

// NOLINTNEXTLINE(misc-*, readability-*): pybind11's own code
PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(translate);
  defineTarget(module);
  defineVertex(module);
  defineBound(module);
  defineRegistry(module);
}

} // namespace vcost::python

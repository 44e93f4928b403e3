// A Python function as an estimator.

#include "core/stated_parts.hpp"
#include "core/target_data.hpp"
#include "core/text.hpp"
#include "gil.hpp"
#include "native.hpp"
#include "vcost/error.hpp"
#include "vcost/tunables.hpp"

#include <fmt/core.h>

namespace vcost::python {
namespace {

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

ErrorCode toErrorCode(py::handle text) {
  int last = 0;
  while (spelling(static_cast<ErrorCode>(last + 1)) != "unknown") {
    ++last;
  }
  return enumerator("the error's code", text, static_cast<ErrorCode>(last));
}

/// A vertex on loan to a Python function, which could keep it or hand it to another thread.
class LentVertex {
public:
  LentVertex(const Vertex& vertex, const Target& target, const std::optional<Tuned>& tuned)
      : vertex_(&vertex), target_(&target), tuned_(tuned) {}

  void takeBack() { vertex_ = nullptr; }

  const Vertex* operator->() const {
    if (vertex_ == nullptr || borrower_ != std::this_thread::get_id()) {
      throw Error(ErrorCode::BadDeclaration, "a vertex can be read only during the call of its "
                                             "estimator, on that thread; keep its values instead");
    }
    return vertex_;
  }

  [[nodiscard]] Target target() const {
    static_cast<void>(operator->());
    return *target_;
  }

  [[nodiscard]] double tuned(std::string_view name) const {
    static_cast<void>(operator->());
    if (!tuned_) {
      throw Error(ErrorCode::BadDeclaration, "its estimator reads a tunable, but declares none");
    }
    return (*tuned_)[name];
  }

private:
  const Vertex* vertex_;
  const Target* target_;
  std::optional<Tuned> tuned_;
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
      .def("target", &LentVertex::target)
      .def("tuned", &LentVertex::tuned)
      .def("reject", [](const LentVertex& v, Name field, Name why) { v->reject(field, why); })
      .def("infeasible", [](const LentVertex& v, Name field,
                            Name why) { static_cast<void>(v->infeasible(field, why)); })
      .def("replaced", [](const LentVertex& v, const Target& target) {
        const Result result = v->replaced(target);
        return py::make_tuple(result.cycles, result.flops, spelling(result.runsOn),
                              spelling(result.fidelity));
      });
}

/// An estimator's tunables, and what its declaration says of each estimate.
struct Tuning {
  std::optional<TunableSet> set;
  std::optional<RunsOn> runsOn;
  Fidelity fidelity;
};

/// `callback` returns the members of an Estimate as a tuple, or else a vcost.Error.
/// Not inlined: an estimator's call is flattened, and flattening pybind11 takes minutes.
[[gnu::noinline]] Estimate askPython(const py::object& callback, const Vertex& vertex,
                                     const Target& target, const Tuning& tuning) {
  const std::optional<Tuned> tuned =
      tuning.set ? std::optional(tuning.set->on(target)) : std::nullopt;
  const HeldGil gil;
  const py::object lent = py::cast(LentVertex(vertex, target, tuned));
  const auto identity = reinterpret_cast<std::uintptr_t>(&detail::TargetData::of(target));
  const py::object answer = callPython(callback, py::make_tuple(lent, identity));
  lent.cast<LentVertex&>().takeBack();
  throwIfFailure(answer);
  const auto members = answer.cast<py::tuple>();
  Estimate estimate{members[0].cast<std::uint64_t>(), members[1].cast<std::uint64_t>(),
                    toRunsOn(members[2]), toFidelity(members[3])};
  const auto part = [&](std::size_t index) -> std::optional<Count> {
    return members[index].cast<std::optional<std::uint64_t>>();
  };
  const Parts parts = divideAmong({part(4), part(5), part(6)}, estimate.cycles, vertex, target);
  if (!tuned) {
    return estimate;
  }
  estimate.runsOn = estimate.runsOn ? estimate.runsOn : tuning.runsOn;
  estimate.fidelity = estimate.fidelity.value_or(tuning.fidelity);
  return tuned->judged(vertex, estimate, parts);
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
  const Tuning tuning{declaration.attr("tunables").cast<std::optional<TunableSet>>(),
                      toRunsOn(declaration.attr("runs_on")),
                      toFidelity(declaration.attr("fidelity")).value_or(Fidelity::Rough)};
  const Estimator estimator = [tuning, callback = py::object(declaration.attr("callback"))](
                                  const Vertex& vertex, const Target& target) {
    return askPython(callback, vertex, target, tuning);
  };
  registry.addModule(declaration.attr("module").cast<std::string>(), [&](Registry& into) {
    for (const py::handle vertex : declaration.attr("vertices")) {
      Family family = familyNamed(vertex.cast<std::string>(), overrides);
      family.runsOn = tuning.runsOn;
      family.fidelity = tuning.fidelity;
      family.estimator = estimator;
      overrides ? into.addOverride(std::move(family)) : into.add(std::move(family));
    }
  });
  return registry;
}

} // namespace

void throwIfFailure(const py::object& answer) {
  if (!answer) {
    throw std::runtime_error(py::error_already_set().what());
  }
  if (PyExceptionInstance_Check(answer.ptr())) {
    throw Error(toErrorCode(answer.attr("code")), answer.attr("message").cast<std::string>(),
                answer.attr("field").cast<std::optional<std::string>>().value_or(""));
  }
}

void defineFunctions(py::class_<Registry>& registry, py::module_& module) {
  defineVertex(module);
  using Numbers = std::vector<std::tuple<std::string, double, double, double, double>>;
  py::class_<TunableSet>(module, "TunableSet")
      .def(py::init([](std::string name, const Numbers& given) {
        std::vector<TunableSet::Number> numbers;
        numbers.reserve(given.size());
        for (const auto& [number, prior, least, most, spread] : given) {
          numbers.push_back({number, prior, least, most, spread});
        }
        return TunableSet(std::move(name), std::move(numbers));
      }));
  registry.def("with_function", withFunction);
}

} // namespace vcost::python

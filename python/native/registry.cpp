#include "commands/model/network_report.hpp"
#include "commands/model/request.hpp"
#include "gil.hpp"
#include "io/file.hpp"
#include "io/query.hpp"
#include "machines/ipu/planner/plan_json.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "native.hpp"
#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"
#include "vcost/plugin.hpp"

namespace vcost::python {
namespace {

template <auto Load> Registry withFile(Registry registry, const std::string& path) {
  Load(registry, path);
  return registry;
}

/// Takes and returns the JSON of `vcost plan batch`.
std::string planAsJson(const Registry& registry, const Target& target, const std::string& problem,
                       std::size_t top, bool useBounds) {
  std::string text;
  withoutGil([&] {
    const planner::Planner planner(registry, target);
    const planner::Plan plan =
        planner.plan(planner::readProblem(io::JsonParser().parse(problem)), {top, useBounds});
    io::JsonWriter json(text);
    planner::writePlan(json.beginObject(), planner, plan);
    json.endObject();
  });
  return text;
}

/// Returns the JSON of `vcost model`. `request` is a vcost._network.Request.
std::string modelAsJson(const Registry& registry, const py::object& request) {
  using Texts = std::vector<std::string>;
  const auto readType = [&](const char* name) -> std::optional<Type> {
    const auto text = request.attr(name).cast<std::optional<std::string>>();
    return text ? std::optional(commands::parseFloatingType(name, *text)) : std::nullopt;
  };
  const model::CostOptions options{
      .type = readType("type"),
      .partialsType = readType("partials_type"),
      .memoryProportion = commands::parseProportion(
          "memory_proportion", request.attr("memory_proportion").cast<std::string>())};
  const model::Bindings bindings = commands::parseBindings(request.attr("dims").cast<Texts>(),
                                                           request.attr("inputs").cast<Texts>());
  const auto path = request.attr("path").cast<std::string>();
  const auto machines = request.attr("targets").cast<std::vector<Target>>();
  const auto html = request.attr("html").cast<std::optional<std::string>>();
  const bool strict = request.attr("strict").cast<bool>();
  std::string text;
  withoutGil([&] {
    const commands::NetworkReport costed =
        commands::reportOn(model::loadOnnx(path, bindings), registry, machines, options);
    if (strict) {
      commands::requireEveryNodeModelled(costed);
    }
    if (html) {
      io::writeFile(*html, commands::networkHtml(costed));
    }
    text = commands::networkJson(costed);
  });
  return text;
}

} // namespace

void defineRegistry(py::class_<Registry>& registry, py::module_& module) {
  registry.def("plan", planAsJson)
      .def("model", modelAsJson)
      .def("with_plugin", withFile<loadPlugin>)
      .def("with_estimators", withFile<fit::loadEstimators>)
      .def("families", &Registry::families)
      .def("vertices", &Registry::vertices)
      .def("estimate", [](const Registry& self, std::string_view vertex, const Target& target,
                          const Assignments& values, const Assignments& layouts, bool strict) {
        const io::Answer answer =
            io::answer(self, {vertex, &target, toFields(values, layouts)}, strict);
        return py::make_tuple(answer.vertex.name(), answer.vertex.module(),
                              figures(answer.result, target), answer.warnings);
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

} // namespace vcost::python

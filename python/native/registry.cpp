#include "commands/model/network_report.hpp"
#include "commands/model/request.hpp"
#include "commands/outputs.hpp"
#include "io/file.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "native.hpp"
#include "signals.hpp"
#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"
#include "vcost/plugin.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace vcost::python {
namespace {

template <auto Load> Registry withFile(Registry registry, const std::string& path) {
  Load(registry, path);
  return registry;
}

/// A number or a boolean, or lists of them to any depth.
std::vector<double> readNumbers(io::Json json) {
  if (json.is(io::JsonKind::Boolean)) {
    return {json.boolean() ? 1.0 : 0.0};
  }
  if (!json.is(io::JsonKind::Array)) {
    return {json.real()};
  }
  std::vector<double> numbers;
  for (const io::Json element : json) {
    std::ranges::copy(readNumbers(element), std::back_inserter(numbers));
  }
  return numbers;
}

/// `given` is a vcost._network.Request.
commands::ModelRequest toModelRequest(const py::object& given) {
  const io::JsonBuilder document = toDocument("", given.attr("options"));
  const io::Json options = document.root();
  const auto type = [&](std::string_view key) -> std::optional<Type> {
    const std::optional<io::Json> name = options.find(key);
    return name ? std::optional(commands::floatingTypeNamed(key, name->string())) : std::nullopt;
  };
  const io::Json proportion = options.at("memory_proportion");
  if (!commands::isProportion(proportion.real())) {
    proportion.reject("a number above 0 and at most 1");
  }
  commands::ModelRequest request{.path = given.attr("path").cast<std::string>(),
                                 .targets = given.attr("targets").cast<std::vector<Target>>(),
                                 .options = {.type = type("type"),
                                             .partialsType = type("partials_type"),
                                             .memoryProportion = proportion.real()}};
  for (const io::Json extent : options.at("dims").object()) {
    request.bindings.dims.emplace(extent.key(), extent.count());
  }
  for (const io::Json shape : options.at("inputs").object()) {
    request.bindings.inputs.emplace(shape.key(), planner::readExtents(shape.array(), 1));
  }
  for (const io::Json value : options.at("values").object()) {
    request.bindings.values.emplace(value.key(), readNumbers(value));
  }
  return request;
}

/// Returns the JSON of `vcost model`.
std::string modelAsJson(const Registry& registry, const py::object& given) {
  commands::ModelRequest request = toModelRequest(given);
  const auto html = given.attr("html").cast<std::optional<std::string>>();
  const bool strict = given.attr("strict").cast<bool>();
  std::string text;
  interruptibly([&](const Poll& poll) {
    request.options.progress = asProgress(poll);
    const commands::NetworkReport costed = commands::runModel(registry, request);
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

/// `targets` are names or paths, and `outputs` are paths by their keywords.
void checkOutputPaths(std::vector<std::string> files, const std::vector<std::string>& targets,
                      const std::map<std::string, std::string>& outputs) {
  for (const std::string& target : targets) {
    const std::vector<std::string> behind = commands::filesBehind(target);
    files.insert(files.end(), behind.begin(), behind.end());
  }
  std::vector<commands::NamedPath> read;
  std::vector<commands::NamedPath> written;
  read.reserve(files.size());
  written.reserve(outputs.size());
  for (const std::string& file : files) {
    read.push_back({"input", file});
  }
  for (const auto& [keyword, path] : outputs) {
    written.push_back({keyword, path});
  }
  commands::checkOutputs(read, written);
}

} // namespace

void defineRegistry(py::class_<Registry>& registry, py::module_& module) {
  registry.def("model", modelAsJson)
      .def("with_plugin", withFile<loadPlugin>)
      .def("with_estimators", withFile<fit::loadEstimators>)
      .def("families", &Registry::families)
      .def("vertices", &Registry::vertices);
  module.def("check_outputs", checkOutputPaths);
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

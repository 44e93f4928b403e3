// `model`: Python's keywords as a request, and the machines that keep plans between calls.

#include "commands/model/run.hpp"
#include "commands/spellers.hpp"
#include "grid.hpp"
#include "io/file.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "native.hpp"
#include "signals.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <mutex>

namespace vcost::python {
namespace {

using commands::ModelRequest;

/// The machines refer to the registry, so it lives beside them.
struct KeptPlans {
  explicit KeptPlans(Registry copy) : registry(std::move(copy)), machines(registry) {}

  Registry registry;
  commands::MachinePool machines;
  std::mutex turn;
};

commands::Axes toModelAxes(const py::object& named) {
  commands::Axes axes;
  for (const auto& [name, values] : named.cast<NamedObjects>()) {
    axes.push_back(toAxis(name, values, 0, ModelRequest::kMostPoints));
  }
  return axes;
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

void readModelOptions(io::Json options, ModelRequest& request) {
  const auto read = [&](std::string_view key, auto& value, auto parse) {
    if (const std::optional<io::Json> name = options.find(key)) {
      value = parse(key, name->string());
    }
  };
  read("type", request.options.element, commands::networkTypeNamed);
  read("weight_type", request.weightType, commands::storedTypeNamed);
  read("cache_type", request.cacheType, commands::storedTypeNamed);
  read("partials_type", request.options.partialsType, commands::floatingTypeNamed);
  request.metric = options.at("plot").string();
  const io::Json proportion = options.at("memory_proportion");
  if (!commands::isProportion(proportion.real())) {
    proportion.reject("a number above 0 and at most 1");
  }
  request.options.memoryProportion = proportion.real();
  request.options.useBounds = options.at("use_bounds").boolean();
  request.options.keepsPrograms = options.at("programs").boolean();
  request.strict = options.at("strict").boolean();
  for (const io::Json shape : options.at("inputs").object()) {
    request.bindings.inputs.emplace(shape.key(), planner::readExtents(shape.array(), 1));
  }
  for (const io::Json value : options.at("values").object()) {
    request.bindings.values.emplace(value.key(), readNumbers(value));
  }
}

/// `given` is a vcost._network.Request.
ModelRequest toModelRequest(const py::object& given) {
  ModelRequest request{.paths = given.attr("paths").cast<std::vector<std::string>>(),
                       .targets = given.attr("targets").cast<std::vector<Target>>(),
                       .settings = toModelAxes(given.attr("settings")),
                       .dims = toModelAxes(given.attr("dims")),
                       .counts = toModelAxes(given.attr("counts")),
                       .bindings = {.speller = commands::spellAsPython},
                       .options = {.runtime = given.attr("runtime").cast<std::string>()},
                       .sweeps = given.attr("sweeps").cast<bool>(),
                       .plots = !given.attr("svg").is_none(),
                       .dialect = ModelRequest::Dialect::Keywords};
  readModelOptions(toDocument("", given.attr("options")).root(), request);
  return request;
}

/// Returns the JSON of `vcost model`.
std::string modelAsJson(KeptPlans& plans, const py::object& given) {
  ModelRequest request = toModelRequest(given);
  const auto pathOf = [&](const char* keyword) {
    return given.attr(keyword).cast<std::optional<std::string>>();
  };
  const std::array outputs{std::pair(pathOf("html"), &commands::ModelResult::html),
                           std::pair(pathOf("csv"), &commands::ModelResult::csv),
                           std::pair(pathOf("svg"), &commands::ModelResult::svg)};
  std::string text;
  interruptibly([&](const Poll& poll) {
    request.progress = asProgress(poll);
    request.options.progress = asProgress(poll);
    const std::scoped_lock lock(plans.turn);
    const commands::ModelResult result = commands::runModel(plans.machines, request);
    for (const auto& [path, form] : outputs) {
      if (path) {
        io::writeFile(*path, (result.*form)());
      }
    }
    text = result.json();
  });
  return text;
}

} // namespace

void defineModel(py::module_& module) {
  py::class_<KeptPlans>(module, "Plans").def(py::init<Registry>()).def("model", modelAsJson);
}

} // namespace vcost::python

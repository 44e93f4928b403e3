// `model`: Python's keywords as a request.

#include "model.hpp"

#include "commands/calibrate_runtime.hpp"
#include "commands/model/search.hpp"
#include "commands/spellers.hpp"
#include "draft.hpp"
#include "frontends/transformer/config.hpp"
#include "gil.hpp"
#include "grid.hpp"
#include "io/file.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "signals.hpp"
#include "work/graph_file.hpp"
#include "work/runtime_file.hpp"

#include <algorithm>
#include <array>
#include <iterator>

namespace vcost::python {
namespace {

using commands::ModelRequest;
using commands::ModelResult;
using commands::Subject;

std::string pathOf(py::handle path) {
  return py::module_::import("os").attr("fsencode")(path).cast<std::string>();
}

/// `given` is a pair from vcost._network._subject. `label` stands for a path that it lacks.
Subject toSubject(py::handle given, const std::string& label, const model::FamilyChoice& family) {
  const auto [form, contents] = given.cast<std::pair<std::string, py::object>>();
  if (form == "graph") {
    return {label + form, contents.cast<Draft&>().graph().network()};
  }
  auto text = contents.cast<std::string>();
  if (form == "network") {
    return {label + form, Subject::Onnx{std::move(text)}};
  }
  Subject subject{label + form};
  withoutGil([&, isPath = form == "path"] {
    io::JsonParser parser;
    const std::string finite = model::transformer::withFiniteNumbers(text);
    if (isPath) {
      subject = Subject::at(text, family);
    } else if (const io::Json document = parser.parse(finite); model::isStoredGraph(document)) {
      subject = {label + "graph", model::readGraph(document)};
    } else {
      subject.contents = model::LanguageModel::fromJson(text, family);
    }
  });
  return subject;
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

/// The keywords of vcost.model. One that is None is not given.
struct ModelKeywords {
  py::dict all;

  [[nodiscard]] bool has(const char* key) const { return !all[key].is_none(); }
  [[nodiscard]] bool flag(const char* key) const { return py::bool_(py::object(all[key])); }
  [[nodiscard]] std::optional<std::string> path(const char* key) const {
    return has(key) ? std::optional(pathOf(all[key])) : std::nullopt;
  }
  void read(const char* key, const auto& reader) const {
    if (has(key)) {
      reader(toDocument(key, all[key]).root());
    }
  }
};

/// A sequence asks for a sweep, even if it has one value.
void readAxes(const ModelKeywords& given, ModelRequest& request) {
  const auto add = [&](commands::Axes& axes, const std::string& name, const py::object& values) {
    axes.push_back(toAxis(name, values, 0, ModelRequest::kMostPoints));
    request.sweeps = request.sweeps || toDocument(name, values).root().is(io::JsonKind::Array);
  };
  for (const auto& [key, axes] :
       {std::pair("settings", &request.settings), {"dims", &request.dims}}) {
    for (const auto& [name, values] : given.all[key].cast<NamedObjects>()) {
      add(*axes, name, values);
    }
  }
  for (const std::string_view count : ModelRequest::kCounts) {
    if (const std::string keyword = commands::keywordOf(count); given.has(keyword.c_str())) {
      add(request.counts, std::string(count), given.all[keyword.c_str()]);
    }
  }
}

void readValues(const ModelKeywords& given, ModelRequest& request) {
  const auto readType = [&](const char* key, std::optional<Element>& type, auto named) {
    given.read(key, [&](io::Json name) { type = named(key, name.string()); });
  };
  given.read("like", [&](io::Json name) { request.family.like = name.string(); });
  request.family.file = given.path("family").value_or("");
  readType("type", request.options.element, commands::networkTypeNamed);
  readType("weight_type", request.weightType, commands::storedTypeNamed);
  readType("cache_type", request.cacheType, commands::storedTypeNamed);
  readType("partials_type", request.options.partialsType, commands::floatingTypeNamed);
  commands::readTrainingChoices(request, [&](const char* key) {
    std::optional<std::string> text;
    given.read(key, [&](io::Json name) { text = name.string(); });
    return text;
  });
  given.read("plot", [&](io::Json metric) { request.metric = metric.string(); });
  given.read("memory_proportion", [&](io::Json proportion) {
    if (!commands::isProportion(proportion.real())) {
      proportion.reject("a number above 0 and at most 1");
    }
    request.options.memoryProportion = proportion.real();
  });
  given.read("inputs", [&](io::Json shapes) {
    for (const io::Json shape : shapes.object()) {
      request.bindings.inputs.emplace(shape.key(), planner::readExtents(shape.array(), 1));
    }
  });
  given.read("values", [&](io::Json values) {
    for (const io::Json value : values.object()) {
      request.bindings.values.emplace(value.key(), readNumbers(value));
    }
  });
  if (given.has("runtime") && py::hasattr(given.all["runtime"], "keys")) {
    given.read("runtime", [&](io::Json keys) {
      request.options.runtime = model::readRuntime(keys, "custom");
    });
  } else {
    request.options.runtime = given.path("runtime").value_or("");
  }
}

ModelRequest toModelRequest(const py::list& subjects, const ModelKeywords& given) {
  ModelRequest request{.subjects = {},
                       .targets = given.all["target"].cast<std::vector<Target>>(),
                       // Threads that call Python would only fight over the GIL.
                       .options = {.threads = given.flag("calls_python") ? 1U : 0U,
                                   .useBounds = given.flag("use_bounds"),
                                   .keepsPrograms = given.flag("programs"),
                                   .keepsLaunches = given.flag("launches") || given.has("trace") ||
                                                    given.has("xla_profile"),
                                   .keepsGraphs = given.flag("dump_graph"),
                                   .speller = commands::spellAsPython,
                                   .hostTransfers = given.flag("host_transfers")},
                       .trains = given.flag("train"),
                       .sequenceParallel = given.flag("sequence_parallel"),
                       .strict = given.flag("strict"),
                       .writesXlaProfile = given.has("xla_profile"),
                       .listsLaunches = given.flag("launches"),
                       .plots = given.has("svg")};
  readAxes(given, request);
  readValues(given, request);
  for (const py::handle subject : subjects) {
    request.subjects.push_back(
        toSubject(subject, request.subjects.empty() ? "" : "changed ", request.family));
  }
  if (request.targets.empty()) {
    request.targets = {commands::usualTarget(request.subjects)};
  }
  return request;
}

/// Gives the JSON of `vcost model`, and what its --dump-graph prints if that is asked for.
py::tuple runWith(const model::Coster& coster, const py::list& subjects, const py::dict& keywords) {
  const ModelKeywords given{keywords};
  ModelRequest request = toModelRequest(subjects, given);
  const std::array outputs{std::pair(given.path("html"), &ModelResult::html),
                           std::pair(given.path("csv"), &ModelResult::csv),
                           std::pair(given.path("svg"), &ModelResult::svg),
                           std::pair(given.path("trace"), &ModelResult::trace),
                           std::pair(given.path("xla_profile"), &ModelResult::xlaProfile)};
  std::string json;
  std::string graphs;
  // A thread waits for its turn at the coster without the GIL, which the one at work may need.
  interruptibly([&](const Poll& poll) {
    request.progress = asProgress(poll);
    request.options.progress = asProgress(poll);
    const ModelResult result = commands::runModel(coster, request);
    for (const auto& [path, form] : outputs) {
      if (path) {
        io::writeFile(*path, (result.*form)());
      }
    }
    json = result.json();
    graphs = request.options.keepsGraphs ? result.graphs() : "";
  });
  return py::make_tuple(json, py::bytes(graphs));
}

/// Gives the JSON of `vcost search`. `keywords` has those of `model` too.
std::string searchWith(const Registry& registry, const py::list& subjects,
                       const py::dict& keywords) {
  const ModelKeywords given{keywords};
  commands::SearchRequest request{.model = toModelRequest(subjects, given),
                                  .targetWords =
                                      keywords["target_words"].cast<std::vector<std::string>>()};
  given.read("total_devices", [&](io::Json count) { request.totalDevices = count.count(); });
  given.read("first_token_seconds",
             [&](io::Json limit) { request.firstTokenSeconds = limit.real(); });
  given.read("token_seconds", [&](io::Json limit) { request.tokenSeconds = limit.real(); });
  const std::optional<std::string> page = given.path("html");
  std::string json;
  interruptibly([&](const Poll& poll) {
    request.model.options.progress = asProgress(poll);
    const ModelResult result = commands::runSearch(registry, request);
    if (page) {
      io::writeFile(*page, result.html());
    }
    json = result.json();
  });
  return json;
}

/// The time alone, and the operators that it leaves out.
py::tuple secondsOf(const model::Coster& coster, Draft& draft) {
  std::vector<model::Layer> layers;
  double seconds = 0;
  withoutGil([&] {
    model::NetworkCost cost = coster.costOf(draft.graph());
    seconds = cost.seconds();
    layers = std::move(cost.layers);
  });
  py::list unmodelled;
  for (const model::Layer& layer : layers) {
    if (layer.status == model::Layer::Status::Unmodelled) {
      unmodelled.append(layer.op + ": " + layer.plan);
    }
  }
  return py::make_tuple(seconds, unmodelled);
}

/// Of a matmul, after any addend. Building its graph from Python would take far longer.
double productSeconds(const model::Coster& coster, const std::string& type,
                      std::vector<model::Shape> shapes) {
  const Element element = parseElement(type).value_or(Element::F32);
  model::Graph g;
  const auto input = [&](std::size_t at) { return g.input(std::move(shapes.at(at)), element); };
  if (shapes.size() == 2) {
    g.matmul(input(0), input(1));
  } else {
    g.kernel([&] { return g.map("add", {g.matmul(input(1), input(2)), input(0)}); });
  }
  double seconds = 0;
  withoutGil([&] { seconds = coster.costOf(g).seconds(); });
  return seconds;
}

} // namespace

ModelRequest modelRequest(const py::list& subjects, const py::dict& keywords) {
  return toModelRequest(subjects, {keywords});
}

void defineModel(py::module_& module) {
  module.attr("TIMED_FIGURES") =
      std::vector<std::string>(commands::kTimedFigures.begin(), commands::kTimedFigures.end());
  module.def("search", searchWith);
  py::class_<model::Coster>(module, "Coster")
      .def(py::init<const Registry&, const Target&>())
      .def("product_seconds", productSeconds)
      .def("seconds", secondsOf)
      .def("model", runWith);
}

} // namespace vcost::python

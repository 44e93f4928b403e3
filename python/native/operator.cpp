// Python functions as the rules of an operator.

#include "vcost/operator.hpp"

#include "draft.hpp"
#include "gil.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "work/graph_file.hpp"

namespace vcost::python {
namespace {

/// A file's names need not be UTF-8.
py::object lenientText(const std::string& text) {
  return py::bytes(text).attr("decode")("utf-8", "replace");
}

/// The members of each vcost.Tensor.
py::list tensorsOf(const model::Site& site, const model::TensorIds& ids) {
  py::list tensors;
  for (const std::optional<model::TensorId> id : ids) {
    const model::Tensor* tensor = id ? &site.network->tensors[*id] : nullptr;
    if (tensor == nullptr || !tensor->shape) {
      tensors.append(py::none());
      continue;
    }
    tensors.append(py::make_tuple(
        py::tuple(py::cast(*tensor->shape)), spelling(tensor->element), tensor->constant,
        tensor->integers ? py::cast(tensor->integers) : py::cast(tensor->reals)));
  }
  return tensors;
}

/// `callback` is a vcost._operator.NodeCallback, which takes `more` after the node.
py::object callWithNode(const py::object& callback, const model::Site& site, const auto&... more) {
  const model::Node& node = *site.node;
  const py::dict attributes;
  for (const auto& [name, value] : node.attributes) {
    const auto* text = std::get_if<std::string>(&value);
    attributes[lenientText(name)] = text != nullptr ? lenientText(*text) : py::cast(value);
  }
  py::object answer =
      callPython(callback, py::make_tuple(lenientText(node.name), node.op, node.opset, attributes,
                                          tensorsOf(site, node.inputs),
                                          tensorsOf(site, node.outputs), more...));
  throwIfFailure(answer);
  return answer;
}

io::JsonBuilder askAboutNode(const py::object& callback, const model::Site& site) {
  const HeldGil gil;
  return toDocument("", callWithNode(callback, site));
}

std::vector<model::Tensor> askShapes(const py::object& callback, const model::Site& site) {
  const io::JsonBuilder answer = askAboutNode(callback, site);
  std::vector<model::Tensor> tensors;
  for (const io::Json given : answer.root()) {
    tensors.push_back({.name = {},
                       .element = model::readElement(given.at("type")),
                       .shape = planner::readExtents(given.at("shape").array(), 0)});
  }
  return tensors;
}

model::Work askWork(const py::object& callback, const model::Site& site) {
  return readWork(askAboutNode(callback, site).root(), site);
}

model::Indices askIndices(const py::object& callback, const model::Site& site) {
  const io::JsonBuilder answer = askAboutNode(callback, site);
  model::Indices indices;
  for (const auto& [key, side] :
       {std::pair("inputs", &indices.inputs), {"outputs", &indices.outputs}}) {
    for (const io::Json letters : answer.root().at(key).array()) {
      side->emplace_back(letters.string());
    }
  }
  if (const std::optional<io::Json> letter = answer.root().find("preferred")) {
    if (letter->string().size() != 1) {
      letter->reject("one letter");
    }
    indices.preferred = letter->string().front();
  }
  return indices;
}

/// A decomposition, or with the gradient of the result, the gradients of the inputs.
model::TensorIds askToBuild(const py::object& callback, const model::Site& site,
                            model::Builder& builder, std::optional<model::TensorId> gradient) {
  const HeldGil gil;
  const auto draft = std::make_shared<Draft>(builder);
  const auto endLoan = [](Draft* lent) { lent->endLoan(); };
  const std::unique_ptr<Draft, decltype(endLoan)> loan(draft.get());
  py::list operands;
  if (gradient) {
    operands.append(draft->valueOf(*gradient));
  }
  for (const std::optional<model::TensorId> id : site.node->inputs) {
    operands.append(id ? draft->valueOf(*id) : py::none());
  }
  model::TensorIds results;
  for (const py::handle result : callWithNode(callback, site, draft, operands)) {
    results.push_back(gradient && result.is_none() ? std::nullopt
                                                   : std::optional(draft->idOf(result)));
  }
  return results;
}

/// The library copies a rule without the GIL, so the copies share one reference.
template <typename Rule>
void setRule(Rule& rule, const py::dict& callbacks, const char* name, auto ask) {
  if (callbacks.contains(name)) {
    rule = [ask, shared = std::make_shared<py::object>(callbacks[name])](auto&&... arguments) {
      return ask(*shared, arguments...);
    };
  }
}

Registry withOperator(Registry registry, const std::string& name, const std::string& module,
                      const py::dict& callbacks) {
  model::Operator rules{.name = name};
  setRule(rules.shapes, callbacks, "shapes", askShapes);
  setRule(rules.lowering, callbacks, "lowering", askWork);
  setRule(rules.decompose, callbacks, "decompose",
          [](const py::object& callback, const model::Site& site, model::Builder& builder) {
            return askToBuild(callback, site, builder, std::nullopt);
          });
  setRule(rules.gradient, callbacks, "gradient", askToBuild);
  setRule(rules.shard, callbacks, "shard", askIndices);
  registry.addModule(module, [&](Registry& into) { into.addOperator(rules); });
  return registry;
}

} // namespace

void defineOperators(py::class_<Registry>& registry) {
  registry.def("with_operator", withOperator);
}

} // namespace vcost::python

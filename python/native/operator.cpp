// Python functions as the shape rule and the lowering of an operator.

#include "vcost/operator.hpp"

#include "gil.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "native.hpp"
#include "work/site/elements.hpp"

namespace vcost::python {
namespace {

/// A file's names need not be UTF-8.
py::object lenientText(const std::string& text) {
  return py::bytes(text).attr("decode")("utf-8", "replace");
}

/// The members of each vcost.Tensor.
py::list tensorsOf(const model::Site& site,
                   const std::vector<std::optional<model::TensorId>>& ids) {
  py::list tensors;
  for (const std::optional<model::TensorId> id : ids) {
    const model::Tensor* tensor = id ? &site.network->tensors[*id] : nullptr;
    if (tensor == nullptr || !tensor->shape) {
      tensors.append(py::none());
      continue;
    }
    tensors.append(py::make_tuple(
        py::tuple(py::cast(*tensor->shape)), spelling(model::storedElement(*tensor)),
        tensor->constant, tensor->integers ? py::cast(tensor->integers) : py::cast(tensor->reals)));
  }
  return tensors;
}

/// `callback` is a vcost._operator.NodeCallback.
io::JsonBuilder askAboutNode(const py::object& callback, const model::Site& site) {
  const HeldGil gil;
  const model::Node& node = *site.node;
  const py::dict attributes;
  for (const auto& [name, value] : node.attributes) {
    const auto* text = std::get_if<std::string>(&value);
    attributes[lenientText(name)] = text != nullptr ? lenientText(*text) : py::cast(value);
  }
  const py::object answer = callPython(
      callback, py::make_tuple(lenientText(node.name), node.op, node.opset, attributes,
                               tensorsOf(site, node.inputs), tensorsOf(site, node.outputs)));
  throwIfFailure(answer);
  return toDocument("", answer);
}

// The library copies these functions without the GIL, so the copies share one reference.

model::ShapeRule shapeRuleOf(const py::object& callback) {
  return [shared = std::make_shared<py::object>(callback)](const model::Site& site) {
    const io::JsonBuilder answer = askAboutNode(*shared, site);
    std::vector<model::Tensor> tensors;
    for (const io::Json given : answer.root()) {
      model::Tensor& tensor = tensors.emplace_back();
      tensor.shape = planner::readExtents(given.at("shape").array(), 0);
      model::setElement(tensor, readElement(given.at("type")));
    }
    return tensors;
  };
}

model::Lowering loweringOf(const py::object& callback) {
  return [shared = std::make_shared<py::object>(callback)](const model::Site& site) {
    const io::JsonBuilder answer = askAboutNode(*shared, site);
    return readWork(answer.root(), site);
  };
}

Registry withOperator(Registry registry, const std::string& name, const std::string& module,
                      const py::object& shapes, const py::object& lowering) {
  registry.addModule(module, [&](Registry& into) {
    into.addOperator({.name = name,
                      .shapes = shapes.is_none() ? nullptr : shapeRuleOf(shapes),
                      .lowering = lowering.is_none() ? nullptr : loweringOf(lowering)});
  });
  return registry;
}

} // namespace

void defineOperators(py::class_<Registry>& registry) {
  registry.def("with_operator", withOperator);
}

} // namespace vcost::python

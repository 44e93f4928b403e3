#include "draft.hpp"

#include "gil.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "vcost/hlo.hpp"
#include "work/attributes.hpp"
#include "work/graph_file.hpp"

#include <fmt/core.h>

namespace vcost::python {
namespace {

using model::TensorId;

struct DraftValue {
  std::shared_ptr<Draft> owner;
  TensorId id;

  [[nodiscard]] const model::Tensor& tensor() const { return owner->builder()[id]; }
};

std::string textIn(std::string_view key, py::handle text) {
  return std::string(toDocument(key, text).root().string());
}

std::uint64_t countIn(std::string_view key, py::handle count) {
  return toDocument(key, count).root().count();
}

std::int64_t axisIn(py::handle axis) {
  const py::dict one(py::arg("axis") = axis);
  const model::Node node{
      .name = {}, .op = {}, .attributes = model::readAttributes(toDocument("", one).root())};
  model::requireOfNode(node.has("axis"), "the axis is missing");
  return node.integer("axis", 0);
}

model::Shape shapeIn(py::handle shape) {
  return planner::readExtents(toDocument("shape", shape).root().array(), 0);
}

Element typeIn(py::handle type) { return model::readElement(toDocument("type", type).root()); }

std::vector<TensorId> idsOf(const Draft& draft, const py::iterable& values) {
  std::vector<TensorId> ids;
  for (const py::handle value : values) {
    ids.push_back(draft.idOf(value));
  }
  return ids;
}

py::list valuesOf(Draft& draft, const std::vector<TensorId>& ids) {
  py::list values;
  for (const TensorId id : ids) {
    values.append(draft.valueOf(id));
  }
  return values;
}

/// The type of the constant that a number stands for; nothing for any other object.
std::optional<Element> literalType(py::handle object) {
  if (py::isinstance<py::bool_>(object)) {
    return Element::Bool;
  }
  const py::module_ numbers = py::module_::import("numbers");
  if (py::isinstance(object, numbers.attr("Integral"))) {
    return Element::S32;
  }
  return py::isinstance(object, numbers.attr("Real")) ? std::optional(Element::F32) : std::nullopt;
}

double numberIn(py::handle number) {
  const io::JsonBuilder document = toDocument("value", number);
  const io::Json json = document.root();
  if (json.is(io::JsonKind::Boolean)) {
    return json.boolean() ? 1 : 0;
  }
  // A mask holds infinities, which no JSON number is.
  return json.is(io::JsonKind::Number) && literalType(number) == Element::F32
             ? number.cast<double>()
             : json.real();
}

py::list applyKind(Draft& draft, py::handle kind, const py::tuple& operands,
                   const py::dict& attributes) {
  const std::string op = textIn("kind", kind);
  model::TensorIds inputs;
  model::Attributes read;
  try {
    for (const py::handle operand : operands) {
      if (operand.is_none()) {
        inputs.emplace_back();
      } else if (const auto type =
                     py::isinstance<DraftValue>(operand) ? std::nullopt : literalType(operand)) {
        const double number = numberIn(operand);
        inputs.emplace_back(draft.builder().constant(number, *type));
      } else {
        inputs.emplace_back(draft.idOf(operand));
      }
    }
    if (!attributes.empty()) {
      read = model::readAttributes(toDocument("", attributes).root());
    }
  } catch (const Error& error) {
    throw error.within(op);
  }
  return valuesOf(draft, draft.builder().applyForAll(op, std::move(inputs), std::move(read)));
}

/// Each of `results` is a shape and a type.
py::list applyUnknown(Draft& draft, const std::string& op, const py::list& operands,
                      const std::vector<std::pair<py::object, py::object>>& results,
                      const py::dict& attributes) {
  model::TensorIds inputs;
  for (const py::handle operand : operands) {
    inputs.push_back(operand.is_none() ? std::nullopt : std::optional(draft.idOf(operand)));
  }
  std::vector<model::Tensor> tensors;
  tensors.reserve(results.size());
  for (const auto& [shape, type] : results) {
    tensors.push_back({.name = {}, .element = typeIn(type), .shape = shapeIn(shape)});
  }
  return valuesOf(
      draft, draft.graph().applyUnknown(op, std::move(inputs), std::move(tensors),
                                        model::readAttributes(toDocument("", attributes).root())));
}

template <auto Owner, auto Add>
py::object declared(Draft& draft, py::handle shape, py::handle type) {
  model::Shape extents = shapeIn(shape);
  const Element element = typeIn(type);
  return draft.valueOf(((draft.*Owner)().*Add)(std::move(extents), element));
}

template <auto Method> void withName(Draft& draft, py::handle name) {
  (draft.graph().*Method)(textIn("name", name));
}

std::shared_ptr<Draft> emptyDraft(const Registry& registry, py::handle axes,
                                  const std::string& runtime) {
  const io::JsonBuilder document = toDocument("mesh", axes);
  model::Mesh mesh;
  for (const io::Json axis : document.root().object()) {
    mesh.emplace_back(axis.key(), axis.count());
  }
  return std::make_shared<Draft>(
      model::Graph({.name = "graph", .mesh = std::move(mesh), .runtime = runtime}, registry));
}

std::shared_ptr<Draft> loadedDraft(const Registry& registry, const std::string& path) {
  std::shared_ptr<Draft> draft;
  withoutGil(
      [&] { draft = std::make_shared<Draft>(model::Graph(model::loadGraph(path), registry)); });
  return draft;
}

std::shared_ptr<Draft> hloDraft(const Registry& registry, const std::string& text) {
  std::shared_ptr<Draft> draft;
  withoutGil(
      [&] { draft = std::make_shared<Draft>(model::Graph(model::parseHlo(text), registry)); });
  return draft;
}

void defineValue(py::module_& module) {
  py::class_<DraftValue>(module, "Value", "A tensor of one graph.")
      .def_property_readonly(
          "shape",
          [](const DraftValue& value) { return py::tuple(py::cast(value.tensor().extents())); })
      .def_property_readonly(
          "type", [](const DraftValue& value) { return spelling(value.tensor().element); })
      .def("__repr__", [](const DraftValue& value) {
        return fmt::format("<vcost.Value {}{}>", spelling(value.tensor().element),
                           model::listText(value.tensor().extents()));
      });
}

using DraftClass = py::class_<Draft, std::shared_ptr<Draft>>;

void defineBuilding(DraftClass& drafts) {
  drafts.def("apply", applyKind)
      .def("mesh", [](Draft& draft) -> model::Mesh::vector { return draft.builder().mesh(); })
      .def("weight", declared<&Draft::builder, &model::Builder::weight>)
      .def("constant",
           [](Draft& draft, py::handle value, py::handle type, py::handle shape) {
             return draft.valueOf(
                 draft.builder().constant(numberIn(value), typeIn(type), shapeIn(shape)));
           })
      .def("slice",
           [](Draft& draft, py::handle x, py::handle axis, py::handle start, py::handle length) {
             return draft.valueOf(draft.builder().slice(
                 draft.idOf(x), axisIn(axis), countIn("start", start), countIn("length", length)));
           })
      .def("concat", [](Draft& draft, const py::iterable& parts, py::handle axis) {
        return draft.valueOf(draft.builder().concat(idsOf(draft, parts), axisIn(axis)));
      });
}

void defineWholeGraphs(DraftClass& drafts) {
  using model::Graph;
  drafts.def(py::init(&emptyDraft))
      .def_static("load", loadedDraft)
      .def_static("from_hlo", hloDraft)
      .def("apply_unknown", applyUnknown)
      .def("knows",
           [](Draft& draft, const std::string& op) { return draft.graph().rulesOf(op) != nullptr; })
      .def("input", declared<&Draft::graph, &Graph::input>)
      .def("state", declared<&Draft::graph, &Graph::state>)
      .def("output",
           [](Draft& draft, const py::tuple& values) {
             for (const TensorId id : idsOf(draft, values)) {
               draft.graph().output(id);
             }
           })
      .def("named", withName<&Graph::named>)
      .def("begin_module", withName<&Graph::beginModule>)
      .def("begin_layer", withName<&Graph::beginLayer>)
      .def("begin_kernel", [](Draft& draft) { draft.graph().beginKernel(); })
      .def("begin_loop",
           [](Draft& draft, py::handle count, const py::tuple& carried, py::handle first) {
             return valuesOf(draft,
                             draft.graph().beginLoop(countIn("count", count), idsOf(draft, carried),
                                                     countIn("first", first)));
           })
      .def("end", [](Draft& draft,
                     const py::iterable& carried) { draft.graph().end(idsOf(draft, carried)); })
      .def("text",
           [](Draft& draft, bool names) { return graphText(draft.graph().network(), names); })
      .def("save", [](Draft& draft, const std::string& path) {
        const model::Network network = draft.graph().network(); // Other threads may go on building.
        withoutGil([&] { saveGraph(network, path); });
      });
}

} // namespace

model::Builder& Draft::builder() {
  if (lent_ != nullptr) {
    return *lent_;
  }
  return graph();
}

model::Graph& Draft::graph() {
  if (!graph_) {
    model::rejectNode("the builder of a decomposition and its values serve only within that call");
  }
  return *graph_;
}

py::object Draft::valueOf(TensorId id) { return py::cast(DraftValue{shared_from_this(), id}); }

TensorId Draft::idOf(py::handle value) const {
  if (!py::isinstance<DraftValue>(value)) {
    model::rejectNode(fmt::format("an object of type {} is given in place of a value of the graph",
                                  Py_TYPE(value.ptr())->tp_name));
  }
  const auto& given = value.cast<const DraftValue&>();
  model::requireOfNode(given.owner.get() == this, "a value of another graph is given");
  return given.id;
}

void defineDrafts(py::module_& module) {
  defineValue(module);
  DraftClass drafts(module, "Draft");
  defineBuilding(drafts);
  defineWholeGraphs(drafts);
}

} // namespace vcost::python

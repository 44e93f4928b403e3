// The stored form of a graph (docs/formats.md).

#include "work/graph_file.hpp"

#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "vcost/work/graph.hpp"
#include "work/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <limits>

namespace vcost::model {
namespace {

using io::Json;
using io::JsonKind;
using io::JsonWriter;

constexpr std::uint64_t kGraphFormatVersion = 1;

/// JSON has no infinity, which masks are made of.
void writeReal(JsonWriter& json, double real) {
  if (std::isfinite(real)) {
    json.value(real);
  } else {
    json.value(std::isnan(real) ? std::string("nan") : fmt::format("{}", real));
  }
}

double readReal(Json json) {
  if (!json.is(JsonKind::String)) {
    return json.real();
  }
  if (json.string() != "nan" && json.string() != "inf" && json.string() != "-inf") {
    json.reject(R"(a number, "inf", "-inf" or "nan")");
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double infinite = json.string() == "inf" ? kInfinity : -kInfinity;
  return json.string() == "nan" ? std::numeric_limits<double>::quiet_NaN() : infinite;
}

void writeReals(JsonWriter& json, const std::vector<double>& reals) {
  json.beginArray();
  std::ranges::for_each(reals, [&](double real) { writeReal(json, real); });
  json.endArray();
}

bool isInteger(Json json) {
  return json.is(JsonKind::Boolean) ||
         (json.is(JsonKind::Number) && json.scalar().kind() != ValueView::Kind::Real);
}

std::int64_t readInteger(Json json) {
  const bool isNegative = isInteger(json) && json.scalar().kind() == ValueView::Kind::Negative;
  if (!isInteger(json) || (!isNegative && json.scalar().size() >> 63U != 0)) {
    json.reject("a whole number of 64 bits");
  }
  return std::bit_cast<std::int64_t>(json.scalar().size());
}

template <typename Read> auto readList(Json list, const Read& read) {
  std::vector<std::invoke_result_t<Read, Json>> all;
  for (const Json each : list.array()) {
    all.push_back(std::invoke(read, each));
  }
  return all;
}

/// A real is wrapped, since JSON does not tell 1.0 from 1.
struct AttributeWriter {
  void operator()(std::int64_t integer) const { json->value(integer); }
  void operator()(const std::string& text) const { json->value(text); }
  void operator()(const std::vector<std::int64_t>& list) const {
    json->beginArray();
    std::ranges::for_each(list, *this);
    json->endArray();
  }
  void operator()(double real) const {
    writeReal(json->beginObject().key("real"), real);
    json->endObject();
  }
  void operator()(const std::vector<double>& list) const {
    writeReals(json->beginObject().key("real"), list);
    json->endObject();
  }

  JsonWriter* json;
};

Attribute readAttribute(Json json) {
  if (json.is(JsonKind::String)) {
    return std::string(json.string());
  }
  bool isWhole = !json.is(JsonKind::Object);
  if (!isWhole) {
    json.allowOnly({"real"});
    json = json.at("real");
  }
  if (!json.is(JsonKind::Array)) {
    return isWhole && isInteger(json) ? Attribute(readInteger(json)) : readReal(json);
  }
  for (const Json each : json) {
    isWhole = isWhole && isInteger(each);
  }
  return isWhole ? Attribute(readList(json, readInteger)) : readList(json, readReal);
}

void writeTensor(JsonWriter& json, const Tensor& tensor) {
  json.beginObject().member("type", spelling(tensor.element));
  if (tensor.shape) {
    json.array("shape", *tensor.shape);
  }
  for (const auto& [key, isSet] : {std::pair("constant", tensor.constant),
                                   {"state", tensor.state},
                                   {"unsigned", tensor.isUnsigned}}) {
    if (isSet) {
      json.member(key, true);
    }
  }
  for (const auto& [key, text] :
       {std::pair("name", &tensor.name), {"unknown", &tensor.whyUnknown}}) {
    if (!text->empty()) {
      json.member(key, *text);
    }
  }
  if (tensor.integers) {
    json.array("integers", *tensor.integers);
  }
  if (tensor.reals) {
    writeReals(json.key("reals"), *tensor.reals);
  }
  if (!tensor.splitBy.empty()) {
    json.key("splitBy").beginArray();
    for (std::size_t dim = 0; dim <= tensor.splitBy.rbegin()->first; ++dim) {
      json.value(tensor.splitBy.contains(dim) ? tensor.splitBy.at(dim) : "");
    }
    json.endArray();
  }
  json.endObject();
}

std::string textAt(Json object, std::string_view key) {
  const std::optional<Json> text = object.find(key);
  return text ? std::string(text->string()) : "";
}

Tensor readTensor(Json json) {
  json.object().allowOnly({"type", "shape", "constant", "state", "unsigned", "name", "unknown",
                           "integers", "reals", "splitBy"});
  const auto isSet = [&](std::string_view key) { return json.find(key) && json.at(key).boolean(); };
  Tensor tensor{.name = textAt(json, "name"),
                .element = readElement(json.at("type")),
                .constant = isSet("constant"),
                .state = isSet("state"),
                .isUnsigned = isSet("unsigned"),
                .whyUnknown = textAt(json, "unknown")};
  if (const auto shape = json.find("shape")) {
    tensor.shape = readList(*shape, &Json::count);
  }
  if (const auto integers = json.find("integers")) {
    tensor.integers = readList(*integers, readInteger);
  }
  if (const auto reals = json.find("reals")) {
    tensor.reals = readList(*reals, readReal);
  }
  if (const auto axes = json.find("splitBy")) {
    for (std::size_t dim = 0; const Json axis : axes->array()) {
      if (!axis.string().empty()) {
        tensor.splitBy[dim] = axis.string();
      }
      ++dim;
    }
  }
  return tensor;
}

void writeNodes(JsonWriter& json, std::string_view key, const std::vector<Node>& nodes) {
  json.key(key).beginArray();
  for (const Node& node : nodes) {
    json.beginObject().member("op", node.op).member("name", node.name);
    if (node.opset != 0) {
      json.member("opset", node.opset);
    }
    for (const auto& [side, ids] :
         {std::pair("inputs", &node.inputs), {"outputs", &node.outputs}}) {
      json.key(side).beginArray();
      for (const std::optional<TensorId> id : *ids) {
        json.value(id ? ValueView(*id) : ValueView());
      }
      json.endArray();
    }
    if (!node.attributes.empty()) {
      json.key("attributes").beginObject();
      for (const auto& [name, value] : node.attributes) {
        std::visit(AttributeWriter{&json.key(name)}, value);
      }
      json.endObject();
    }
    if (!node.body.empty()) {
      writeNodes(json, "body", node.body);
    }
    json.endObject();
  }
  json.endArray();
}

TensorIds idsAt(Json object, std::string_view key) {
  const auto idOf = [](Json id) {
    return id.is(JsonKind::Null) ? std::nullopt : std::optional<TensorId>(id.count());
  };
  return object.find(key) ? readList(object.at(key), idOf) : TensorIds();
}

Node readNode(Json json) {
  json.object().allowOnly({"op", "name", "opset", "inputs", "outputs", "attributes", "body"});
  Node node{.name = textAt(json, "name"),
            .op = std::string(json.at("op").string()),
            .opset = json.find("opset") ? readInteger(json.at("opset")) : 0,
            .inputs = idsAt(json, "inputs"),
            .outputs = idsAt(json, "outputs")};
  if (const auto attributes = json.find("attributes")) {
    node.attributes = readAttributes(*attributes);
  }
  if (const auto body = json.find("body")) {
    node.body = readList(*body, readNode);
  }
  return node;
}

/// An error says which entry of the list is at fault.
template <typename Read> auto readNumbered(Json document, std::string_view key, const Read& read) {
  std::size_t index = 0;
  return readList(document.at(key), [&](Json entry) {
    try {
      ++index;
      return read(entry);
    } catch (const Error& error) {
      throw error.within(fmt::format("{}[{}]", key, index - 1));
    }
  });
}

} // namespace

Element readElement(Json name) {
  const std::optional<Element> element = parseElement(name.string());
  if (!element) {
    name.reject("a type such as f32, bf16 or int8");
  }
  return *element;
}

Attributes readAttributes(Json object) {
  Attributes attributes;
  for (const Json member : object.object()) {
    if (!member.is(JsonKind::Null)) {
      attributes.emplace(member.key(), readAttribute(member));
    }
  }
  return attributes;
}

bool isStoredGraph(Json document) {
  return document.is(JsonKind::Object) && (document.find("nodes") || document.find("tensors"));
}

Network readGraph(Json document) {
  io::checkVersion(document.object(), kGraphFormatVersion);
  document.allowOnly(
      {"version", "note", "mesh", "tensors", "nodes", "inputs", "outputs", "warnings", "runtime"});
  Network network{.name = "graph",
                  .tensors = readNumbered(document, "tensors", readTensor),
                  .nodes = readNumbered(document, "nodes", readNode),
                  .inputs = readList(document.at("inputs"), &Json::count),
                  .outputs = readList(document.at("outputs"), &Json::count)};
  if (const auto warnings = document.find("warnings")) {
    network.warnings = readList(*warnings, [](Json each) { return printable(each.string()); });
  }
  if (const auto runtime = document.find("runtime")) {
    network.runtime = runtime->string();
    if (!std::ranges::all_of(network.runtime, [](char c) { return c >= 'a' && c <= 'z'; })) {
      runtime->reject("the name of a built-in runtime");
    }
  }
  if (const auto mesh = document.find("mesh")) {
    for (const Json axis : mesh->object()) {
      network.mesh.emplace_back(axis.key(), axis.count());
    }
  }
  verify(network);
  return network;
}

std::string graphJson(const Network& network) {
  return io::indented([&](JsonWriter& json) {
    json.beginObject().member("version", kGraphFormatVersion).key("mesh").beginObject();
    for (const auto& [axis, devices] : network.mesh) {
      json.member(axis, devices);
    }
    json.endObject().key("tensors").beginArray();
    for (const Tensor& tensor : network.tensors) {
      writeTensor(json, tensor);
    }
    writeNodes(json.endArray(), "nodes", network.nodes);
    json.array("inputs", network.inputs).array("outputs", network.outputs);
    if (!network.runtime.empty()) {
      json.member("runtime", network.runtime);
    }
    json.array("warnings", network.warnings).endObject();
  });
}

void saveGraph(const Network& network, const std::string& path) {
  const std::string text = graphJson(network);
  // A file that would not open again, as for its depth, is worse than none.
  static_cast<void>(readGraph(io::JsonParser().parse(text)));
  io::writeFile(path, text);
}

Network loadGraph(const std::string& path) {
  Network network = io::readJsonFile(path, readGraph);
  network.name = std::filesystem::path(path).stem().string();
  return network;
}

} // namespace vcost::model

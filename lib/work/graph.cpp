#include "vcost/work/graph.hpp"

#include "work/kinds/kinds.hpp"
#include "work/site/declared.hpp"
#include "work/verifier.hpp"

#include <fmt/format.h>

#include <memory>
#include <ranges>
#include <utility>

namespace vcost::model {
namespace {

/// Most graphs that a search builds are this small.
constexpr std::size_t kUsualSize = 8;

Network emptyNetwork(Mesh mesh) {
  checkMesh(mesh);
  Network network{.name = "graph", .mesh = std::move(mesh)};
  network.tensors.reserve(kUsualSize);
  network.nodes.reserve(kUsualSize / 2);
  return network;
}

std::function<const Operator*(std::string_view)> addedRules(const Registry& registry) {
  Operators added = operatorsIn(registry);
  if (added.empty()) {
    return nullptr;
  }
  for (auto& [name, rules] : added) {
    rules = kinds::completed(std::move(rules), kinds::find(name));
  }
  return [all = std::make_shared<const Operators>(std::move(added))](std::string_view op) {
    const auto found = all->find(op);
    return found == all->end() ? nullptr : &found->second;
  };
}

} // namespace

Graph::Graph(Mesh mesh) : Builder(emptyNetwork(std::move(mesh)), nullptr) {}

Graph::Graph(const Registry& registry, Mesh mesh)
    : Builder(emptyNetwork(std::move(mesh)), addedRules(registry)) {}

Graph::Graph(Network network, const Registry& registry)
    : Builder(std::move(network), addedRules(registry)), operations_(data().tensors.size()) {
  verify(data(), registry);
}

TensorId Graph::input(Shape shape, Element element) {
  return data().inputs.emplace_back(
      add({.name = std::exchange(nextName_, {}), .element = element, .shape = std::move(shape)}));
}

TensorId Graph::weight(Shape shape, Element element) {
  return addStored({.name = {}, .element = element, .shape = std::move(shape), .constant = true});
}

TensorId Graph::state(Shape shape, Element element) {
  return addStored({.name = {}, .element = element, .shape = std::move(shape), .state = true});
}

TensorId Graph::addStored(Tensor&& tensor) {
  const TensorId id = add(std::move(tensor));
  for (Scope& scope : std::views::reverse(scopes_)) {
    if (scope.node && scope.node->is("loop")) {
      scope.node->outputs.emplace_back(id);
      break;
    }
  }
  return id;
}

void Graph::output(TensorId result) {
  static_cast<void>((*this)[result]);
  data().outputs.push_back(result);
}

std::vector<TensorId> Graph::applyUnknown(std::string_view op, TensorIds inputs,
                                          std::vector<Tensor> results, Attributes attributes) {
  requireOfNode(kinds::find(op) == nullptr && op != "loop" && op != "kernel" && op != "yield",
                "an unknown operator cannot have the name of a kind");
  for (const std::optional<TensorId> id : inputs) {
    if (id) {
      static_cast<void>((*this)[*id]);
    }
  }
  std::vector<TensorId> ids;
  ids.reserve(results.size());
  for (Tensor& result : results) {
    ids.push_back(add(std::move(result)));
  }
  place({.name = nameFor(op),
         .op = std::string(op),
         .inputs = std::move(inputs),
         .outputs = {ids.begin(), ids.end()},
         .attributes = std::move(attributes)});
  ++operations_;
  return ids;
}

Graph& Graph::named(std::string_view name) {
  nextName_ = name;
  return *this;
}

std::string Graph::nameFor(std::string_view op) {
  std::string name = prefix_;
  if (nextName_.empty()) {
    const fmt::format_int number(operations_);
    name.append(op.substr(op.rfind('.') + 1)).append(1, '_').append(number.data(), number.size());
  } else {
    name += std::exchange(nextName_, {});
  }
  return name;
}

const Node& Graph::place(Node&& node, const Operator& /*rules*/) {
  if (isCollective(node)) {
    refuseInKernel("a collective");
  }
  ++operations_;
  return place(std::move(node));
}

const Node& Graph::place(Node&& node) {
  for (Scope& scope : std::views::reverse(scopes_)) {
    if (scope.node) {
      return scope.node->body.emplace_back(std::move(node));
    }
  }
  return data().nodes.emplace_back(std::move(node));
}

void Graph::refuseInKernel(std::string_view what) const {
  if (std::ranges::any_of(scopes_, [](const Scope& s) { return s.node && s.node->is("kernel"); })) {
    rejectNode(fmt::format("a kernel cannot hold {}", what));
  }
}

void Graph::begin(std::optional<Node> node) {
  checkDepth(scopes_.size() + 1);
  scopes_.push_back({std::move(node), prefix_.size()});
}

void Graph::beginModule(std::string_view name) {
  begin(std::nullopt);
  prefix_.append(name).append(1, '/');
}

void Graph::beginKernel() {
  refuseInKernel("another");
  begin(Node{.name = {}, .op = "kernel"});
}

void Graph::beginLayer(std::string_view op) {
  requireOfNode(op != "loop" && op != "kernel", "a layer cannot be called a loop or a kernel");
  begin(Node{.name = nameFor(op), .op = std::string(op)});
}

std::vector<TensorId> Graph::beginLoop(std::uint64_t count, const std::vector<TensorId>& carried,
                                       std::uint64_t first) {
  refuseInKernel("a loop");
  checkIterations(count);
  Node loop{.name = std::exchange(nextName_, {}),
            .op = "loop",
            .attributes = {{"count", integerOf(count)}}};
  if (first != 0) {
    loop.attributes.emplace("first", integerOf(first));
  }
  std::vector<TensorId> seen;
  for (const TensorId id : carried) {
    seen.push_back(add({.name = {}, .element = (*this)[id].element, .shape = (*this)[id].shape}));
    loop.inputs.emplace_back(id);
    loop.outputs.emplace_back(seen.back());
  }
  begin(std::move(loop));
  return seen;
}

void Graph::end(const std::vector<TensorId>& carried) {
  requireOfNode(!scopes_.empty(), "there is nothing to end");
  std::optional<Node>& open = scopes_.back().node;
  if (open && open->is("loop")) {
    const Node yield{.name = {}, .op = "yield", .inputs = {carried.begin(), carried.end()}};
    checkCarried(*open, yield, data());
    for (std::size_t index = 0; index != carried.size(); ++index) {
      requireOfNode((*this)[carried[index]].element == (*this)[open->input(index)].element,
                    "a loop's carried value must keep its type");
    }
    open->body.push_back(yield);
  } else {
    requireOfNode(carried.empty(), "only a loop carries values");
  }
  std::optional<Node> node = std::move(open);
  prefix_.resize(scopes_.back().outerPrefix);
  scopes_.pop_back();
  if (node && !node->body.empty()) {
    place(std::move(*node));
  }
}

TensorId Graph::kernel(const std::function<TensorId()>& body) {
  beginKernel();
  return ending({}, body);
}

TensorId Graph::loop(std::uint64_t count, TensorId carried,
                     const std::function<TensorId(TensorId)>& body) {
  const std::vector<TensorId> seen = beginLoop(count, {carried});
  return ending(seen, [&] { return body(seen.front()); });
}

TensorId Graph::ending(const std::vector<TensorId>& carried,
                       const std::function<TensorId()>& body) {
  const std::size_t depth = scopes_.size();
  try {
    const TensorId result = body();
    end(std::vector(carried.size(), result));
    return result;
  } catch (...) {
    if (scopes_.size() == depth) {
      end(carried);
    }
    throw;
  }
}

const Network& Graph::network() const& {
  requireOfNode(scopes_.empty(), "a module, a kernel, a layer or a loop has not ended");
  return data();
}

Network Graph::network() && {
  static_cast<void>(std::as_const(*this).network());
  return std::move(data());
}

} // namespace vcost::model

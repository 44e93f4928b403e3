#include "work/verifier.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "vcost/work/graph.hpp"
#include "work/kinds/kinds.hpp"
#include "work/site/declared.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

class Verifier {
public:
  Verifier(const Network& network, Operators added)
      : network_(&network), added_(std::move(added)), uses_(network.tensors.size()) {}

  void run() {
    checkMesh(network_->mesh);
    for (const Tensor& tensor : network_->tensors) {
      checkShapeLimits(tensor.shape.value_or(Shape()));
    }
    checkAll(network_->nodes, {});
    checkEnds(network_->inputs, "the network's inputs");
    checkEnds(network_->outputs, "the network's outputs");
  }

private:
  enum class Use : std::uint8_t { None, Read, Made };

  /// Where a node stands.
  struct Nesting {
    std::size_t depth = 0;
    Count iterations = 1;
    bool isInKernel = false;
    const Node* yield = nullptr; ///< The one that may stand there.
  };

  Use& useOf(TensorId id) {
    static_cast<void>(network_->tensor(id));
    return uses_[id];
  }

  void checkEnds(const std::vector<TensorId>& ids, std::string_view label) {
    try {
      std::ranges::for_each(ids, [&](TensorId id) { useOf(id); });
    } catch (const Error& error) {
      throw error.within(label);
    }
  }

  void checkAll(const std::vector<Node>& nodes, const Nesting& nesting) {
    for (const Node& node : nodes) {
      Nesting inner;
      try {
        recordUses(node);
        inner = checkPlace(node, nesting);
        checkShapes(node);
      } catch (const Error& error) {
        throw error.within("node " + inQuotes(node.name.empty() ? node.op : node.name));
      }
      checkAll(node.body, inner);
      if (inner.yield != nullptr) {
        checkCarried(node, *inner.yield, *network_);
      }
    }
  }

  void recordUses(const Node& node) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (id) {
        useOf(*id) = std::max(useOf(*id), Use::Read);
      }
    }
    for (const std::optional<TensorId> id : node.outputs) {
      if (id && useOf(*id) != Use::None) {
        rejectNode(fmt::format("it makes the tensor {} ({}), which has been {} already", *id,
                               inQuotes(network_->tensors[*id].name),
                               useOf(*id) == Use::Made ? "made" : "read"));
      }
      if (id) {
        useOf(*id) = Use::Made;
      }
    }
  }

  /// Gives where its body stands.
  static Nesting checkPlace(const Node& node, const Nesting& nesting) {
    const bool isLoop = node.is("loop");
    const bool isKernel = node.is("kernel");
    requireOfNode(!node.is("yield") || &node == nesting.yield, "it must end the body of a loop");
    requireOfNode(!nesting.isInKernel || !(isLoop || isKernel || isCollective(node)),
                  "a kernel cannot hold it");
    Nesting inner{nesting.depth + 1, nesting.iterations, nesting.isInKernel || isKernel};
    if (isLoop) {
      requireOfNode(node.integer("count", -1) >= 0 && node.integer("first", 0) >= 0,
                    "it needs a 'count' that is not negative");
      requireOfNode(!node.body.empty() && node.body.back().is("yield"),
                    "its body must end with a yield");
      checkIterations(node.integer("count", 0));
      inner.iterations *= node.integer("count", 0);
      checkIterations(inner.iterations);
      inner.yield = &node.body.back();
    } else if (isKernel || !node.body.empty()) {
      requireOfNode(node.inputs.empty() && node.outputs.empty(),
                    "its body, and not the node itself, has the inputs and outputs");
    }
    checkDepth(nesting.depth);
    return inner;
  }

  void checkShapes(const Node& node) const {
    const auto own = added_.find(node.op);
    const Operator* kind = kinds::find(node.op);
    const Operator* rules = own != added_.end() && own->second.shapes ? &own->second : kind;
    const auto isKnown = [&](std::optional<TensorId> id) {
      return !id || network_->tensors[*id].shape;
    };
    if (rules == nullptr || !node.body.empty() ||
        (kind == nullptr && !std::ranges::all_of(node.inputs, isKnown))) {
      return;
    }
    const Site site{network_, &node};
    const std::vector<Tensor> results = rules->shapes(site);
    requireOfNode(kind == nullptr || node.outputs.size() == results.size(),
                  "it has another number of results than its kind");
    for (std::size_t index = 0; index != std::min(results.size(), node.outputs.size()); ++index) {
      if (kind != nullptr || node.outputs[index]) {
        const Shape& stated = site.output(index).extents();
        requireShapes(stated == results[index].shape, "its result and what its operands give",
                      stated, results[index].extents());
      }
    }
  }

  const Network* network_;
  Operators added_;
  std::vector<Use> uses_;
};

} // namespace

bool isCollective(const Node& node) {
  return node.op.starts_with("all-") || node.is("reduce-scatter") || node.is("send");
}

void checkMesh(const Mesh& mesh) {
  constexpr std::size_t kMostAxes = 6;
  if (mesh.size() > kMostAxes) {
    throw Error(ErrorCode::Limit, fmt::format("a mesh has at most {} axes", kMostAxes), "mesh");
  }
  for (const auto& [axis, devices] : mesh) {
    if (devices == 0 || devices > kMostDevices) {
      throw Error(devices == 0 ? ErrorCode::BadInput : ErrorCode::Limit,
                  fmt::format("the axis {} of the mesh has {} devices, but must have from 1 to {}",
                              inQuotes(axis), devices, kMostDevices),
                  "mesh");
    }
    if (&mesh.find(axis)->first != &axis) {
      throw Error(ErrorCode::BadInput, fmt::format("the axis {} is given twice", inQuotes(axis)),
                  axis);
    }
  }
}

void checkDepth(std::size_t depth) {
  constexpr std::size_t kDeepestBody = 128;
  if (depth > kDeepestBody) {
    throw Error(ErrorCode::Limit, fmt::format("bodies nest more than {} deep", kDeepestBody));
  }
}

void checkIterations(Count iterations) {
  if (iterations > kMostIterations) {
    throw Error(ErrorCode::Limit,
                fmt::format("it takes more than {} iterations, with those of the loops in it",
                            kMostIterations));
  }
}

void checkCarried(const Node& loop, const Node& yield, const Network& network) {
  try {
    if (yield.inputs.size() != loop.inputs.size() || loop.outputs.size() < loop.inputs.size()) {
      rejectNode(fmt::format("it carries {} values, but is given {} next ones", loop.inputs.size(),
                             yield.inputs.size()));
    }
    const Site outer{&network, &loop};
    for (std::size_t index = 0; index != loop.inputs.size(); ++index) {
      const std::optional<Shape>& first = outer.input(index).shape;
      for (const Tensor* later : {&outer.output(index), &Site{&network, &yield}.input(index)}) {
        if (first && later->shape && loop.integer("count", 0) != 0) {
          requireShapes(first == later->shape, "a carried value and its next one", *first,
                        *later->shape);
        }
      }
    }
  } catch (const Error& error) {
    throw error.within(loop.name.empty() ? "a loop" : "the loop " + inQuotes(loop.name));
  }
}

void verify(const Network& network) { Verifier(network, {}).run(); }

void verify(const Network& network, const Registry& registry) {
  Verifier(network, operatorsIn(registry)).run();
}

} // namespace vcost::model

#include "network/memory.hpp"

#include <algorithm>
#include <numeric>

namespace vcost::model {
namespace {

/// The memory behind a tensor and its views.
struct Buffer {
  Count bytes = 0;
  std::size_t firstLayer = 0;
  std::optional<std::size_t> lastLayer{}; ///< Nothing if it is never needed.
};

bool runsInQuarter(const Work& steps) {
  return std::any_of(steps.begin(), steps.end(), [](const work::Step& step) {
    const auto* product = std::get_if<work::Product>(&step);
    return product != nullptr && product->type == Type::Quarter;
  });
}

/// One for each tensor; that of a view is never needed.
std::vector<Buffer> buffersOf(const Site& whole, const std::vector<lowering::Lowered>& nodes,
                              const std::vector<Layer>& layers) {
  const std::vector<Tensor>& tensors = whole.network->tensors;
  std::vector<Buffer> buffers(tensors.size());
  std::vector<TensorId> owner(tensors.size());
  std::iota(owner.begin(), owner.end(), TensorId{0});
  const auto need = [&](TensorId id, std::size_t layer, bool inQuarter = false) {
    const Tensor& tensor = tensors[id];
    Buffer& buffer = buffers[owner[id]];
    buffer.bytes =
        max(buffer.bytes, inQuarter && tensor.constant ? tensor.elements() : whole.bytesOf(tensor));
    buffer.lastLayer = layer;
  };

  for (std::size_t layer = 0; layer != nodes.size(); ++layer) {
    const Node& node = *nodes[layer].site.node;
    const bool runs = layers[layer].status != Layer::Status::Free;
    for (std::size_t index = 0; runs && index != node.inputs.size(); ++index) {
      if (const auto& id = node.inputs[index]) {
        need(*id, layer, index < 2 && runsInQuarter(nodes[layer].steps));
      }
    }
    for (const auto& id : node.outputs) {
      if (id) {
        buffers[*id].firstLayer = layer;
      }
    }
    const auto result = firstOf(node.outputs);
    const auto source = firstOf(node.inputs);
    if (result && source && isView(nodes[layer].steps)) {
      owner[*result] = owner[*source];
    } else if (result && runs) {
      need(*result, layer);
    }
  }
  for (const TensorId id : whole.network->outputs) {
    need(id, nodes.size() - 1);
  }
  return buffers;
}

} // namespace

bool isView(const Work& steps) {
  return steps.size() == 1 && std::holds_alternative<work::View>(steps.front());
}

void measureMemory(const Site& whole, const std::vector<lowering::Lowered>& nodes,
                   NetworkCost& cost) {
  const std::vector<Layer>& layers = cost.layers;
  Memory& memory = cost.memory;
  if (nodes.empty()) {
    return;
  }
  const std::vector<Buffer> buffers = buffersOf(whole, nodes, layers);
  std::vector<Count> taken(nodes.size());
  std::vector<Count> released(nodes.size());
  for (TensorId id = 0; id != buffers.size(); ++id) {
    const Buffer& buffer = buffers[id];
    if (whole.network->tensors[id].constant) {
      memory.weights = (memory.weights + buffer.bytes).value();
    } else if (buffer.lastLayer) {
      taken[buffer.firstLayer] += buffer.bytes;
      released[*buffer.lastLayer] += buffer.bytes;
    }
  }

  Count live;
  for (std::size_t layer = 0; layer != layers.size(); ++layer) {
    live += taken[layer];
    if (live + layers[layer].tempBytes > Count(memory.activations) + memory.temporaries) {
      memory.activations = live.value();
      memory.temporaries = layers[layer].tempBytes;
      memory.peakLayer = layers[layer].name;
    }
    live -= released[layer];
  }
}

} // namespace vcost::model

#include "work/memory.hpp"

#include "work/operations.hpp"

#include <numeric>

namespace vcost::model {
namespace {

/// The memory behind a tensor and its views.
struct Buffer {
  Count bytes = 0;
  std::size_t firstStep = 0;
  std::optional<std::size_t> lastStep{}; ///< Nothing if it is never needed.
};

/// One for each tensor; that of a view is never needed.
std::vector<Buffer> buffersOf(const WorkGraph& graph) {
  const auto index = [](DataId id) { return static_cast<std::size_t>(id); };
  std::vector<Buffer> buffers(graph.tensors.size());
  std::vector<std::size_t> owner(buffers.size());
  std::iota(owner.begin(), owner.end(), std::size_t{0});
  const auto need = [&](DataId id, std::size_t step, bool inQuarter = false) {
    const WorkTensor& tensor = graph[id];
    Buffer& buffer = buffers[owner[index(id)]];
    buffer.bytes =
        max(buffer.bytes, inQuarter && tensor.constant ? tensor.elements() : tensor.bytes());
    buffer.lastStep = step;
  };
  for (std::size_t at = 0; at != graph.steps.size(); ++at) {
    const WorkStep& step = graph.steps[at];
    if (step.isView()) {
      if (!step.reads.empty()) {
        owner[index(step.writes.front())] = owner[index(step.reads.front())];
      }
      continue;
    }
    const auto* product = firstOf<work::Product>(step.operations);
    for (std::size_t operand = 0; operand != step.reads.size(); ++operand) {
      need(step.reads[operand], at,
           operand < 2 && product != nullptr && product->type == Type::Quarter);
    }
    for (const DataId id : step.writes) {
      buffers[index(id)].firstStep = at;
    }
    if (!step.writes.empty()) {
      need(step.writes.front(), at);
    }
  }
  for (const DataId id : graph.outputs) {
    need(id, graph.steps.size() - 1);
  }
  return buffers;
}

} // namespace

Memory memoryOf(const WorkGraph& graph, std::span<const Count> temporaries) {
  Memory memory;
  const std::size_t steps = graph.steps.size();
  if (steps == 0) {
    return memory;
  }
  const std::vector<Buffer> buffers = buffersOf(graph);
  std::vector<Count> taken(steps);
  std::vector<Count> released(steps);
  for (std::size_t id = 0; id != buffers.size(); ++id) {
    const Buffer& buffer = buffers[id];
    if (graph.tensors[id].constant) {
      memory.weights = (memory.weights + buffer.bytes).value();
    } else if (buffer.lastStep) {
      taken[buffer.firstStep] += buffer.bytes;
      released[*buffer.lastStep] += buffer.bytes;
    }
  }
  Count live;
  for (std::size_t at = 0; at != steps; ++at) {
    live += taken[at];
    if (live + temporaries[at] > Count(memory.activations) + memory.temporaries) {
      memory.activations = live.value();
      memory.temporaries = temporaries[at].value();
      memory.peakLayer = graph[graph.steps[at].sources.front()].name;
    }
    live -= released[at];
  }
  return memory;
}

} // namespace vcost::model

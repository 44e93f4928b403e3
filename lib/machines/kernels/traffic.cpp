#include "machines/kernels/traffic.hpp"

#include "work/steps.hpp"

#include <algorithm>
#include <ranges>

namespace vcost::model {

Element TaskTensors::bulkType() const {
  std::pair<Count, unsigned> largest;
  Element type = Element::F32;
  for (const auto* ids : {&task->writes, &task->reads}) {
    for (const TensorId id : *ids) {
      const std::pair size(tasks->elementsOf(id), bitsOf(tasks->storedType(id)));
      if (size > largest && !tasks->tensor(id).constant) {
        largest = size;
        type = tasks->storedType(id);
      }
    }
  }
  return type;
}

Count TaskTensors::traffic(Count most) const {
  boost::container::small_vector<std::pair<TensorId, Count>, 4> parts;
  Count all;
  for (const TensorId id : task->reads) {
    const auto picksBy = [&](const Operation* each) {
      return each->is("gather") && each->input(1) == id;
    };
    if (tasks->bytesRead(id) > most && std::ranges::any_of(tasks->graph().consumers(id), picksBy)) {
      all += tasks->bytesRead(id); // Indices may be wider than what they pick.
    } else {
      parts.emplace_back(tasks->rootOf(id), tasks->bytesRead(id));
    }
  }
  std::ranges::sort(parts);
  for (auto part = parts.begin(); part != parts.end();) {
    const TensorId root = part->first;
    Count bytes;
    for (; part != parts.end() && part->first == root; ++part) {
      bytes += part->second;
    }
    all += min(bytes, min(most, tasks->tensor(root).bytes()));
  }
  for (const TensorId id : task->writes) {
    const Operation* producer = tasks->graph().producer(id);
    const Operation* maker = tasks->graph().producer(tasks->rootOf(id));
    // An append writes only its part, unless it stands for all that this kernel makes there.
    const bool standsForAll = maker != nullptr && maker->parent == task->operation &&
                              std::ranges::count(task->writes, tasks->rootOf(id)) == 0;
    const bool appends = producer != nullptr && producer->is("append") && !standsForAll;
    all += min(most, appends ? bytesOf(tasks->elementsOf(producer->input(1)), tasks->storedType(id))
                             : tasks->bytesRead(id));
  }
  return all;
}

Count TaskTensors::leastTraffic(bool readsAll) const {
  Count bytes;
  for (const TensorId id : task->writes) {
    const Operation* producer = tasks->graph().producer(id);
    const bool isPartly = tasks->isState(id) || (producer != nullptr && producer->is("append"));
    bytes += isPartly ? 0 : tasks->bytesRead(id);
  }
  for (const TensorId id : task->reads) {
    bytes += readsAll && !tasks->isState(id) ? tasks->bytesRead(id) : 0;
  }
  return bytes;
}

TensorId TaskTensors::asRead(TensorId operand) const {
  if (!task->isKernel() || std::ranges::count(task->reads, operand) != 0) {
    return operand;
  }
  const auto narrow = std::ranges::find_if(task->reads, [&](TensorId id) {
    return tasks->isNarrowerForm(id, operand) && std::ranges::count(task->main->inputs, id) == 0;
  });
  return narrow == task->reads.end() ? operand : *narrow;
}

Count TaskTensors::bytesBeyond(Count resultBytes) const {
  // A bias is too small to count, but the weights of a further product are not.
  const bool hasOneProduct = std::ranges::count_if(task->work, [](const work::Step& step) {
                               return std::holds_alternative<work::Product>(step);
                             }) <= 1;
  Count moved = leastTraffic(false);
  for (const TensorId id : task->reads) {
    const bool isOperand = std::ranges::count(task->main->inputs, id) != 0;
    const bool isLeftOut = tasks->tensor(id).constant && hasOneProduct &&
                           (isOperand || tasks->bytesRead(id) < resultBytes / 64);
    moved += isLeftOut ? 0 : tasks->bytesRead(id);
  }
  // An epilogue that needs an operand too, such as a residual, reads it again.
  const auto isOperandAlone = [&](TensorId id) {
    const bool isReadAgain =
        std::ranges::count(task->reads, id) != 0 &&
        std::ranges::any_of(tasks->graph().consumers(id), [&](const Operation* each) {
          return each != task->main && each->parent == task->operation;
        });
    return !isReadAgain && !(tasks->tensor(id).constant && hasOneProduct);
  };
  for (const std::optional<TensorId> id : task->main->inputs | std::views::take(2)) {
    resultBytes += id && isOperandAlone(*id) ? tasks->bytesRead(asRead(*id)) : 0;
  }
  return minusOrZero(moved, resultBytes);
}

ProductTraffic TaskTensors::trafficOf(const work::Product& product, Element element) const {
  const unsigned bits = bitsOf(element);
  const unsigned wide = std::max(bits, 16U);
  const Site main = tasks->graph().site(*task->main);
  const bool hasStoredWeights = isWhole && main.hasInput(1) && main.input(1).constant;
  // Weights are read as they are stored, whatever stands in for the type that they ask for.
  const bool isKind = task->main->is("matmul") || task->main->is("expert_matmul") ||
                      task->main->op.starts_with("conv");
  const unsigned stored = bitsOf(hasStoredWeights && isKind ? main.input(1).element : product.type);
  ProductTraffic traffic{wide,
                         product.weightBits == 0 ? stored : product.weightBits,
                         wide,
                         fused,
                         hasStoredWeights,
                         product.isTransposed};
  if (!isWhole || !main.hasInput(0) || task->writes.empty()) {
    return traffic;
  }
  // Only a built-in kind is known to multiply its inputs as they come.
  const unsigned input = bitsOf(tasks->storedType(asRead(task->main->input())));
  traffic.inputBits = isKind ? input : std::clamp(input, bits, wide);
  traffic.outputBits = std::clamp(bitsOf(tasks->storedType(task->writes.back())), 8U, 64U);
  if (task->isKernel()) {
    if (isKind && asRead(task->main->input(1)) != task->main->input(1)) {
      traffic.weightBits = bitsOf(tasks->storedType(asRead(task->main->input(1))));
    }
    const planner::Matmul matmul = equivalentMatmul(product);
    const Count results = Count(matmul.groups) * matmul.m * matmul.n;
    traffic.extra.bytes = bytesBeyond(ceilDiv(results, 8) * traffic.outputBits);
  }
  return traffic;
}

} // namespace vcost::model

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
  for (const TensorId id : task->reads) {
    parts.emplace_back(tasks->rootOf(id), tasks->bytesRead(id));
  }
  std::ranges::sort(parts);
  Count all;
  for (auto part = parts.begin(); part != parts.end();) {
    const TensorId root = part->first;
    Count bytes;
    for (; part != parts.end() && part->first == root; ++part) {
      bytes += part->second;
    }
    all += min(bytes, min(most, tasks->tensor(root).bytes()));
  }
  for (const TensorId id : task->writes) {
    all += min(most, tasks->bytesRead(id));
  }
  return all;
}

Count TaskTensors::bytesBeyond(std::size_t operands, Count resultBytes) const {
  // A bias is too small to count, but the weights of a further product are not.
  const bool hasOneProduct = std::ranges::count_if(task->work, [](const work::Step& step) {
                               return std::holds_alternative<work::Product>(step);
                             }) <= 1;
  Count moved;
  for (const TensorId id : task->reads) {
    moved += tasks->tensor(id).constant && hasOneProduct ? 0 : tasks->bytesRead(id);
  }
  for (const TensorId id : task->writes) {
    moved += tasks->isState(id) ? 0 : tasks->bytesRead(id);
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
  for (const std::optional<TensorId> id : task->main->inputs | std::views::take(operands)) {
    resultBytes += id && isOperandAlone(*id) ? tasks->bytesRead(*id) : 0;
  }
  return minusOrZero(moved, resultBytes);
}

ProductTraffic TaskTensors::trafficOf(const work::Product& product, Element element) const {
  const unsigned bits = bitsOf(element);
  const unsigned wide = std::max(bits, 16U);
  ProductTraffic traffic{wide, std::min(bits, product.weightBits == 0 ? bits : product.weightBits),
                         wide};
  const Site main = tasks->graph().site(*task->main);
  traffic.hasStoredWeights = isWhole && main.hasInput(1) && main.input(1).constant;
  if (!isWhole || !main.hasInput(0) || task->writes.empty()) {
    return traffic;
  }
  traffic.inputBits = std::clamp(bitsOf(tasks->storedType(task->main->input())), bits, wide);
  traffic.outputBits = std::clamp(bitsOf(tasks->storedType(task->writes.back())), 8U, 64U);
  if (task->isKernel()) {
    const planner::Matmul matmul = equivalentMatmul(product);
    const Count results = Count(matmul.groups) * matmul.m * matmul.n;
    traffic.extraBytes = bytesBeyond(2, ceilDiv(results, 8) * traffic.outputBits);
  }
  return traffic;
}

} // namespace vcost::model

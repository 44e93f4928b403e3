#include "machines/kernels/traffic.hpp"

#include "work/operations.hpp"

#include <algorithm>
#include <map>

namespace vcost::model {

Element StepTensors::bulkType() const {
  std::vector<DataId> ids = step->writes;
  std::ranges::copy_if(step->reads, std::back_inserter(ids),
                       [&](DataId id) { return !(*graph)[id].constant; });
  const auto size = [&](DataId id) {
    return std::pair((*graph)[id].elements(), bitsOf(storedType(id)));
  };
  return ids.empty() ? Element::F32 : storedType(std::ranges::max(ids, {}, size));
}

Count StepTensors::traffic(Count most) const {
  std::map<DataId, Count> read;
  for (const DataId id : step->reads) {
    Count& bytes = read[graph->rootOf(id)];
    bytes = min(bytes + graph->bytesRead(id), min(most, (*graph)[graph->rootOf(id)].bytes()));
  }
  Count all;
  for (const auto& [id, bytes] : read) {
    all += bytes;
  }
  for (const DataId id : step->writes) {
    all += min(most, graph->bytesRead(id));
  }
  return all;
}

ProductTraffic StepTensors::trafficOf(const work::Product& product, Element element,
                                      bool hasEpilogue) const {
  const unsigned bits = bitsOf(element);
  const unsigned wide = std::max(bits, 16U);
  ProductTraffic traffic{wide, std::min(bits, product.weightBits == 0 ? bits : product.weightBits),
                         wide};
  traffic.hasStoredWeights = isWhole && step->reads.size() > 1 && (*graph)[step->reads[1]].constant;
  if (!isWhole || step->reads.empty() || step->writes.empty()) {
    return traffic;
  }
  traffic.inputBits = std::clamp(bitsOf(storedType(step->reads.front())), bits, wide);
  if (!hasEpilogue) {
    return traffic;
  }
  traffic.outputBits = std::clamp(bitsOf(storedType(step->writes.front())), 8U, 32U);
  const planner::Matmul matmul = equivalentMatmul(product);
  Count beyond;
  for (std::size_t index = 2; index < step->reads.size(); ++index) {
    beyond += (*graph)[step->reads[index]].constant ? 0 : graph->bytesRead(step->reads[index]);
  }
  for (const DataId id : step->writes) {
    beyond += graph->bytesRead(id);
  }
  const Count results = Count(matmul.groups) * matmul.m * matmul.n;
  traffic.extraBytes = minusOrZero(beyond, ceilDiv(results, 8) * traffic.outputBits);
  return traffic;
}

} // namespace vcost::model

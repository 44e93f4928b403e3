#include "popops/families.hpp"

namespace vcost::popops {
namespace {

Count advanceCircularIndex(const Vertex& /*v*/, const IpuTarget& /*ipu*/) { return 8; }

Count offsetCircularIndex(const Vertex& /*v*/, const IpuTarget& /*ipu*/) { return 10; }

FieldSpec circularBufferSize() {
  return field::number("hSize", "Entries in the buffer").atLeast(1).optional();
}

} // namespace

void addCircularBuffers(Registry& registry) {
  registry.add({
      .name = "popops::CircBufIncrIndex",
      .summary = "Advances the index of a circular buffer by one entry",
      .fields = FieldSpecs{circularBufferSize()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<advanceCircularIndex>(),
  });
  registry.add({
      .name = "popops::CircOffset",
      .summary = "Finds the entry at a fixed distance from the index of a circular buffer",
      .fields = FieldSpecs{circularBufferSize(),
                           field::number("offset", "The distance, in entries").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<offsetCircularIndex>(),
  });
}

} // namespace vcost::popops

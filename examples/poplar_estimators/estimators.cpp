// Estimators as they are written for the Poplar SDK: nothing here knows of vcost. The kernels are
// invented.

#include "estimators.hpp"

#include <poputil/VertexTemplates.hpp>
#include <poputil/exceptions.hpp>

using namespace poplar;

namespace acme {
enum class Pairing : std::uint8_t { Adjacent, Halves };
} // namespace acme

template <> struct poputil::VertexTemplateToString<acme::Pairing> {
  // NOLINTNEXTLINE(readability-identifier-naming): PopLibs' name
  static std::string to_string(acme::Pairing pairing) {
    return pairing == acme::Pairing::Halves ? "acme::Pairing::Halves" : "acme::Pairing::Adjacent";
  }
};

namespace acme {
namespace {

VertexPerfEstimate MAKE_PERF_ESTIMATOR_NAME(Rotary)(const VertexIntrospector& vertex,
                                                    const Target& target, const Type& type,
                                                    Pairing pairing) {
  CODELET_FIELD(data);
  CODELET_SCALAR_VAL(headSize, unsigned short);
  if (headSize == 0) {
    throw poputil::poplibs_error("headSize must be at least 1");
  }
  const std::uint64_t workers = target.getNumWorkerContexts();
  const std::uint64_t heads = (data.size() / headSize + workers - 1) / workers;
  const std::uint64_t vectors = headSize / target.getVectorWidth(type);
  const std::uint64_t perHead = 6 + vectors * (pairing == Pairing::Halves ? 3 : 4);
  return {16 + workers * heads * perHead, 3 * data.size()};
}

std::uint64_t MAKE_PERF_ESTIMATOR_NAME(ClearRows)(const VertexIntrospector& vertex,
                                                  const Target& target) {
  CODELET_FIELD(rows);
  std::uint64_t cycles = 5;
  for (unsigned i = 0; i != rows.size(); ++i) {
    cycles += poputil::internal::getUnpackCost(rows.getProfilerVectorLayout(1));
    cycles += 4 + rows[i].size() / target.getFloatVectorWidth();
  }
  return cycles;
}

} // namespace

poputil::internal::PerfEstimatorTable makePerfFunctionTable() {
  return {
      CYCLE_ESTIMATOR_ENTRY(acme, Rotary, HALF, Pairing::Adjacent),
      CYCLE_ESTIMATOR_ENTRY(acme, Rotary, HALF, Pairing::Halves),
      CYCLE_ESTIMATOR_ENTRY(acme, Rotary, FLOAT, Pairing::Halves),
      CYCLE_ESTIMATOR_ENTRY_NOPARAMS(acme, ClearRows),
  };
}

} // namespace acme

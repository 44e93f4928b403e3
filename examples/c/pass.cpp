// A client as a pass of LLVM or MLIR is built: C++17, with neither exceptions nor RTTI. It costs a
// stack of layers with a matmul kernel of its own, and loads the plug-in that it is given, if any.

#include <vcost/vcost.h>

#include <array>
#include <iostream>
#include <memory>

namespace {

template <typename Handle> using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

bool failed(VcostError* error) {
  const Owned<VcostError> owned(error, vcostErrorFree);
  if (owned) {
    std::cout << "error " << vcostErrorCode(error) << ": " << vcostErrorMessage(error) << '\n';
  }
  return owned != nullptr;
}

/// 65,536 multiply-accumulates a cycle.
VcostError* ownMatmul(void* /*data*/, VcostVertex* vertex, const VcostTarget* /*target*/,
                      VcostEstimate* estimate) {
  uint64_t macs = 1;
  for (const char* field : {"b", "m", "n", "k"}) {
    uint64_t extent = 0;
    if (VcostError* error = vcostVertexNumber(vertex, field, &extent)) {
      return error;
    }
    macs *= extent;
  }
  *estimate = {macs / 65536, 2 * macs};
  return nullptr;
}

bool buildLayers(VcostGraph* graph) {
  const std::array<uint64_t, 2> activations{2048, 4096};
  const std::array<uint64_t, 2> weights{4096, 4096};
  std::array<VcostTensor, 2> operands{};
  auto& [x, w] = operands;
  VcostTensor y = 0;
  return !(failed(vcostGraphInput(graph, activations.data(), 2, "bf16", &x)) ||
           failed(vcostGraphBeginLoop(graph, 32, &x, 1)) ||
           failed(vcostGraphWeight(graph, weights.data(), 2, "bf16", &w)) ||
           failed(vcostGraphApply(graph, "matmul", operands.data(), 2, nullptr, 0, &y, 1)) ||
           failed(vcostGraphEnd(graph, &y, 1)) || failed(vcostGraphOutput(graph, y)));
}

bool report(const VcostGraph* graph, const VcostRegistry* registry, const VcostTarget* target) {
  VcostCostOptions options{};
  options.keepsLaunches = true;
  VcostCost* cost = nullptr;
  if (failed(vcostGraphCost(graph, registry, target, &options, &cost))) {
    return false;
  }
  const Owned<VcostCost> owned(cost, vcostCostFree);
  VcostTotals totals{};
  VcostLaunch launch{};
  if (failed(vcostCostTotals(cost, &totals)) || failed(vcostCostLaunch(cost, 0, &launch))) {
    return false;
  }
  std::cout << totals.macs << " MACs, " << totals.memory.weights << " bytes of weights\n"
            << launch.runs << " x " << launch.vertex << " of "
            << static_cast<double>(launch.cycles) / launch.factor << " cycles\n";
  return true;
}

} // namespace

int main(int argc, char** argv) {
  VcostRegistry* registry = nullptr;
  VcostTarget* h100 = nullptr;
  VcostGraph* graph = nullptr;
  VcostEstimator matmul{};
  matmul.vertex = "gpu::Matmul<bf16>";
  matmul.callback = ownMatmul;

  const bool ready = !(failed(vcostRegistryCreate(&registry)) ||
                       (argc > 1 && failed(vcostRegistryLoadPlugin(registry, argv[1]))) ||
                       failed(vcostRegistryOverride(registry, &matmul)) ||
                       failed(vcostTargetLoad(registry, "h100", &h100)) ||
                       failed(vcostGraphCreate(registry, nullptr, 0, &graph)));
  const bool done = ready && buildLayers(graph) && report(graph, registry, h100);
  vcostGraphFree(graph);
  vcostTargetFree(h100);
  vcostRegistryFree(registry);
  return done ? 0 : 1;
}

/* Queries, an estimator and a graph, through the C API. */

#include <vcost/vcost.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(VcostError* error) {
  if (error != NULL) {
    fprintf(stderr, "error %d: %s\n", vcostErrorCode(error), vcostErrorMessage(error));
    vcostErrorFree(error);
    exit(1);
  }
}

static void query(const VcostRegistry* registry, const VcostTarget* ipu2) {
  const VcostField fields[] = {{"data", vcostNumber(1024)}};
  VcostResult result;
  check(vcostEstimate(registry, "NonLinearity1D<half,SWISH>", fields, 1, ipu2, &result, NULL));
  printf("swish: %" PRIu64 " cycles\n", result.cycles);
}

/* `data` is the cycles that a worker spends on each vector. */
static VcostError* rmsNorm(void* data, VcostVertex* vertex, const VcostTarget* target,
                           VcostEstimate* estimate) {
  uint64_t elements = 0;
  double workers = 0;
  VcostError* error = vcostVertexNumber(vertex, "data", &elements);
  if (error != NULL || (error = vcostTargetNumber(target, "workerContexts", &workers)) != NULL) {
    return error;
  }
  if (elements % 4 != 0) {
    return vcostErrorCreate(VCOST_BAD_FIELD, "it needs whole vectors of 4", "data");
  }
  const uint64_t vectors = (elements / 4 + (uint64_t)workers - 1) / (uint64_t)workers;
  estimate->cycles = 20 + (uint64_t)workers * (9 + *(const uint64_t*)data * vectors);
  return NULL;
}

static void addRmsNorm(VcostRegistry* registry) {
  static uint64_t perVector = 3;
  const VcostFieldSpec field = {.name = "data", .kind = VCOST_NUMBER, .least = 4, .most = 65536};
  const VcostEstimator estimator = {.vertex = "acme::RmsNorm<half>",
                                    .callback = rmsNorm,
                                    .data = &perVector,
                                    .fields = &field,
                                    .fieldCount = 1};
  check(vcostRegistryAdd(registry, &estimator));
}

static void bindRmsNorm(const VcostRegistry* registry, const VcostTarget* ipu2) {
  const char* const varying[] = {"data"};
  VcostBound* bound;
  check(vcostBind(registry, "RmsNorm<half>", ipu2, varying, 1, NULL, 0, &bound));

  const uint64_t sizes[] = {1000, 24, 48};
  VcostResult result;
  check(vcostBoundCall(bound, &sizes[0], 1, &result));

  const uint64_t* const columns[] = {sizes};
  uint64_t cycles[3];
  check(vcostBoundColumn(bound, columns, 1, cycles, 3, NULL));
  vcostBoundFree(bound);

  printf("RmsNorm: %" PRIu64 " cycles\n", result.cycles);
  printf("column: %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", cycles[0], cycles[1], cycles[2]);
}

static void costGraph(const VcostRegistry* registry, const VcostTarget* h100) {
  VcostGraph* graph;
  VcostTensor operands[2], product, y;
  check(vcostGraphCreate(registry, NULL, 0, &graph));
  check(vcostGraphInput(graph, (uint64_t[]){2048, 4096}, 2, "bf16", &operands[0]));
  check(vcostGraphWeight(graph, (uint64_t[]){4096, 16384}, 2, "bf16", &operands[1]));
  check(vcostGraphApply(graph, "matmul", operands, 2, NULL, 0, &product, 1));
  check(vcostGraphApply(graph, "gelu", &product, 1, NULL, 0, &y, 1));
  check(vcostGraphOutput(graph, y));

  const VcostCostOptions options = {.runtime = "tensorrt"};
  VcostCost* cost;
  VcostTotals totals;
  check(vcostGraphCost(graph, registry, h100, &options, &cost));
  check(vcostCostTotals(cost, &totals));

  printf("graph: %" PRIu64 " MACs, %s\n", totals.macs, vcostFidelityName(totals.fidelity));
  printf("time %.1f us\n", 1e6 * totals.seconds);
  check(vcostGraphSave(graph, "c_client.json"));
  vcostCostFree(cost);
  vcostGraphFree(graph);
}

int main(void) {
  VcostRegistry* registry;
  VcostTarget *ipu2, *h100;
  check(vcostRegistryCreate(&registry));
  check(vcostTargetLoad(registry, "ipu2", &ipu2));
  check(vcostTargetLoad(registry, "h100", &h100));

  query(registry, ipu2);
  addRmsNorm(registry);
  bindRmsNorm(registry, ipu2);
  costGraph(registry, h100);

  vcostTargetFree(h100);
  vcostTargetFree(ipu2);
  vcostRegistryFree(registry);
  return 0;
}

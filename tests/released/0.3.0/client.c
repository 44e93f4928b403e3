/* A client of the C API of vcost 0.3.0. Usage, in this folder: released_c PLUGIN.so SCRATCH_FILE
 * The note of files/kernels.json gives the formulas behind every time. */

#include <vcost/vcost.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(VcostError* error) {
  if (error != NULL) {
    fprintf(stderr, "error %d: %s\n", vcostErrorCode(error), vcostErrorMessage(error));
    exit(1);
  }
}

/* `*data` cycles for each vector, and room for 4,096 elements. */
static VcostError* clip(void* data, VcostVertex* vertex, const VcostTarget* target, VcostEstimate* estimate) {
  uint64_t elements = 0;
  double lanes = 0;
  check(vcostVertexNumber(vertex, "elements", &elements));
  check(vcostTargetNumber(target, "extra.lanes", &lanes));
  if (elements > 4096) {
    return vcostVertexInfeasible(vertex, "elements", "there is room for 4,096");
  }
  estimate->cycles = *(const uint64_t*)data * elements / (uint64_t)lanes;
  return NULL;
}

static VcostError* slower(void* data, VcostVertex* vertex, const VcostTarget* target, VcostEstimate* estimate) {
  VcostResult old;
  check(vcostVertexReplaced(vertex, target, &old));
  *estimate = (VcostEstimate){.cycles = old.cycles + *(const uint64_t*)data, .flops = old.flops};
  return vcostVertexWarn(vertex, "slowed");
}

static uint64_t five = 5;

static void useQueries(VcostRegistry* registry, const VcostTarget* chip) {
  const VcostFieldSpec field = {.name = "elements", .kind = VCOST_NUMBER, .least = 1};
  check(vcostRegistryAdd(registry, &(VcostEstimator){.vertex = "mine::Clip<half>", .callback = clip, .data = &five, .fields = &field, .fieldCount = 1}));
  /* 640 and 64 elements are 10 vectors and 1. */
  const uint64_t sizes[] = {640, 5000, 64};
  uint64_t cycles[3];
  VcostBound* bound;
  VcostResult result;
  VcostColumnResult all;
  check(vcostBind(registry, "Clip<half>", chip, (const char*[]){"elements"}, 1, NULL, 0, &bound));
  check(vcostBoundColumn(bound, (const uint64_t*[]){sizes}, 1, cycles, 3, &all));
  printf("column: %" PRIu64 " %d %" PRIu64 " %zu\n", cycles[0], cycles[1] == VCOST_INFEASIBLE, cycles[2], all.infeasible);
  VcostError* error = vcostBoundCall(bound, &sizes[1], 1, &result);
  printf("error: %d %s\n", vcostErrorCode(error) == VCOST_DOES_NOT_FIT, vcostErrorField(error));
  vcostErrorFree(error);
  vcostBoundFree(bound);

  /* 64^2 + 1 + 3 */
  const VcostField window[] = {{"sizes", vcostList((uint64_t[]){64, 1}, 2)}, {"rows", vcostNumber(2)}};
  check(vcostEstimate(registry, "toy::Window<f16>", window, 2, chip, &result, NULL));
  printf("window: %" PRIu64 "\n", result.cycles);

  VcostTarget* tuned;
  check(vcostTargetWith(chip, &(VcostField){"tuned.scan.perElement", vcostReal(2.5)}, 1, &tuned));
  check(vcostEstimate(registry, "mine::Scan<f16>", &(VcostField){"elements", vcostNumber(10)}, 1, tuned, &result, NULL));
  printf("plug-in: %" PRIu64 " %s\n", result.cycles, vcostFidelityName(result.fidelity));
  vcostTargetFree(tuned);
}

static void report(const char* path, const VcostRegistry* registry, const VcostTarget* chip) {
  VcostGraph* graph;
  VcostCost* cost;
  VcostTotals totals;
  VcostLaunch launch;
  check(vcostGraphLoad(registry, path, &graph));
  check(vcostGraphCost(graph, registry, chip, &(VcostCostOptions){.keepsLaunches = true}, &cost));
  vcostGraphFree(graph);
  check(vcostCostTotals(cost, &totals));
  check(vcostCostLaunch(cost, 0, &launch));
  printf("graph: %" PRIu64 " %" PRIu64 " %zu, %" PRIu64 " x %s\n", totals.cycles, totals.memory.weights, totals.launchCount, launch.runs, launch.vertex);
  vcostCostFree(cost);
}

/* Four times a product of 1000 + 32 x 64 x 64 / 1024 = 1128 cycles, and an all-reduce of 2256. */
static void saveLoop(const char* path, const VcostRegistry* registry) {
  VcostGraph* graph;
  VcostTensor operands[2], x;
  check(vcostGraphCreate(registry, &(VcostField){"tensor", vcostNumber(2)}, 1, &graph));
  check(vcostGraphInput(graph, (uint64_t[]){32, 64}, 2, "f16", &operands[0]));
  check(vcostGraphBeginLoop(graph, 4, operands, 1));
  check(vcostGraphWeight(graph, (uint64_t[]){64, 64}, 2, "f16", &operands[1]));
  check(vcostGraphBeginKernel(graph));
  check(vcostGraphApply(graph, "matmul", operands, 2, NULL, 0, &x, 1));
  check(vcostGraphApply(graph, "tanh", &x, 1, NULL, 0, &x, 1));
  check(vcostGraphEnd(graph, NULL, 0));
  check(vcostGraphApply(graph, "all-reduce", &x, 1, &(VcostField){"axis", vcostText("tensor")}, 1, &x, 1));
  check(vcostGraphEnd(graph, &x, 1));
  check(vcostGraphOutput(graph, x));
  check(vcostGraphSave(graph, path));
  vcostGraphFree(graph);
}

int main(int argc, char** argv) {
  (void)argc;
  VcostRegistry* registry;
  VcostTarget* chip;
  check(vcostRegistryCreate(&registry));
  check(vcostRegistryLoadPlugin(registry, argv[1]));
  check(vcostRegistryLoadEstimators(registry, "files/kernels.json"));
  check(vcostTargetLoad(registry, "files/chip.json", &chip));
  useQueries(registry, chip);
  saveLoop(argv[2], registry);
  report(argv[2], registry, chip);
  /* main.cpp works out 16624 cycles for this graph, and each of its 7 products now takes 5 more. */
  check(vcostRegistryOverride(registry, &(VcostEstimator){.vertex = "toy::Matmul<f16>", .callback = slower, .data = &five}));
  report("files/graph.json", registry, chip);
  vcostTargetFree(chip);
  vcostRegistryFree(registry);
  return 0;
}

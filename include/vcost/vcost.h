/* The C API, for C99 or later and for C++ without exceptions (docs/c.md). Link libvcost.
 *
 * Errors.    A function that can fail returns null, or else an error for the caller to free. After
 *            a failure, a handle that it was to make is null, and other outputs mean nothing.
 * Ownership. Arguments are borrowed only for the call. Each handle has a function that frees it and
 *            takes null too. Handles may be freed in any order.
 * Threads.   Calls that take a handle as const may share it between threads. Any other call needs
 *            that handle to itself.
 * Arrays.    A pointer and a count. The pointer may be null if the count is zero. */

#ifndef VCOST_VCOST_H
#define VCOST_VCOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Without the detour through the PLT, which is a good part of a bound query. */
#if defined(__GNUC__) && !defined(__clang__)
#define VCOST_CALL __attribute__((noplt))
#else
#define VCOST_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VcostError VcostError;
typedef struct VcostRegistry VcostRegistry;
typedef struct VcostTarget VcostTarget;
typedef struct VcostBound VcostBound;
typedef struct VcostVertex VcostVertex;
typedef struct VcostGraph VcostGraph;
typedef struct VcostCost VcostCost;

/* The release of the library, such as "0.3.0". */
const char* vcostVersion(void);

/* ---- Errors ---- */

/* The codes of docs/formats.md. */
enum {
  VCOST_OK,
  VCOST_BAD_NAME,
  VCOST_UNKNOWN_VERTEX,
  VCOST_BAD_ARGUMENTS,
  VCOST_BAD_FIELD,
  VCOST_BAD_TARGET,
  VCOST_WRONG_TARGET,
  VCOST_OVERFLOW,
  VCOST_BAD_JSON,
  VCOST_BAD_INPUT, /* Also for an argument that is null or out of range. */
  VCOST_IO,
  VCOST_DUPLICATE_VERTEX,
  VCOST_BAD_DECLARATION,
  VCOST_ESTIMATOR_FAILED,
  VCOST_PLACEHOLDER,
  VCOST_LIMIT, /* Also when memory runs out. */
  VCOST_DOES_NOT_FIT
};

/* For an estimator to return; never null. An unknown code becomes VCOST_ESTIMATOR_FAILED. `field`
 * may be null. */
VcostError* vcostErrorCreate(int code, const char* message, const char* field);
void vcostErrorFree(VcostError* error);
/* For null, these give VCOST_OK and "". The texts last as long as the error. */
int vcostErrorCode(const VcostError* error);
const char* vcostErrorMessage(const VcostError* error);
/* The field or key at fault; "" if no single one is. */
const char* vcostErrorField(const VcostError* error);

/* ---- Values: of fields, of a target's keys, and of attributes ---- */

enum {
  VCOST_ABSENT,
  VCOST_NUMBER,
  VCOST_SIGNED,
  VCOST_REAL,
  VCOST_BOOLEAN,
  VCOST_LIST,
  VCOST_ROWS, /* Only for fields. */
  VCOST_TEXT, /* This and the rest are not for fields. */
  VCOST_SIGNED_LIST,
  VCOST_REAL_LIST
};

typedef struct VcostRow {
  const uint64_t* numbers;
  size_t count;
} VcostRow;

/* It refers to its text or list, and does not own it. The functions below make each kind. */
typedef struct VcostValue {
  int kind;
  union {
    uint64_t number; /* Also a boolean, as 0 or 1. */
    int64_t signedNumber;
    double real;
    const uint64_t* list;
    const VcostRow* rows;
    const char* text;
    const int64_t* signedList;
    const double* realList;
  } as;
  size_t count;        /* Of a list's elements, or of rows. */
  const char* layouts; /* Of a field of an IPU's vertex, such as "Span,ShortSpan"; or null. */
} VcostValue;

VcostValue vcostNumber(uint64_t number);
VcostValue vcostSigned(int64_t number);
VcostValue vcostReal(double number);
VcostValue vcostBoolean(bool truth);
VcostValue vcostList(const uint64_t* numbers, size_t count);
VcostValue vcostRows(const VcostRow* rows, size_t count);
VcostValue vcostText(const char* text);
VcostValue vcostSignedList(const int64_t* numbers, size_t count);
VcostValue vcostRealList(const double* numbers, size_t count);

/* A field, a key of a target, an attribute, or an axis of a mesh. */
typedef struct VcostField {
  const char* name;
  VcostValue value;
} VcostField;

/* ---- Registries and targets ---- */

/* With every built-in module. */
VcostError* vcostRegistryCreate(VcostRegistry** registry);
void vcostRegistryFree(VcostRegistry* registry);
/* If these fail, nothing is added. A plug-in is trusted code, and is never unloaded. */
VcostError* vcostRegistryLoadPlugin(VcostRegistry* registry, const char* path);
VcostError* vcostRegistryLoadEstimators(VcostRegistry* registry, const char* path);

/* A built-in target, one that a plug-in has added, or a file, if there is a dot or a slash. */
VcostError* vcostTargetLoad(const VcostRegistry* registry, const char* nameOrPath,
                            VcostTarget** target);
/* The text of a target file. Its kind and its base cannot be a plug-in's. */
VcostError* vcostTargetFromJson(const char* json, VcostTarget** target);
/* A copy with some keys changed. */
VcostError* vcostTargetWith(const VcostTarget* target, const VcostField* keys, size_t count,
                            VcostTarget** changed);
void vcostTargetFree(VcostTarget* target);
/* Any key, such as "clockHz" or "extra.banks". A boolean is 0 or 1. A text lasts as long as the
 * target. If there is no such key, the error is VCOST_BAD_TARGET. */
VcostError* vcostTargetNumber(const VcostTarget* target, const char* key, double* number);
VcostError* vcostTargetText(const VcostTarget* target, const char* key, const char** text);

/* ---- Queries ---- */

enum { VCOST_RUNS_ON_TILE, VCOST_RUNS_ON_WORKER, VCOST_RUNS_ON_DEVICE };

/* Best first. */
enum {
  VCOST_FIDELITY_MEASURED,
  VCOST_FIDELITY_DETAILED,
  VCOST_FIDELITY_FITTED,
  VCOST_FIDELITY_ROUGH,
  VCOST_FIDELITY_PLACEHOLDER
};

/* Such as "fitted"; "" if it is none. */
const char* vcostFidelityName(int fidelity);

typedef struct VcostResult {
  uint64_t cycles; /* In the unit that `runsOn` names. */
  uint64_t flops;
  uint8_t runsOn;
  uint8_t fidelity;
  bool doubtful; /* Whether it comes with a warning. */
} VcostResult;

/* Unless `warnings` is null, it gets a line for each warning, for vcostTextFree. */
VcostError* vcostEstimate(const VcostRegistry* registry, const char* vertex,
                          const VcostField* fields, size_t count, const VcostTarget* target,
                          VcostResult* result, char** warnings);
void vcostTextFree(char* text);
VcostError* vcostResultSeconds(const VcostResult* result, const VcostTarget* target,
                               double* seconds);

/* Resolves a query once, for an inner loop. Each call gives the fields that `varying` names, in
 * that order. `fixed` has the other fields, and the layouts of any. Later overrides do not change
 * it. */
VcostError* vcostBind(const VcostRegistry* registry, const char* vertex, const VcostTarget* target,
                      const char* const* varying, size_t varyingCount, const VcostField* fixed,
                      size_t fixedCount, VcostBound** bound);
void vcostBoundFree(VcostBound* bound);
/* The quickest call, for whole numbers. */
VCOST_CALL VcostError* vcostBoundCall(const VcostBound* bound, const uint64_t* numbers,
                                      size_t count, VcostResult* result);
/* For values of any kind. Rows are copied. */
VCOST_CALL VcostError* vcostBoundApply(const VcostBound* bound, const VcostValue* values,
                                       size_t count, VcostResult* result);

/* The cycles of a candidate that the machine cannot run: 2^62 - 1. */
#define VCOST_INFEASIBLE (UINT64_MAX / 4)

/* What holds for the feasible candidates. */
typedef struct VcostColumnResult {
  uint8_t runsOn;
  uint8_t fidelity; /* The worst. */
  bool doubtful;
  size_t mostDoubtful; /* The position of that candidate, if any is doubtful. */
  size_t infeasible;   /* How many others there are. */
} VcostColumnResult;

/* Estimates many candidates. There is a column for each varying field, and each is as long as
 * `cycles`. One that does not fit gets VCOST_INFEASIBLE. Any other error ends the call, and names
 * the candidate at fault. `result` may be null. */
VcostError* vcostBoundColumn(const VcostBound* bound, const uint64_t* const* columns,
                             size_t columnCount, uint64_t* cycles, size_t candidates,
                             VcostColumnResult* result);

/* ---- Estimators ---- */

typedef struct VcostEstimate {
  uint64_t cycles;
  uint64_t flops;
} VcostEstimate;

/* It fills in `estimate`, which starts as zeros, and returns null; or it returns an error, which
 * vcost frees. `vertex`, `target` and all that is read from them last only for the call. It may be
 * called from several threads at once, and must not leave by longjmp. */
typedef VcostError* (*VcostCallback)(void* data, VcostVertex* vertex, const VcostTarget* target,
                                     VcostEstimate* estimate);

/* Members that are left zero ask for nothing. */
typedef struct VcostFieldSpec {
  const char* name;
  int kind; /* From VCOST_NUMBER to VCOST_ROWS. */
  const char* meaning;
  uint64_t least; /* These two bound a number, or each element of a list. */
  uint64_t most;
  bool optional;
  VcostValue byDefault;
} VcostFieldSpec;

/* Only `vertex` and `callback` are needed. */
typedef struct VcostEstimator {
  const char* vertex; /* With its namespace and template arguments: "acme::Clip<half>". */
  VcostCallback callback;
  void* data;
  /* Called once with `data`, when no registry or bound query needs it, or if adding fails. */
  void (*destroy)(void* data);
  /* If there are none, it takes any fields, which are checked as they are read. */
  const VcostFieldSpec* fields;
  size_t fieldCount;
  const char* runsOn;   /* "tile", "worker" or "device"; by default, as in docs/extending.md. */
  const char* fidelity; /* Such as "detailed"; by default, "rough". */
} VcostEstimator;

VcostError* vcostRegistryAdd(VcostRegistry* registry, const VcostEstimator* estimator);
/* Replaces the estimator of a vertex, for queries and graphs alike. It keeps the old fields. */
VcostError* vcostRegistryOverride(VcostRegistry* registry, const VcostEstimator* estimator);

/* Whether the field has a value, given or by default. */
bool vcostVertexHas(const VcostVertex* vertex, const char* field);
VcostError* vcostVertexNumber(const VcostVertex* vertex, const char* field, uint64_t* number);
/* Reads a field as `kind`, from VCOST_NUMBER to VCOST_ROWS. */
VcostError* vcostVertexField(VcostVertex* vertex, const char* field, int kind, VcostValue* value);
/* In an override: what the estimator that it replaces gives. */
VcostError* vcostVertexReplaced(VcostVertex* vertex, const VcostTarget* target,
                                VcostResult* result);
/* Says that the query is well formed, but that this machine cannot run it. Return what this gives:
 * null in a column call, which marks the candidate, and else VCOST_DOES_NOT_FIT. `field` may be
 * null. */
VcostError* vcostVertexInfeasible(VcostVertex* vertex, const char* field, const char* problem);
/* Makes the result doubtful, and says why. */
VcostError* vcostVertexWarn(VcostVertex* vertex, const char* warning);

/* ---- Graphs (docs/graphs.md). A type is a text, such as "bf16". ---- */

typedef uint64_t VcostTensor;
/* An optional operand that is left out. */
#define VCOST_NO_TENSOR UINT64_MAX

/* With the kinds that the registry has so far. `mesh` has the number of devices along each axis. */
VcostError* vcostGraphCreate(const VcostRegistry* registry, const VcostField* mesh, size_t axes,
                             VcostGraph** graph);
VcostError* vcostGraphLoad(const VcostRegistry* registry, const char* path, VcostGraph** graph);
VcostError* vcostGraphSave(const VcostGraph* graph, const char* path);
void vcostGraphFree(VcostGraph* graph);

VcostError* vcostGraphInput(VcostGraph* graph, const uint64_t* shape, size_t rank, const char* type,
                            VcostTensor* tensor);
VcostError* vcostGraphWeight(VcostGraph* graph, const uint64_t* shape, size_t rank,
                             const char* type, VcostTensor* tensor);
VcostError* vcostGraphState(VcostGraph* graph, const uint64_t* shape, size_t rank, const char* type,
                            VcostTensor* tensor);
/* A scalar that is part of the code. */
VcostError* vcostGraphConstant(VcostGraph* graph, double value, const char* type,
                               VcostTensor* tensor);
/* Adds an operation of any kind, or on failure nothing. It gives the first `resultCount` results,
 * and VCOST_NO_TENSOR for any that the operation does not have. */
VcostError* vcostGraphApply(VcostGraph* graph, const char* kind, const VcostTensor* operands,
                            size_t operandCount, const VcostField* attributes,
                            size_t attributeCount, VcostTensor* results, size_t resultCount);
VcostError* vcostGraphOutput(VcostGraph* graph, VcostTensor tensor);
/* Names the next operation, input, layer or loop. */
VcostError* vcostGraphName(VcostGraph* graph, const char* name);
/* The shape lasts until the graph is changed or freed. */
VcostError* vcostGraphShape(const VcostGraph* graph, VcostTensor tensor, const uint64_t** shape,
                            size_t* rank);

/* Each of these four lasts until vcostGraphEnd. */
VcostError* vcostGraphBeginModule(VcostGraph* graph, const char* name);
VcostError* vcostGraphBeginLayer(VcostGraph* graph, const char* op);
VcostError* vcostGraphBeginKernel(VcostGraph* graph);
/* It replaces each of `carried` by that value as an iteration sees it. */
VcostError* vcostGraphBeginLoop(VcostGraph* graph, uint64_t iterations, VcostTensor* carried,
                                size_t count);
/* A loop takes the next value of each that it carries; later operations read those. */
VcostError* vcostGraphEnd(VcostGraph* graph, const VcostTensor* carried, size_t count);

/* ---- The cost of a graph. Cycles are those of the target's clock. ---- */

/* Members that are left zero have the defaults of `vcost model`. */
typedef struct VcostCostOptions {
  const char* runtime; /* A built-in name or a file. */
  const char* type;
  uint64_t devices;
  uint64_t stages;
  unsigned threads; /* For an IPU's planner; by default, one for each core. */
  bool keepsLaunches;
  bool hostTransfers;
} VcostCostOptions;

/* `options` may be null. */
VcostError* vcostGraphCost(const VcostGraph* graph, const VcostRegistry* registry,
                           const VcostTarget* target, const VcostCostOptions* options,
                           VcostCost** cost);
void vcostCostFree(VcostCost* cost);

/* Of the fullest device, in bytes. */
typedef struct VcostMemory {
  uint64_t weights;
  uint64_t activations;
  uint64_t temporaries;
  uint64_t cache;
  uint64_t total;
  uint64_t capacity; /* Zero if unknown. */
  bool fits;
} VcostMemory;

typedef struct VcostTotals {
  double seconds;
  double runsPerSecond; /* With every stage kept busy. */
  double shareOfPeak;
  uint64_t cycles;
  uint64_t macs;
  uint64_t collectiveBytes;
  VcostMemory memory;
  uint8_t fidelity;  /* The worst. */
  bool isLowerBound; /* Whether some layer is unmodelled. */
  size_t warningCount;
  size_t layerCount;
  size_t launchCount; /* Zero without `keepsLaunches`. */
} VcostTotals;

enum { VCOST_LAYER_COSTED, VCOST_LAYER_FREE, VCOST_LAYER_UNMODELLED };

typedef struct VcostLayer {
  const char* name;
  const char* op;
  const char* plan; /* How it runs, or why it has no cost. */
  uint64_t cycles;
  uint64_t macs;
  uint64_t flops;
  uint64_t bytes;
  uint8_t status;
  uint8_t fidelity;
} VcostLayer;

typedef struct VcostLaunch {
  /* With `fields`, a query. If it is "", no vertex prices the launch, and `activity` names it. */
  const char* vertex;
  const VcostField* fields;
  size_t fieldCount;
  const char* activity;
  const char* stream;
  uint64_t start;  /* Of its first run. */
  uint64_t cycles; /* Of one run. */
  uint64_t runs;
  double factor;         /* Its time over the vertex's own. */
  const size_t* sources; /* The layers that it stands for. */
  size_t sourceCount;
  uint8_t fidelity;
} VcostLaunch;

/* The texts and arrays that these give last as long as `cost`. */
VcostError* vcostCostTotals(const VcostCost* cost, VcostTotals* totals);
VcostError* vcostCostWarning(const VcostCost* cost, size_t index, const char** warning);
VcostError* vcostCostLayer(const VcostCost* cost, size_t index, VcostLayer* layer);
VcostError* vcostCostLaunch(const VcostCost* cost, size_t index, VcostLaunch* launch);

#ifdef __cplusplus
}
#endif

#endif

#pragma once

// The cost of a graph or of a language model. Link `vcost::network`, or with ONNX `vcost::model`.

#include "vcost/lowering.hpp"
#include "vcost/runtime.hpp"
#include "vcost/timeline.hpp"
#include "vcost/work/graph.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vcost::model {

/// The cost of one node. Cycles are those of the target's clock.
struct Layer {
  enum class Status : std::uint8_t {
    Costed,
    Free,      ///< A view, a constant, or folded into another layer; `plan` says which.
    Unmodelled ///< It has no cost here, and `plan` says why.
  };

  std::string name;
  std::string op;
  Status status = Status::Costed;
  /// Of its first output; nothing if unknown.
  std::optional<Shape> outputShape{};
  /// Of all its products: no bias, and padded and masked positions counted.
  std::uint64_t macs = 0;
  std::uint64_t flops = 0;
  /// Its inputs, weights and outputs.
  std::uint64_t bytes = 0;
  std::uint64_t tempBytes = 0; ///< Over the whole chip.
  /// Those of its launches, less what runs beside other work.
  planner::Phases phases{};
  Fidelity fidelity = Fidelity::Detailed;
  /// How it runs, in a line: its vertices and its partition.
  std::string plan{};
  /// The activations that are alive as it starts and as it ends: what a cut there must carry.
  std::uint64_t bytesBefore = 0;
  std::uint64_t bytesAfter = 0;
  /// On an IPU, if `keepsPrograms` is set: the partition of each product, and all the steps.
  std::vector<planner::Partition> partitions{};
  graph::Program program{};
  /// The operator that this node spells out together with others, such as "Attention" or "Gelu".
  /// Empty if it stands for itself.
  std::string partOf{};
  /// If it stands for the iterations of a named loop, its name with "*" for their numbers.
  std::string pattern{};

  struct Share {
    std::uint64_t cycles = 0;
    std::uint64_t flops = 0;
    std::uint64_t bytes = 0;
  };
  /// In a language model, the share of the prefill. The rest is decode.
  Share prefill{};

  [[nodiscard]] Share decoding() const {
    return {cycles() - prefill.cycles, flops - prefill.flops, bytes - prefill.bytes};
  }
  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
};

/// In bytes, over the whole chip.
struct Memory {
  /// The constants that some layer needs, as they are stored.
  std::uint64_t weights = 0;
  /// The live activations and the temporaries at the layer where their sum is largest.
  std::uint64_t activations = 0;
  std::uint64_t temporaries = 0;
  std::string peakLayer{};
  std::uint64_t capacity = 0; ///< Zero if unknown.
  /// The first layer for which no plan fits a tile; empty if there is none.
  std::string oversizedLayer{};
  /// The keys and values that attention keeps from one run to the next.
  std::uint64_t cache = 0;
  /// The rest is for training. The optimiser's state includes any master weights.
  std::uint64_t gradients = 0;
  std::uint64_t optimizer = 0;
  /// What the backward pass needs, of all the micro-batches in flight.
  std::uint64_t savedActivations = 0;
  /// The logits, and the tensors that the loss computes from them.
  std::uint64_t logits = 0;

  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] bool fits() const {
    return oversizedLayer.empty() && (capacity == 0 || total() <= capacity);
  }
};

/// Consecutive layers, such as a stage of a pipeline.
struct RangeCost {
  planner::Phases phases{};
  std::uint64_t macs = 0;
  /// The activations that cross its two ends.
  std::uint64_t bytesIn = 0;
  std::uint64_t bytesOut = 0;
};

/// Consecutive layers on devices of their own.
struct Stage {
  std::size_t firstLayer = 0;
  std::size_t layers = 0;
  /// With the sending of its results to the next stage.
  std::uint64_t cycles = 0;
  std::uint64_t sentBytes = 0;
  Memory memory{};
};

struct GenerationTimes {
  double firstTokenSeconds = 0;
  /// The mean of the steps after the first token.
  double secondsPerToken = 0;
  /// The tokens generated for the whole batch or all clients, over the time of a request.
  double tokensPerSecond = 0;
  /// With every stage kept busy.
  double tokensPerSecondPerDevice = 0;
  /// The rate of one sequence after its first token.
  double tokensPerSecondPerUser = 0;
  /// Of a server: its clients, and how many of their requests run at once. The others queue.
  std::uint64_t concurrency = 0;
  std::uint64_t running = 0;
  double requestSeconds = 0; ///< The first token and all the later ones.
};

/// Of one step. The times are those of the average device.
struct TrainingTimes {
  std::uint64_t microBatches = 1; ///< Of each replica.
  double samplesPerSecond = 0;
  /// These two are zero but for a language model.
  double tokensPerSecond = 0;
  double tokensPerSecondPerDevice = 0;
  /// The share of the peak that goes to products, without those that are recomputed (MFU).
  double modelShareOfPeak = 0;
  double bubbleSeconds = 0;
  /// The collectives and sends that no kernel hides.
  double communicationSeconds = 0;
  double recomputationSeconds = 0;
  double optimizerSeconds = 0;
};

/// Its time is the latency through all stages, and its memory that of the fullest device.
struct NetworkCost {
  Target target;
  /// One for each node, in order.
  std::vector<Layer> layers{};
  Memory memory{};
  /// The machine's peaks for the network's mix of types, for a roofline. On an IPU the bytes are
  /// the exchange's.
  double peakFlopsPerSecond = 0;
  double peakBytesPerSecond = 0;
  std::vector<std::string> warnings{};
  /// Those among the layers' flops that belong to no product.
  std::uint64_t elementwiseFlops = 0;
  /// The whole buffer of every collective, times its runs.
  std::uint64_t collectiveBytes = 0;
  /// Empty on a machine that runs no kernels.
  std::string runtime{};
  /// Of each stage, along all axes of the mesh.
  std::uint64_t devices = 1;
  /// Empty unless there are several.
  std::vector<Stage> stages{};
  /// Only a language model has these.
  std::optional<GenerationTimes> generation{};
  /// If it does not fit in memory, the warning that says so.
  std::string misfit{};
  /// Empty unless `keepsLaunches` is set.
  Timeline timeline{};
  /// If `keepsGraphs` is set, the graph after the passes. A language model has that of its prefill,
  /// and then those of some decode steps.
  std::vector<Network> graphs{};
  /// What `hostTransfers` copies, in both directions together.
  std::uint64_t hostBytes = 0;
  /// What one device's kernels move to and from its memory, and what they find or leave on the
  /// chip.
  std::uint64_t trafficBytes = 0;
  std::uint64_t residentBytes = 0;
  std::uint64_t replicas = 1;
  std::optional<TrainingTimes> training{};
  /// Cycles outside any layer: a request's queueing in a server, or the pipeline bubble.
  std::uint64_t waitCycles = 0;
  /// How often the whole does its layers' MACs: once for each replica and each micro-batch.
  std::uint64_t copies = 1;

  [[nodiscard]] planner::Phases phases() const;
  [[nodiscard]] std::uint64_t cycles() const { return phases().total() + waitCycles; }
  [[nodiscard]] double seconds() const;
  /// `macs` throws Overflow from 2^64 on, which a large step of training can reach.
  [[nodiscard]] std::uint64_t macs() const;
  [[nodiscard]] double realMacs() const;
  /// Of all stages and replicas.
  [[nodiscard]] std::uint64_t allDevices() const;
  /// Runs of the whole network, or requests, with every stage kept busy.
  [[nodiscard]] double runsPerSecond() const;
  /// Twice the multiply-accumulates that are done, over what the peak would do in the time.
  [[nodiscard]] double shareOfPeak() const;
  /// The worst of the costed layers'.
  [[nodiscard]] Fidelity fidelity() const;
  /// Whether some layer is unmodelled.
  [[nodiscard]] bool isLowerBound() const;
  /// Throws BadInput unless these are one layer or more of the network.
  [[nodiscard]] RangeCost range(std::size_t first, std::size_t count) const;
};

/// A step of training (docs/training.md).
struct Training {
  /// What is sharded over the replicas (ZeRO stages 1 to 3). Each includes those before it.
  enum class Shard : std::uint8_t { None, Optimizer, Gradients, Weights };
  enum class Recompute : std::uint8_t { None, Attention, All };
  enum class Optimizer : std::uint8_t { Adam, Sgd, None };

  /// The samples of a step, over all replicas. By default, a language model has its Request's, and
  /// a graph runs once on each replica.
  std::optional<std::uint64_t> batch{};
  /// Of a language model. A graph is one micro-batch, whose samples are its first dimension.
  std::uint64_t microBatch = 1;
  /// The virtual stages, or separate runs of layers, on each stage of the pipeline.
  std::uint64_t interleave = 1;
  /// Whether tensor parallelism also splits the tokens, between its products.
  bool sequenceParallel = false;
  Shard shard = Shard::None;
  Recompute recompute = Recompute::None;
  Optimizer optimizer = Optimizer::Adam;
};

struct CostOptions {
  /// These two are for an IPU's products, as in a planner::Problem.
  std::optional<Element> partialsType{};
  double memoryProportion = 0.6;
  /// For planning, sweeps and searches; zero is one for each core.
  unsigned threads = 0;
  /// Called as each distinct shape has been planned, by one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> progress{};
  /// These add to the operators' own lowerings, or replace them. They change how a node is priced,
  /// and not its `macs`, unless a work::Vertex states them.
  Lowerings lowerings{};
  /// F32, F16 or Bf16 for every floating-point tensor; or F8, F4 or S8 for products, with the rest
  /// F16. By default, the network's own types.
  std::optional<Element> element{};
  /// The software that runs the network. A text is a built-in name or a file (docs/runtimes.md).
  std::variant<std::string, Runtime> runtime{};
  bool useBounds = true; ///< As in planner::SearchOptions.
  bool keepsPrograms = false;
  /// Tensor parallelism over so many devices, which become the axis "tensor" of the mesh.
  std::uint64_t devices = 1;
  /// Of a pipeline, each on devices of its own.
  std::uint64_t stages = 1;
  bool keepsLaunches = false;
  bool keepsGraphs = false;
  /// How a warning names an option.
  Speller speller = spellAsCpp;
  /// Whether the inputs first come from the host, and the outputs then go back to it. The target
  /// needs the key `hostBytesPerSecond`.
  bool hostTransfers = false;
  /// Data parallelism: so many copies of all the stages.
  std::uint64_t replicas = 1;
  /// If it is set, a step of training is costed, and not a forward pass.
  std::optional<Training> training{};
};

namespace transformer {
struct Architecture;
}

/// For a `model_type` that no built-in family has. Give at most one.
struct FamilyChoice {
  std::string like{}; ///< A built-in family, which makes the figures rough.
  std::string file{}; ///< The path of a family file (docs/formats.md).
};

/// A decoder, as the config.json of a Hugging Face model describes it (docs/language-models.md).
struct LanguageModel {
  /// `path` may be the folder that holds the file. An error names the key.
  [[nodiscard]] static LanguageModel fromFile(const std::string& path,
                                              const FamilyChoice& family = {});
  [[nodiscard]] static LanguageModel fromJson(std::string_view json,
                                              const FamilyChoice& family = {});

  std::string name;
  std::shared_ptr<const transformer::Architecture> architecture;
};

/// What a language model is asked to do.
struct Request {
  /// For `concurrency`: as many clients as the server has room for.
  static constexpr std::uint64_t kMostThatFit = ~std::uint64_t{0};

  /// Over all replicas.
  std::uint64_t batch = 1;
  std::uint64_t prompt = 1024;
  std::uint64_t generate = 128;
  /// In which its layers' matrices are stored, and its cache. By default, as the config says.
  std::optional<Element> weightType{};
  std::optional<Element> cacheType{};
  /// In place of a batch, a server with so many clients (docs/serving.md).
  std::optional<std::uint64_t> concurrency{};
  /// Expert parallelism: whole experts are distributed over so many of the devices. With one, each
  /// device has a part of every expert.
  std::uint64_t expertDevices = 1;
};

/// A node that cannot run on the target is unmodelled, not an error.
[[nodiscard]] NetworkCost costOf(const Network& network, const Registry& registry,
                                 const Target& target, const CostOptions& options = {});
[[nodiscard]] NetworkCost costOf(const Graph& graph, const Registry& registry, const Target& target,
                                 const CostOptions& options = {});
[[nodiscard]] NetworkCost costOf(const LanguageModel& model, const Request& request,
                                 const Registry& registry, const Target& target,
                                 const CostOptions& options = {});

/// Costs one network after another, and keeps its plans from each for the next. It has its own copy
/// of the registry, and may be shared between threads, which take turns.
class Coster {
public:
  Coster(const Registry& registry, const Target& target);

  /// A Coster for another target. The two share a registry, and the plans of recent targets.
  [[nodiscard]] Coster on(const Target& target) const;
  [[nodiscard]] const Registry& registry() const;

  [[nodiscard]] NetworkCost costOf(const Network& network, const CostOptions& options = {}) const;
  [[nodiscard]] NetworkCost costOf(const Graph& graph, const CostOptions& options = {}) const;
  [[nodiscard]] NetworkCost costOf(const LanguageModel& model, const Request& request,
                                   const CostOptions& options = {}) const;

private:
  struct State;
  struct Kept;

  std::shared_ptr<State> state_;
  std::shared_ptr<Kept> kept_;
};

} // namespace vcost::model

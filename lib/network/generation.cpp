// A request to a language model: the prompt, which yields the first token, then a step a token.

#include "frontends/transformer/decoder.hpp"
#include "network/pricing.hpp"
#include "network/stages.hpp"
#include "network/workload.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

using transformer::Architecture;

/// Steps differ only in the keys that attention reads, so a few of them stand for all.
constexpr Count kSampledSteps = 4;

class Generator {
public:
  Generator(Architecture model, const GenerationRequest& request, const Precision& precision,
            Machine& machine, bool isUnrolled)
      : model_(std::move(model)), request_(request), products_(precision.products),
        machine_(&machine), isUnrolled_(isUnrolled) {
    // Beside narrow products, a 16-bit model keeps its own type.
    if (!products_ || bitsOf(model_.element) > 16) {
      model_.element = precision.tensors.value_or(model_.element);
    }
    if (request.weights &&
        (!model_.quantisation || model_.quantisation->weights != *request.weights)) {
      model_.quantisation = {.weights = *request.weights};
    }
  }

  [[nodiscard]] Element element() const { return model_.element; }

  [[nodiscard]] WorkGraph pass(Count batch, Count tokens, Count context, Count devices) const {
    WorkGraph graph =
        toWork(model_, {batch, tokens, context, Count(request_.prompt) + request_.generate,
                        request_.cache.value_or(model_.element), isUnrolled_});
    runPasses(graph, *machine_, products_, devices);
    return graph;
  }

  /// The prompt, then runs of steps. A run has an odd length, and its middle step stands for it.
  [[nodiscard]] std::vector<Phase> phases(Count devices) const {
    const Count prompt = request_.prompt;
    std::vector<Phase> all{{pass(request_.batch, prompt, prompt, devices)}};
    const Count steps = request_.generate - 1;
    if (steps == 0) { // The time of a next token is still worth knowing.
      all.push_back({pass(request_.batch, 1, prompt + 1, devices), 0});
    }
    for (Count done = 0; done != steps; done += all.back().times) {
      const Count half = min(steps / kSampledSteps + 1, steps - done - 1) / 2;
      all.push_back({pass(request_.batch, 1, prompt + done + half + 1, devices), 2 * half + 1});
    }
    return all;
  }

  /// What would make one stage fit: a smaller batch, more devices, or both in turn.
  [[nodiscard]] std::string remedy(Count devices, Count capacity) const {
    Count largest = 0;
    for (Count tooLarge = request_.batch; largest + 1 != tooLarge;) {
      const Count middle = (largest + tooLarge) / 2;
      (fits(middle, devices, capacity) ? largest : tooLarge) = middle;
    }
    const std::string more = moreDevices(devices, capacity);
    if (largest == 0) {
      return more.empty() ? "" : more + " would fit";
    }
    return fmt::format("a batch of {} would fit{}{}", largest.value(),
                       more.empty() ? "" : ", and so would ", more);
  }

private:
  [[nodiscard]] bool fits(Count batch, Count devices, Count capacity) const {
    const WorkGraph graph = pass(batch, request_.prompt, request_.prompt, devices);
    return MemoryUse(graph, std::vector<Count>(graph.steps.size()), capacity).whole().fits();
  }

  [[nodiscard]] bool canJoin(Count devices) const {
    try {
      static_cast<void>(machine_->price({}, {{work::Collective{.bytes = 1, .devices = devices}}}));
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// The flag for the fewest that share each layer or, failing that, for the fewest stages.
  [[nodiscard]] std::string moreDevices(Count devices, Count capacity) const {
    for (Count ways = devices + 1; ways <= min(model_.heads, kMostDevices); ways += 1) {
      const bool divides =
          model_.heads % ways == 0 && max(ways, model_.kvHeads) % min(ways, model_.kvHeads) == 0;
      if (divides && canJoin(ways) && fits(request_.batch, ways, capacity)) {
        return fmt::format("--devices {}", ways.value());
      }
    }
    Generator unrolled = *this;
    unrolled.isUnrolled_ = true;
    const WorkGraph graph =
        unrolled.pass(request_.batch, request_.prompt, request_.prompt, devices);
    const std::uint64_t stages =
        fewestStages(graph, MemoryUse(graph, std::vector<Count>(graph.steps.size()), capacity));
    return stages < 2 || stages > kMostDevices ? "" : fmt::format("--stages {}", stages);
  }

  Architecture model_;
  GenerationRequest request_;
  std::optional<Element> products_;
  Machine* machine_;
  bool isUnrolled_;
};

Count hostCyclesOf(const Machine& machine, Count batch, const Parallelism& parallelism) {
  if (machine.runtime() == nullptr) {
    return 0;
  }
  const Runtime::HostTime& host = machine.runtime()->host;
  const double microseconds = host.step + host.sequence * batch.real() +
                              (parallelism.devices * parallelism.stages == 1 ? 0 : host.devices);
  return Count::round(1e-6 * microseconds * machine.target().clockHz());
}

Costing costRequest(const Architecture& model, const GenerationRequest& request, Machine& machine,
                    const CostOptions& options, const Parallelism& parallelism) {
  const Precision precision = checkedPrecision(options, parallelism);
  machine.configure(options);
  const Target& target = machine.target();
  const Generator generator(model, request, precision, machine, parallelism.stages != 1);
  std::vector<Phase> phases = generator.phases(parallelism.devices);
  for (Phase& phase : phases) {
    phase.hostCycles = hostCyclesOf(machine, request.batch, parallelism);
  }
  Costing costing = costWorkload(phases, machine, parallelism, generator.element());
  NetworkCost& cost = costing.cost;

  const double firstToken = phases.front().cycles.real() / target.clockHz();
  const auto steps = static_cast<double>(request.generate - 1);
  const double tokens = (Count(request.batch) * request.generate).real();
  costing.generation = {.firstTokenSeconds = firstToken,
                        .secondsPerToken = steps == 0
                                               ? phases.back().cycles.real() / target.clockHz()
                                               : (cost.seconds() - firstToken) / steps,
                        .tokensPerSecond = cost.cycles() == 0 ? 0 : tokens / cost.seconds()};

  if (model.positions != 0 && request.prompt + request.generate - 1 > model.positions) {
    cost.warnings.push_back(
        fmt::format("the request has {} tokens, but the model's config allows {} positions",
                    request.prompt + request.generate, model.positions.value()));
  }
  if (!cost.memory.fits()) {
    const bool isOneStage = parallelism.stages == 1 && cost.memory.oversizedLayer.empty();
    warnOfMisfit(costing, isOneStage ? generator.remedy(parallelism.devices, cost.memory.capacity)
                                     : stagesRemedy(costing));
  }
  return costing;
}

} // namespace

Costing costGeneration(const Architecture& model, const GenerationRequest& request,
                       Machine& machine, const CostOptions& options,
                       const Parallelism& parallelism) {
  checkCount("batch", request.batch);
  checkCount("prompt", request.prompt);
  checkCount("generate", request.generate);
  try {
    Costing costing = costRequest(model, request, machine, options, parallelism);
    static_cast<void>(costing.cost.shareOfPeak()); // It adds up the largest counts.
    return costing;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Overflow) {
      throw;
    }
    throw Error(error.code(), "the request takes more than 2^64 flops, which is too many to count; "
                              "give a smaller batch, prompt or generate");
  }
}

} // namespace vcost::model

#include "network/generation.hpp"

#include "network/misfit.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

using transformer::Architecture;

constexpr Count kMostSharingDevices = 256;

/// Steps differ only in the keys that attention reads, so a few of them stand for all.
/// They fall into runs of odd lengths, and `visit` gets the middle and the length of each.
template <typename Visit> void forSampledRuns(Count steps, const Visit& visit) {
  constexpr Count kSampledSteps = 4;
  for (Count done = 0; done != steps;) {
    const Count half = min(steps / kSampledSteps + 1, steps - done - 1) / 2;
    visit(done + half, 2 * half + 1);
    done += 2 * half + 1;
  }
}

void checkExpertDevices(const Architecture& model, Count wanted, const CostOptions& options) {
  const auto refuse = [&](const std::string& why) {
    refuseOption("expertDevices", fmt::format("is {}, but {}", wanted.value(), why));
  };
  if (wanted == 1) {
    return;
  }
  const Count experts = transformer::expertsOf(model);
  if (experts == 0) {
    refuse("the model has no experts");
  }
  if (experts % wanted != 0) {
    refuse(fmt::format("must divide the model's {} experts", experts.value()));
  }
  if (options.devices % wanted != 0 &&
      (wanted % options.devices != 0 || Count(options.devices) * options.replicas % wanted != 0)) {
    refuse(
        fmt::format("must divide the {} devices of a layer, or be those of some of the {} replicas",
                    options.devices, options.replicas));
  }
}

bool canJoin(Machine& machine, Count devices) {
  try {
    static_cast<void>(machine.price({.bytes = 1, .devices = devices}));
    return true;
  } catch (const Error&) {
    return false;
  }
}

} // namespace

void addDoubtsOfModel(NetworkCost& cost, const Architecture& model, Count tokens) {
  for (Layer& layer : cost.layers) {
    layer.fidelity = model.isGuessed ? std::max(layer.fidelity, Fidelity::Rough) : layer.fidelity;
  }
  // The last token is never read.
  if (model.positions != 0 && tokens - 1 > model.positions) {
    cost.warnings.push_back(
        fmt::format("the request has {} tokens, but the model's config allows {} positions",
                    tokens.value(), model.positions.value()));
  }
}

Generator::Generator(DecoderPasses& passes, const Request& request, const CostOptions& options,
                     Use use)
    : passes_(&passes), request_(request), setting_(passes.machine(), options, kUsualServer),
      use_(use) {
  checkCount("batch", ceilDiv(request.batch, options.replicas).value());
  checkCount("prompt", request.prompt);
  checkCount("generate", request.generate);
  checkCount("expertDevices", request.expertDevices);
  checkExpertDevices(passes.model(), request.expertDevices, options);
  setting_.precision = {}; // The model has its types already.
}

NetworkCost Generator::cost(Count batch, std::optional<Count> promptsInStep,
                            Count idleReplicas) const {
  constexpr std::size_t kMostPhases = 16;
  std::vector<PricedPass> held;
  std::vector<Phase> phases;
  held.reserve(kMostPhases);
  phases.reserve(kMostPhases);
  const auto passOf = [&](Count sequences, Count tokens, Count context, bool isPrefill) {
    transformer::DecoderPass chosen = pass(sequences, tokens, context);
    chosen.idleReplicas = isPrefill ? idleReplicas : 0;
    return chosen;
  };
  const auto add = [&](Count sequences, Count tokens, Count context, Count times, bool isPrefill) {
    held.push_back(
        passes_->priced(passOf(sequences, tokens, context, isPrefill), {batch, sequences}));
    Phase& phase = phases.emplace_back(*held.back().own, times);
    phase.isPrefill = isPrefill;
    addHostTime(phase, sequences);
  };
  const Count prompt = request_.prompt;
  const Count steps = request_.generate - 1;
  const std::vector<Chunk> chunks = chunksOf(batch, promptsInStep);
  for (const Chunk& chunk : chunks) {
    add(chunk.sequences, chunk.tokens, chunk.context, chunk.times, true);
  }
  // Without later tokens, the time of a next one is still worth knowing.
  if (steps == 0 || promptsInStep) {
    add(batch, 1, prompt + steps / 2 + 1, steps, false);
  } else {
    forSampledRuns(steps, [&](Count middle, Count length) {
      add(batch, 1, prompt + middle + 1, length, false);
    });
  }
  if (use_ == Use::Report) {
    countMacs(phases, chunks.size(), batch,
              idleReplicas != 0 ||
                  std::ranges::count(chunks, prompt, &Chunk::tokens) != std::ssize(chunks));
  }
  const Chunk& first = chunks.front();
  held.front().graph->resize(passOf(first.sequences, first.tokens, first.context, true));
  NetworkCost cost = costWorkload(phases, held.front().own->compiled().layers, setting_,
                                  passes_->model().element, {batch, first.sequences});
  addDoubtsOfModel(cost, passes_->model(), prompt + request_.generate);

  const double clockHz = cost.target.clockHz();
  double firstToken = 0;
  for (const Phase& phase : std::span(phases).first(chunks.size())) {
    firstToken += (phase.times * phase.cycles).real() / clockHz;
  }
  const double later = steps == 0 ? phases.back().cycles.real() / clockHz
                                  : (cost.seconds() - firstToken) / steps.real();
  const double tokens = (batch * cost.replicas * request_.generate).real();
  cost.generation = GenerationTimes();
  cost.generation = {firstToken, later, cost.cycles() == 0 ? 0 : tokens / cost.seconds(),
                     tokens * cost.runsPerSecond() / Count(cost.allDevices()).real(),
                     later == 0 ? 0 : 1 / later};
  return cost;
}

/// A step reads as many tokens as the runtime allows, of several prompts or of one. The first step
/// is the largest, and stands alone.
std::vector<Generator::Chunk> Generator::chunksOf(Count batch,
                                                  std::optional<Count> promptsInStep) const {
  const Count prompt = request_.prompt;
  const Count allowed = setting_.machine->habits().promptChunk;
  const Count arrived = promptsInStep.value_or(batch) * prompt;
  const Count most = allowed == 0 ? arrived : min(allowed, arrived);
  std::vector<Chunk> chunks;
  if (prompt <= most) {
    // A step may end inside a prompt. Its queries then see as many keys as the average one does.
    const auto packed = [&](Count tokens, Count times) {
      const Count sequences = max(1, ceilDiv(tokens, prompt));
      const Count each = tokens / sequences;
      return Chunk{sequences, each, 10 * each < 9 * prompt ? (prompt + each) / 2 : each, times};
    };
    const Count all = batch * prompt;
    const Chunk first = packed(min(all, most), 1);
    const Count size = first.sequences * first.tokens;
    chunks = {first,
              {first.sequences, first.tokens, first.context, all / size - 1},
              packed(all % size, 1)};
  } else {
    chunks = {{1, most, most, 1}, {1, most, most, batch - 1}};
    forSampledRuns(prompt / most - 1, [&](Count middle, Count length) {
      chunks.push_back({1, most, (middle + 2) * most, batch * length});
    });
    chunks.push_back({1, prompt % most, prompt, batch});
  }
  std::erase_if(chunks, [](const Chunk& c) { return c.sequences * c.tokens * c.times == 0; });
  return chunks;
}

/// The MACs of a request do not depend on the runtime, but masked scores count among them. Nor do
/// they depend on how experts are dealt out.
void Generator::countMacs(std::span<Phase> phases, std::size_t ofPrompts, Count batch,
                          bool recounts) const {
  if (recounts) {
    const std::vector<std::uint64_t> macs =
        passes_->macsOf(pass(batch, request_.prompt, request_.prompt));
    for (Phase& phase : phases.first(ofPrompts)) {
      for (std::size_t index = 0; index != macs.size(); ++index) {
        phase.charges[index].macs = &phase == phases.data() ? macs[index] : 0;
      }
    }
  }
  const std::uint64_t devices = setting_.options->devices;
  for (Phase& phase : phases.first(request_.expertDevices > devices ? phases.size() : 0)) {
    const std::vector<Layer>& layers = phase.priced->compiled().layers;
    for (std::size_t index = 0; index != layers.size(); ++index) {
      std::uint64_t& macs = phase.charges[index].macs;
      macs = (Count(macs) * (layers[index].op == "Experts" ? devices : 1)).value();
    }
  }
}

transformer::DecoderPass Generator::pass(Count batch, Count tokens, Count context) const {
  return {batch,
          tokens,
          context,
          Count(request_.prompt) + request_.generate,
          passes_->cacheType(),
          keepsOrder(),
          setting_.options->devices,
          request_.expertDevices};
}

Network Generator::graphOf(const Chunk& first, bool inOrder) const {
  transformer::DecoderPass chosen = pass(first.sequences, first.tokens, first.context);
  chosen.keepsOrder = inOrder;
  return decoderGraph(passes_->model(), chosen);
}

void Generator::addHostTime(Phase& phase, Count sequences) const {
  const Runtime::HostTime& host = setting_.machine->habits().host;
  const bool isAlone = setting_.options->devices * setting_.options->stages == 1;
  const double microseconds =
      host.step + (host.sequence * sequences.real()) + (isAlone ? 0 : host.devices);
  phase.hostCycles = Count::round(1e-6 * microseconds * setting_.machine->target().clockHz());
  phase.hostInLoops = {phase.isPrefill ? host.promptLayer : 0};
}

void Generator::advise(NetworkCost& cost, Count batch) const {
  const Message advice =
      cost.memory.oversizedLayer.empty() ? remedy(batch, cost.memory.capacity) : Message();
  warnOfMisfit(cost, spell(advice, setting_.options->speller));
}

Message Generator::remedy(Count batch, Count capacity) const {
  const Count replicas = setting_.options->replicas;
  const Count largest = keepsOrder() ? 0 : largestBatch(batch, setting_.options->devices, capacity);
  const bool mayWiden = !keepsOrder() && request_.expertDevices == 1;
  std::optional<Hint> more = mayWiden ? devicesThatFit(batch, capacity) : std::nullopt;
  if (!more) {
    const Chunk first = chunksOf(batch).front();
    more = stagesThatFit(graphOf(first, true), setting_, capacity, {batch, first.sequences});
  }
  if (largest != 0) {
    const std::string smaller =
        fmt::format("a batch of {} would fit", (largest * replicas).value());
    return more ? Message{smaller + ", and so would ", *more} : Message{smaller};
  }
  if (more) {
    return {*more, " would fit"};
  }
  if (const auto devices = mayWiden ? devicesThatFit(1, capacity) : std::nullopt) {
    const Count smaller = largestBatch(batch, devices->count.value_or(1), capacity) * replicas;
    return {Hint{.option = "batch", .count = smaller.value()}, *devices, " would fit"};
  }
  return {};
}

/// Of those below `batch`; zero if none fits.
Count Generator::largestBatch(Count batch, Count devices, Count capacity) const {
  Count largest = 0;
  for (Count tooLarge = batch; largest + 1 != tooLarge;) {
    const Count middle = (largest + tooLarge) / 2;
    (fits(middle, devices, capacity) ? largest : tooLarge) = middle;
  }
  return largest;
}

bool Generator::fits(Count batch, Count devices, Count capacity) const {
  const Chunk first = chunksOf(batch).front();
  const Compiled compiled(graphOf(first, false), setting_, devices.value());
  return MemoryUse(compiled.tasks, capacity, {batch, first.sequences}).whole().memory().fits();
}

/// The fewest that can share each layer.
std::optional<Hint> Generator::devicesThatFit(Count batch, Count capacity) const {
  for (Count ways = setting_.options->devices + 1; ways <= kMostSharingDevices; ways += 1) {
    if (transformer::sharesEvenly(passes_->model(), ways) && canJoin(*setting_.machine, ways) &&
        fits(batch, ways, capacity)) {
      return Hint{.option = "devices", .count = ways.value()};
    }
  }
  return std::nullopt;
}

} // namespace vcost::model

// A request to a language model: the prompt, which yields the first token, then a step a token.

#include "network/generation.hpp"

#include "frontends/transformer/decoder.hpp"
#include "frontends/transformer/stored_types.hpp"
#include "network/misfit.hpp"
#include "network/unroll.hpp"
#include "network/workload.hpp"
#include "vcost/error.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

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

class Generator {
public:
  Generator(Architecture model, const Request& request, Machine& machine,
            const CostOptions& options)
      : model_(std::move(model)), request_(request), setting_(machine, options, "vllm") {
    // Beside narrow products, a 16-bit model keeps its own type.
    const std::optional<Element> asked = std::exchange(setting_.precision.tensors, std::nullopt);
    if (!setting_.precision.products || bitsOf(model_.element) > 16) {
      // Servers run a checkpoint of floats in 16 bits.
      model_.element = asked.value_or(bitsOf(model_.element) > 16 ? Element::F16 : model_.element);
    }
    if (request.weightType) {
      transformer::storeWeightsAs(model_, *request.weightType);
    }
    if (const std::optional<Element> narrow =
            std::exchange(setting_.precision.products, std::nullopt)) {
      transformer::multiplyIn(model_, *narrow);
    }
  }

  [[nodiscard]] NetworkCost cost() const {
    std::deque<Phase> phases;
    std::vector<Phase*> inTurn;
    const auto add = [&](Count sequences, Count tokens, Count context, Count times) {
      inTurn.push_back(&phases.emplace_back(pass(sequences, tokens, context, keepsOrder()),
                                            setting_, times, hostCycles(sequences),
                                            CacheCopies{request_.batch, sequences}));
    };
    const Count prompt = request_.prompt;
    const Count steps = request_.generate - 1;
    const std::vector<Chunk> chunks = chunksOf(request_.batch);
    for (const Chunk& chunk : chunks) {
      add(chunk.sequences, chunk.tokens, chunk.context, chunk.times);
    }
    const std::size_t ofPrompts = phases.size();
    if (std::ranges::count(chunks, prompt, &Chunk::tokens) != std::ssize(chunks)) {
      countMacsOfWholePrompts(inTurn);
    }
    if (steps == 0) { // The time of a next token is still worth knowing.
      add(request_.batch, 1, prompt + 1, 0);
    }
    forSampledRuns(steps, [&](Count middle, Count length) {
      add(request_.batch, 1, prompt + middle + 1, length);
    });
    NetworkCost cost = costWorkload(inTurn, setting_, model_.element);

    for (Layer& layer : cost.layers) {
      layer.fidelity =
          model_.isGuessed ? std::max(layer.fidelity, Fidelity::Rough) : layer.fidelity;
    }
    const double clockHz = cost.target.clockHz();
    double firstToken = 0;
    for (const Phase* phase : std::span(inTurn).first(ofPrompts)) {
      firstToken += (phase->times * phase->cycles).real() / clockHz;
    }
    const double tokens = (Count(request_.batch) * request_.generate).real();
    cost.generation = {.firstTokenSeconds = firstToken,
                       .secondsPerToken = steps == 0 ? phases.back().cycles.real() / clockHz
                                                     : (cost.seconds() - firstToken) / steps.real(),
                       .tokensPerSecond = cost.cycles() == 0 ? 0 : tokens / cost.seconds()};
    if (model_.positions != 0 && prompt + steps > model_.positions) {
      cost.warnings.push_back(
          fmt::format("the request has {} tokens, but the model's config allows {} positions",
                      request_.prompt + request_.generate, model_.positions.value()));
    }
    if (!cost.memory.fits()) {
      const Message advice =
          cost.memory.oversizedLayer.empty() ? remedy(cost.memory.capacity) : Message();
      warnOfMisfit(cost, spell(advice, setting_.options->speller));
    }
    return cost;
  }

private:
  /// Like steps that read prompts.
  struct Chunk {
    Count sequences;
    Count tokens;
    Count context;
    Count times;
  };

  /// A step reads as many tokens as the runtime allows, of several prompts or of one. The first
  /// step is the largest, and stands alone.
  [[nodiscard]] std::vector<Chunk> chunksOf(Count batch) const {
    const Runtime* runtime = setting_.machine->runtime();
    const Count prompt = request_.prompt;
    const Count most =
        runtime == nullptr || runtime->promptChunk == 0 ? batch * prompt : runtime->promptChunk;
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

  /// The MACs of a request do not depend on the runtime, but masked scores count among them.
  void countMacsOfWholePrompts(std::span<Phase* const> phases) const {
    const Network whole = pass(request_.batch, request_.prompt, request_.prompt, keepsOrder());
    const std::optional<Network> flat = keepsOrder() ? unrolled(whole) : std::nullopt;
    const Compiled counted(flat ? *flat : whole, setting_, 1);
    for (Phase* phase : phases) {
      for (std::size_t index = 0; index != counted.layers.size(); ++index) {
        phase->compiled.layers[index].macs =
            phase == phases.front() ? counted.layers[index].macs : 0;
      }
    }
  }

  [[nodiscard]] bool keepsOrder() const { return setting_.options->stages != 1; }

  [[nodiscard]] Network pass(Count batch, Count tokens, Count context, bool inOrder) const {
    return decoderGraph(model_, {batch, tokens, context, Count(request_.prompt) + request_.generate,
                                 request_.cacheType.value_or(model_.cache.value_or(model_.element)),
                                 inOrder});
  }

  [[nodiscard]] Count hostCycles(Count sequences) const {
    const Runtime* runtime = setting_.machine->runtime();
    if (runtime == nullptr) {
      return 0;
    }
    const bool isAlone = setting_.options->devices * setting_.options->stages == 1;
    const double microseconds = runtime->host.step + (runtime->host.sequence * sequences.real()) +
                                (isAlone ? 0 : runtime->host.devices);
    return Count::round(1e-6 * microseconds * setting_.machine->target().clockHz());
  }

  /// What would make it fit: a smaller batch, more devices, or both.
  [[nodiscard]] Message remedy(Count capacity) const {
    const Count largest = keepsOrder() ? 0 : largestBatch(setting_.options->devices, capacity);
    std::optional<Hint> more =
        keepsOrder() ? std::nullopt : devicesThatFit(request_.batch, capacity);
    if (!more) {
      const Chunk first = chunksOf(request_.batch).front();
      more = stagesThatFit(pass(first.sequences, first.tokens, first.context, true), setting_,
                           capacity, {request_.batch, first.sequences});
    }
    if (largest != 0) {
      const std::string smaller = fmt::format("a batch of {} would fit", largest.value());
      return more ? Message{smaller + ", and so would ", *more} : Message{smaller};
    }
    if (more) {
      return {*more, " would fit"};
    }
    if (const auto devices = keepsOrder() ? std::nullopt : devicesThatFit(1, capacity)) {
      const Count batch = largestBatch(devices->count.value_or(1), capacity);
      return {Hint{.option = "batch", .count = batch.value()}, *devices, " would fit"};
    }
    return {};
  }

  /// Of those up to the one that is asked for; zero if none fits.
  [[nodiscard]] Count largestBatch(Count devices, Count capacity) const {
    Count largest = 0;
    for (Count tooLarge = request_.batch; largest + 1 != tooLarge;) {
      const Count middle = (largest + tooLarge) / 2;
      (fits(middle, devices, capacity) ? largest : tooLarge) = middle;
    }
    return largest;
  }

  [[nodiscard]] bool fits(Count batch, Count devices, Count capacity) const {
    const Chunk first = chunksOf(batch).front();
    const Compiled compiled(pass(first.sequences, first.tokens, first.context, false), setting_,
                            devices.value());
    return MemoryUse(compiled.tasks, capacity, {batch, first.sequences}).whole().memory().fits();
  }

  [[nodiscard]] bool canJoin(Count devices) const {
    try {
      static_cast<void>(setting_.machine->price({.bytes = 1, .devices = devices}));
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// The fewest that can share each layer.
  [[nodiscard]] std::optional<Hint> devicesThatFit(Count batch, Count capacity) const {
    for (Count ways = setting_.options->devices + 1; ways <= kMostSharingDevices; ways += 1) {
      const bool divides = transformer::sharesEvenly(model_, ways);
      if (divides && canJoin(ways) && fits(batch, ways, capacity)) {
        return Hint{.option = "devices", .count = ways.value()};
      }
    }
    return std::nullopt;
  }

  Architecture model_;
  Request request_;
  Setting setting_;
};

} // namespace

NetworkCost costGeneration(const LanguageModel& model, const Request& request, Machine& machine,
                           const CostOptions& options) {
  checkCount("batch", request.batch);
  checkCount("prompt", request.prompt);
  checkCount("generate", request.generate);
  if (!model.architecture) {
    throw Error(ErrorCode::BadInput, "the language model has not been read from a config");
  }
  try {
    NetworkCost cost = Generator(*model.architecture, request, machine, options).cost();
    static_cast<void>(cost.shareOfPeak()); // It adds up the largest counts.
    return cost;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Overflow) {
      throw;
    }
    throw Error(error.code(), "the request takes more than 2^64 flops, which is too many to count; "
                              "give a smaller batch, prompt or generate");
  }
}

} // namespace vcost::model

// A request to a language model: the prompt, which yields the first token, then a step a token.

#include "network/generation.hpp"

#include "frontends/transformer/decoder.hpp"
#include "network/misfit.hpp"
#include "network/workload.hpp"
#include "vcost/error.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

#include <deque>

namespace vcost::model {
namespace {

using transformer::Architecture;

/// Steps differ only in the keys that attention reads, so a few of them stand for all.
constexpr Count kSampledSteps = 4;

class Generator {
public:
  Generator(Architecture model, const Request& request, Machine& machine,
            const CostOptions& options)
      : model_(std::move(model)), request_(request), setting_(machine, options) {
    // Beside narrow products, a 16-bit model keeps its own type.
    const std::optional<Element> asked = std::exchange(setting_.precision.tensors, std::nullopt);
    if (!setting_.precision.products || bitsOf(model_.element) > 16) {
      model_.element = asked.value_or(model_.element);
    }
    if (request.weightType &&
        (!model_.quantisation || model_.quantisation->weights != *request.weightType)) {
      model_.quantisation = {.weights = *request.weightType};
    }
  }

  [[nodiscard]] NetworkCost cost() const {
    std::deque<Phase> phases;
    std::vector<Phase*> inTurn;
    const auto add = [&](Count tokens, Count context, Count times) {
      inTurn.push_back(
          &phases.emplace_back(pass(request_.batch, tokens, context, setting_.options->stages != 1),
                               setting_, times, hostCycles()));
    };
    const Count prompt = request_.prompt;
    const Count steps = request_.generate - 1;
    add(prompt, prompt, 1);
    if (steps == 0) { // The time of a next token is still worth knowing.
      add(1, prompt + 1, 0);
    }
    // A run of steps has an odd length, and its middle step stands for it.
    for (Count done = 0; done != steps; done += phases.back().times) {
      const Count half = min(steps / kSampledSteps + 1, steps - done - 1) / 2;
      add(1, prompt + done + half + 1, 2 * half + 1);
    }
    NetworkCost cost = costWorkload(inTurn, setting_, model_.element);

    const double clockHz = cost.target.clockHz();
    const double firstToken = phases.front().cycles.real() / clockHz;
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
  [[nodiscard]] Network pass(Count batch, Count tokens, Count context, bool keepsOrder) const {
    return decoderGraph(model_, {batch, tokens, context, Count(request_.prompt) + request_.generate,
                                 request_.cacheType.value_or(model_.element), keepsOrder});
  }

  [[nodiscard]] Count hostCycles() const {
    const Runtime* runtime = setting_.machine->runtime();
    if (runtime == nullptr) {
      return 0;
    }
    const bool isAlone = setting_.options->devices * setting_.options->stages == 1;
    const double microseconds = runtime->host.step +
                                (runtime->host.sequence * static_cast<double>(request_.batch)) +
                                (isAlone ? 0 : runtime->host.devices);
    return Count::round(1e-6 * microseconds * setting_.machine->target().clockHz());
  }

  /// What would make it fit: a smaller batch, more devices, or both in turn.
  [[nodiscard]] Message remedy(Count capacity) const {
    const bool isOneStage = setting_.options->stages == 1;
    Count largest = 0;
    for (Count tooLarge = request_.batch; isOneStage && largest + 1 != tooLarge;) {
      const Count middle = (largest + tooLarge) / 2;
      (fits(middle, setting_.options->devices, capacity) ? largest : tooLarge) = middle;
    }
    std::optional<Hint> more = isOneStage ? devicesThatFit(capacity) : std::nullopt;
    if (!more) {
      more = stagesThatFit(pass(request_.batch, request_.prompt, request_.prompt, true), setting_,
                           capacity);
    }
    if (largest == 0) {
      return more ? Message{*more, " would fit"} : Message();
    }
    const std::string smaller = fmt::format("a batch of {} would fit", largest.value());
    return more ? Message{smaller + ", and so would ", *more} : Message{smaller};
  }

  [[nodiscard]] bool fits(Count batch, Count devices, Count capacity) const {
    const Compiled compiled(pass(batch, request_.prompt, request_.prompt, false), setting_,
                            devices.value());
    return MemoryUse(compiled.tasks, capacity).whole().memory().fits();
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
  [[nodiscard]] std::optional<Hint> devicesThatFit(Count capacity) const {
    for (Count ways = setting_.options->devices + 1; ways <= min(model_.heads, kMostDevices);
         ways += 1) {
      const bool divides =
          model_.heads % ways == 0 && max(ways, model_.kvHeads) % min(ways, model_.kvHeads) == 0;
      if (divides && canJoin(ways) && fits(request_.batch, ways, capacity)) {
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

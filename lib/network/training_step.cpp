// One micro-batch is compiled and scheduled, forwards and backwards. A pipeline's stages take their
// shares of it in turn, one forward pass for each backward pass.

#include "network/training_step.hpp"

#include "network/layers.hpp"
#include "network/optimizer.hpp"
#include "network/stages.hpp"
#include "network/training_memory.hpp"
#include "network/workload.hpp"
#include "schedule/schedule.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace vcost::model {
namespace {

using passes::Role;

/// What a stage takes: each micro-batch, and more for the exchanges that come once.
struct StageTimes {
  Count plain;
  Count once;
  /// Its sends for each micro-batch, which `plain` includes unless they are hidden.
  std::vector<Launch> sends;
};

class Trainer {
public:
  Trainer(const Network& network, const Setting& setting, TrainedAs trained)
      : setting_(&setting), options_(setting.options), habits_(&setting.machine->habits()),
        microBatches_(trained.microBatches),
        compiled_(network, setting, options_->devices, {}, trained), priced_(compiled_, setting),
        step_(compiled_.step.value_or(passes::TrainingStep())),
        cost_{.target = setting.machine->target()} {}

  NetworkCost cost() && {
    const std::vector<Layer> plain = timedLayers(true);
    const std::vector<Layer> full = timedLayers(false);
    const Machine::Limits limits =
        setting_->machine->limits(compiled_.graph[step_.parameters.front().weights].element);
    const std::array runs{std::pair<const Priced*, Count>(&priced_, microBatches_)};
    addTotals(cost_, runs, *setting_, limits);
    cost_.devices /= options_->replicas;
    cost_.copies = (microBatches_ * options_->replicas).value();
    chooseStages(plain);
    const TrainingMemory memory(priced_, step_, options_->replicas, limits.memoryBytes);
    Count updated;
    for (std::size_t stage = 0; stage != pieces_.size(); ++stage) {
      addStage(stage, plain, full, memory.of(pieces_[stage], inFlight(stage)));
      updated = max(updated, memory.updatedOf(pieces_[stage]));
    }
    cost_.memory =
        std::ranges::max(cost_.stages, {}, [](const Stage& s) { return s.memory.total(); }).memory;
    if (2 * bytesOf(memory.parametersOf(pieces_.front()), memory.weightType()) <
        cost_.stages.front().memory.weights) {
      doubts_.insert("most of the weights are not trained: they are quantised, or no output "
                     "follows from them");
    }
    cost_.memory.oversizedLayer = priced_.totals().oversizedLayer;
    Timeline ending = sumOfTied(memory);
    Timeline update = addOptimizer(updated, memory.weightType());
    const Count updating = update.cycles;
    append(ending, std::move(update), 1);
    const Count whole = pipelineCycles() + ending.cycles;
    cost_.waitCycles = minusOrZero(whole, cost_.cycles()).value();
    addFigures(updating);
    if (options_->keepsLaunches) {
      addTimeline(std::move(ending), whole);
    }
    cost_.stages.resize(pieces_.size() == 1 ? 0 : pieces_.size());
    cost_.warnings.insert(cost_.warnings.end(), doubts_.begin(), doubts_.end());
    return std::move(cost_);
  }

private:
  [[nodiscard]] Itinerary itineraryOf(std::vector<Span> spans, bool isPlain) const {
    const Runtime::HostTime& host = habits_->host;
    return {std::move(spans),
            {.eachKernel = host.queuedKernel, .eachCollective = host.queuedCollective},
            isPlain};
  }

  std::vector<Layer> timedLayers(bool isPlain) {
    Itinerary itinerary = itineraryOf(priced_.whole().spans, isPlain);
    std::vector<Layer> layers = compiled_.layers;
    chargeLaunches(priced_.schedule(std::move(itinerary), false), layers);
    return layers;
  }

  void chooseStages(std::span<const Layer> layers) {
    const std::span<const Task> tasks = compiled_.tasks.all();
    const auto backward = std::ranges::find_if(tasks, [&](const Task& task) {
      const std::optional<Role> role = step_.roleOf(*task.main);
      return role == Role::Recomputed || role == Role::Backward;
    });
    const std::vector<Piece> pieces = piecesOf({tasks.begin(), backward}, layers);
    const Count stacked =
        std::ranges::count_if(pieces, [](const Piece& p) { return p.loop != nullptr; });
    const Count most = stacked == 0 ? Count(pieces.size()) : stacked;
    const std::uint64_t stages = options_->stages;
    if (stages > most) {
      refuseOption("stages", fmt::format("is {}, but the network has {} layers to share out",
                                         stages, most.value()));
    }
    if (const std::uint64_t each = step_.options.interleave; Count(each) * stages > most) {
      refuseOption("interleave",
                   fmt::format("is {}, but {} stages can have at most {} of the {} layers each",
                               each, stages, (most / stages).value(), most.value()));
    }
    pieces_ =
        stages == 1 || (stacked != 0 && !habits_->balancesStages)
            ? evenStages(pieces, stages)
            : bestStages(pieces, layers, stages, nullptr, [](std::size_t) { return Count(); });
  }

  /// An earlier stage does more forward passes before its first backward pass.
  [[nodiscard]] double inFlight(std::size_t stage) const {
    const double later = Count(pieces_.size() - 1 - stage).real();
    const double each = Count(step_.options.interleave).real();
    const double ahead =
        each == 1 ? later + 1
                  : ((2 * later) + ((each - 1) * Count(pieces_.size()).real()) + 1) / each;
    return std::clamp(ahead, 1.0, microBatches_.real());
  }

  /// Activations go on and gradients come back, in a part from each device of a layer.
  std::vector<Launch> sendsOf(std::size_t stage, std::size_t payer) {
    std::vector<Launch> sends;
    const std::uint64_t each = step_.options.interleave;
    for (const std::size_t next : {stage, stage + 1}) {
      // With interleaving, the last stage also feeds the first.
      const bool wraps = next == 0 || next == pieces_.size();
      if (pieces_.size() == 1 || (wraps && each == 1)) {
        continue;
      }
      const Count bytes =
          ceilDiv(compiled_.layers[pieces_[wraps ? 1 : next].front().firstLayer].bytesBefore,
                  options_->devices);
      Price price = sendToStage(*setting_->machine, *options_, bytes, wraps ? 0 : next);
      for (Launch& launch : price.launches) {
        launch.runs = wraps ? each - 1 : each;
        launch.sources = {payer};
        cost_.stages.back().sentBytes += (microBatches_ * launch.runs * bytes).value();
        sends.push_back(std::move(launch));
      }
      for (const std::string& warning : price.warnings) {
        doubts_.insert("between stages: " + warning);
      }
    }
    return sends;
  }

  /// Its layers get what they take of the average device.
  void addStage(std::size_t stage, std::span<const Layer> plain, std::span<const Layer> full,
                Memory memory) {
    const std::size_t first = cost_.layers.size();
    std::vector<Layer> others;
    for (const Piece& piece : pieces_[stage]) {
      appendLayers(cost_.layers, full, piece);
      appendLayers(others, plain, piece);
    }
    cost_.stages.push_back({first, others.size(), 0, 0, std::move(memory)});
    const std::size_t payer = payerBefore(cost_.layers, cost_.layers.size());
    StageTimes& times = times_.emplace_back(StageTimes{0, 0, sendsOf(stage, payer)});
    planner::Phases beside;
    for (const Launch& send : times.sends) {
      beside.reduction += habits_->overlapsSends ? 0 : send.runs * send.cycles();
      cost_.layers[payer].fidelity = std::max(cost_.layers[payer].fidelity, send.fidelity);
    }
    cost_.layers[payer].phases += beside;
    others.at(payer - first).phases += beside;
    Count last;
    for (std::size_t index = 0; index != others.size(); ++index) {
      Layer& layer = cost_.layers[first + index];
      times.plain += others[index].cycles();
      last += layer.cycles();
      layer.phases +=
          mapPhases(others[index].phases, [&](Count c) { return c * (microBatches_ - 1); });
      layer.phases = mapPhases(layer.phases, [&](Count c) { return c / pieces_.size(); });
      for (std::uint64_t* amount : {&layer.flops, &layer.bytes}) {
        *amount = (microBatches_ * (*amount / pieces_.size())).value();
      }
    }
    times.once = minusOrZero(last, times.plain);
    cost_.stages.back().cycles = (microBatches_ * times.plain + times.once).value();
  }

  /// The slowest stage does every micro-batch, and waits while one passes through the others. With
  /// interleaving that is only a part of each, but a lone micro-batch still passes through all.
  [[nodiscard]] Count pipelineCycles() const {
    const Count slowest = std::ranges::max(times_, {}, &StageTimes::plain).plain;
    Count trip;
    for (const StageTimes& stage : times_) {
      trip += stage.plain;
    }
    const Count each = step_.options.interleave;
    return max(microBatches_ * slowest + (trip - slowest) / each,
               trip + (microBatches_ - 1) * slowest / each) +
           std::ranges::max(times_, {}, &StageTimes::once).once;
  }

  /// Stages that hold the same weights, as tied embeddings are, add up their gradients.
  Timeline sumOfTied(const TrainingMemory& memory) {
    std::vector<Piece> all;
    Count held;
    for (const std::vector<Piece>& pieces : pieces_) {
      held += memory.parametersOf(pieces);
      all.insert(all.end(), pieces.begin(), pieces.end());
    }
    const Count bytes = bytesOf(minusOrZero(held, memory.parametersOf(joined(all))),
                                step_.gradientType(memory.weightType()));
    Timeline timeline{sendToStage(*setting_->machine, *options_, bytes, 0).launches};
    for (Launch& launch : timeline.launches) { // Each sends the other its own, both at once.
      launch.sources = {payerBefore(cost_.layers, cost_.layers.size())};
      launch.start = std::exchange(timeline.cycles, timeline.cycles + launch.cycles());
    }
    cost_.collectiveBytes = (cost_.collectiveBytes + bytes).value();
    chargeLaunches(timeline, cost_.layers);
    return timeline;
  }

  /// Every stage waits for the one with the most weights, and then for the host.
  Timeline addOptimizer(Count parameters, Element weights) {
    Timeline timeline;
    const std::size_t shift = cost_.layers.size();
    if (step_.options.optimizer != Training::Optimizer::None) {
      CostOptions plain = *options_;
      plain.training.reset();
      Setting setting = *setting_;
      setting.options = &plain;
      setting.precision = {};
      Compiled compiled(
          optimizerGraph(step_.options.optimizer, parameters, weights, step_.gradientType(weights)),
          setting, 1);
      Priced priced(compiled, setting);
      Itinerary itinerary = priced.whole();
      itinerary.spans.front().shift = shift;
      timeline = priced.schedule(std::move(itinerary), true);
      cost_.layers.insert(cost_.layers.end(), compiled.layers.begin(), compiled.layers.end());
      cost_.stages.back().layers += compiled.layers.size();
      cost_.trafficBytes = (cost_.trafficBytes + priced.totals().trafficBytes).value();
    }
    const Count ofHost = Count::round(1e-6 * habits_->host.step * cost_.target.clockHz());
    append(timeline, {hostLaunches("step", ofHost, cost_.layers.size() - 1), {}, ofHost.value()},
           1);
    chargeLaunches(timeline, cost_.layers);
    return timeline;
  }

  void addFigures(Count ending) {
    const double clockHz = cost_.target.clockHz();
    const double runs = microBatches_.real() / Count(pieces_.size()).real();
    TrainingTimes times{.microBatches = microBatches_.value(),
                        .bubbleSeconds = Count(cost_.waitCycles).real() / clockHz,
                        .communicationSeconds = Count(cost_.phases().reduction).real() / clockHz,
                        .optimizerSeconds = ending.real() / clockHz};
    if (cost_.runtime.empty() && cost_.allDevices() == 1) {
      times.communicationSeconds = 0; // An IPU's reductions are also those among its tiles.
    }
    const std::span<const Task> tasks = compiled_.tasks.all();
    Count once;
    for (std::size_t at = 0; at != tasks.size(); ++at) {
      const std::optional<Role> role = step_.roleOf(*tasks[at].main);
      if (role == Role::Recomputed) {
        times.recomputationSeconds += runs * priced_.cyclesOf(at).real() / clockHz;
      } else {
        times.modelShareOfPeak += runs * priced_.secondsAtPeakOf(at) / cost_.seconds();
      }
      if (const auto* exchange = firstOf<work::Collective>(tasks[at].work);
          role == Role::OnceAStep && exchange != nullptr) {
        once += tasks[at].runs * exchange->bytes;
      }
    }
    cost_.collectiveBytes = minusOrZero(cost_.collectiveBytes, (microBatches_ - 1) * once).value();
    cost_.training = times;
  }

  /// A micro-batch on one stage, with only its own iterations of the loops.
  Timeline timelineOf(std::size_t stage, bool isPlain) {
    const std::span<const Task> tasks = compiled_.tasks.all();
    const std::vector<Piece>& pieces = pieces_[stage];
    std::vector<std::size_t> shifts;
    for (std::size_t layer = cost_.stages[stage].firstLayer; const Piece& piece : pieces) {
      shifts.push_back(layer - piece.firstLayer);
      layer += piece.endLayer - piece.firstLayer;
    }
    Itinerary itinerary = itineraryOf({}, isPlain);
    for (auto first = tasks.begin(), end = first; first != tasks.end(); first = end) {
      end = std::find_if(first + 1, tasks.end(),
                         [](const Task& t) { return t.operation->parent == nullptr; });
      const auto paid = std::find_if(first, end, [](const Task& t) { return !t.sources.empty(); });
      const std::size_t source = paid == end ? compiled_.layers.size() : paid->sources.front();
      const auto piece = std::ranges::upper_bound(pieces, source, {}, &Piece::endLayer);
      if (piece != pieces.end() && piece->firstLayer <= source) {
        itinerary.spans.push_back(
            {static_cast<std::size_t>(first - tasks.begin()),
             static_cast<std::size_t>(end - tasks.begin()),
             piece->isWhole() ? std::nullopt : std::optional(piece->iterations),
             shifts[static_cast<std::size_t>(piece - pieces.begin())]});
      }
    }
    if (!habits_->overlapsSends) {
      itinerary.spans.push_back({.barrier = times_[stage].sends});
    }
    Timeline timeline = priced_.schedule(std::move(itinerary), false);
    for (Launch& launch : timeline.launches) { // A kernel may also stand for another stage's layer.
      std::erase_if(launch.sources,
                    [&](std::size_t source) { return source >= cost_.layers.size(); });
    }
    return timeline;
  }

  /// That of the busiest stage, whose idle time is put first.
  void addTimeline(Timeline ending, Count whole) {
    const auto busiest = static_cast<std::size_t>(
        std::ranges::max_element(cost_.stages, {}, &Stage::cycles) - cost_.stages.begin());
    Timeline plain = timelineOf(busiest, true);
    Timeline last = timelineOf(busiest, false);
    const Count idle =
        minusOrZero(whole, (microBatches_ - 1) * plain.cycles + last.cycles + ending.cycles);
    if (pieces_.size() != 1) {
      append(cost_.timeline,
             {hostLaunches("bubble", idle, cost_.stages[busiest].firstLayer), {}, idle.value()}, 1);
    }
    append(cost_.timeline, std::move(plain), microBatches_ - 1);
    append(cost_.timeline, std::move(last), 1);
    append(cost_.timeline, std::move(ending), 1);
  }

  const Setting* setting_;
  const CostOptions* options_;
  const Runtime* habits_;
  Count microBatches_;
  Compiled compiled_;
  Priced priced_;
  passes::TrainingStep step_;
  NetworkCost cost_;
  StagePieces pieces_;
  std::vector<StageTimes> times_;
  std::set<std::string> doubts_;
};

} // namespace

NetworkCost costStep(const Network& network, const Setting& setting, TrainedAs trained) {
  return Trainer(network, setting, trained).cost();
}

} // namespace vcost::model

// A pipeline's stages take their shares of each micro-batch in turn, one forward pass for each
// backward pass.

#include "network/training_step.hpp"

#include "network/layers.hpp"
#include "network/totals.hpp"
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

/// Adds the time of each launch, and its fidelity, to the layer that pays for it.
void chargeLaunches(const Timeline& timeline, std::span<Layer> layers) {
  for (const Launch& launch : timeline.launches) {
    Layer& payer = layers[launch.sources.front()];
    payer.phases += exposedPhases(launch);
    payer.fidelity = std::max(payer.fidelity, launch.fidelity);
  }
}

class Trainer {
public:
  Trainer(const MicroBatch& microBatch, const TrainingStages& stages, Count interleave)
      : micro_(&microBatch), stages_(&stages), pieces_(stages.pieces), setting_(microBatch.setting),
        options_(setting_->options), habits_(&setting_->machine->habits()),
        microBatches_(microBatch.count), interleave_(interleave),
        links_(*setting_->machine, *options_, microBatch.compiled.devices()),
        cost_{.target = setting_->machine->target()} {}

  NetworkCost cost() && {
    addTotals(cost_, std::array{Runs(&micro_->priced, microBatches_)}, micro_->compiled.layers,
              *setting_, micro_->limits);
    cost_.copies = (microBatches_ * options_->replicas).value();
    cost_.layers.reserve(layersIn(stages_->pieces) + stages_->layersOfUpdate.size());
    for (std::size_t stage = 0; stage != pieces_.size(); ++stage) {
      addStage(stage, stages_->memories[stage].with(inFlight(stage)));
    }
    cost_.memory =
        std::ranges::max(cost_.stages, {}, [](const Stage& s) { return s.memory.total(); }).memory;
    if (!stages_->trainsMostWeights) {
      doubts_.insert("most of the weights are not trained: they are quantised, or no output "
                     "follows from them");
    }
    cost_.memory.oversizedLayer = micro_->priced.oversizedLayer();
    Timeline ending = sumOfTied();
    Timeline update = addOptimizer();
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
  /// An earlier stage does more forward passes before its first backward pass.
  [[nodiscard]] double inFlight(std::size_t stage) const {
    const double later = Count(pieces_.size() - 1 - stage).real();
    const double each = interleave_.real();
    const double ahead =
        each == 1 ? later + 1
                  : ((2 * later) + ((each - 1) * Count(pieces_.size()).real()) + 1) / each;
    return std::clamp(ahead, 1.0, microBatches_.real());
  }

  /// Activations go on and gradients come back, in a part from each device of a layer.
  std::vector<Launch> sendsOf(std::size_t stage, std::size_t payer) {
    std::vector<Launch> sends;
    const std::uint64_t each = interleave_.value();
    for (const std::size_t next : {stage, stage + 1}) {
      // With interleaving, the last stage also feeds the first.
      const bool wraps = next == 0 || next == pieces_.size();
      if (pieces_.size() == 1 || (wraps && each == 1)) {
        continue;
      }
      const Count bytes =
          ceilDiv(micro_->compiled.layers[pieces_[wraps ? 1 : next].front().firstLayer].bytesBefore,
                  options_->devices);
      const Price& price = links_.send(bytes, wraps ? 0 : next);
      for (Launch launch : price.launches) {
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
  void addStage(std::size_t stage, Memory memory) {
    const std::size_t first = cost_.layers.size();
    std::vector<Charge> all;
    std::vector<Charge> plain;
    for (const Piece& piece : pieces_[stage]) {
      appendLayers(cost_.layers, micro_->compiled.layers, piece);
      appendCharges(all, micro_->last, piece);
      appendCharges(plain, micro_->plain, piece);
    }
    cost_.stages.push_back({first, all.size(), 0, 0, std::move(memory)});
    const std::size_t payer = lastPayer(all);
    StageTimes& times = times_.emplace_back(StageTimes{0, 0, sendsOf(stage, first + payer)});
    planner::Phases beside;
    for (const Launch& send : times.sends) {
      beside.reduction += habits_->overlapsSends ? 0 : send.runs * send.cycles();
      all[payer].fidelity = std::max(all[payer].fidelity, send.fidelity);
    }
    all[payer].phases += beside;
    plain[payer].phases += beside;
    Count last;
    for (std::size_t index = 0; index != all.size(); ++index) {
      Charge& charge = all[index];
      times.plain += plain[index].cycles();
      last += charge.cycles();
      charge.phases += exposedPhases(plain[index].phases, microBatches_ - 1);
      charge.phases = mapPhases(charge.phases, [&](Count c) { return c / pieces_.size(); });
      for (std::uint64_t* amount : {&charge.flops, &charge.bytes}) {
        *amount = (microBatches_ * (*amount / pieces_.size())).value();
      }
    }
    fillIn(std::span(cost_.layers).subspan(first), all);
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
    return max(microBatches_ * slowest + (trip - slowest) / interleave_,
               trip + (microBatches_ - 1) * slowest / interleave_) +
           std::ranges::max(times_, {}, &StageTimes::once).once;
  }

  /// Stages that hold the same weights, as tied embeddings are, add up their gradients.
  Timeline sumOfTied() {
    const Count bytes = stages_->tiedBytes;
    Timeline timeline{links_.send(bytes, 0).launches};
    for (Launch& launch : timeline.launches) { // Each sends the other its own, both at once.
      launch.sources = {lastPayer(cost_.layers)};
      launch.start = std::exchange(timeline.cycles, timeline.cycles + launch.cycles());
    }
    cost_.collectiveBytes = (cost_.collectiveBytes + bytes).value();
    chargeLaunches(timeline, cost_.layers);
    return timeline;
  }

  /// Every stage waits for the one with the most weights, and then for the host.
  Timeline addOptimizer() {
    Timeline timeline = stages_->update;
    const std::vector<Layer>& layers = stages_->layersOfUpdate;
    cost_.layers.insert(cost_.layers.end(), layers.begin(), layers.end());
    cost_.stages.back().layers += layers.size();
    cost_.trafficBytes = (cost_.trafficBytes + stages_->trafficOfUpdate).value();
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
    const std::span<const Task> tasks = micro_->compiled.tasks.all();
    const double seconds = cost_.seconds();
    Count once;
    for (std::size_t at = 0; at != tasks.size(); ++at) {
      const std::optional<Role> role = micro_->step.roleOf(*tasks[at].main);
      if (role == Role::Recomputed) {
        times.recomputationSeconds += runs * micro_->priced.cyclesOf(at).real() / clockHz;
      } else {
        times.modelShareOfPeak += runs * micro_->priced.secondsAtPeakOf(at) / seconds;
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
    const std::span<const Task> tasks = micro_->compiled.tasks.all();
    const std::vector<Piece>& pieces = pieces_[stage];
    std::vector<std::size_t> shifts;
    for (std::size_t layer = cost_.stages[stage].firstLayer; const Piece& piece : pieces) {
      shifts.push_back(layer - piece.firstLayer);
      layer += piece.endLayer - piece.firstLayer;
    }
    Itinerary itinerary = micro_->itineraryOf({}, isPlain);
    itinerary.keepsLaunches = true;
    for (auto first = tasks.begin(), end = first; first != tasks.end(); first = end) {
      end = std::find_if(first + 1, tasks.end(),
                         [](const Task& t) { return t.operation->parent == nullptr; });
      const auto paid = std::find_if(first, end, [](const Task& t) { return !t.sources.empty(); });
      const std::size_t source =
          paid == end ? micro_->compiled.layers.size() : paid->sources.front();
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
    Timeline timeline = micro_->priced.schedule(itinerary, {}).timeline;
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

  const MicroBatch* micro_;
  const TrainingStages* stages_;
  std::span<const std::vector<Piece>> pieces_;
  const Setting* setting_;
  const CostOptions* options_;
  const Runtime* habits_;
  Count microBatches_;
  Count interleave_;
  StageLinks links_;
  NetworkCost cost_;
  std::vector<StageTimes> times_;
  std::set<std::string> doubts_;
};

} // namespace

NetworkCost costStep(const MicroBatch& microBatch, const TrainingStages& stages, Count interleave) {
  // A language model's embedding and its head may each take the place of a layer.
  const Count places = stages.stackedLayers + (microBatch.step.hasCrossEntropy ? 2 : 0);
  if (const Count count = stages.pieces.size(); interleave * count > places) {
    refuseOption("interleave",
                 fmt::format("is {}, but {} stages can have at most {} of the {} layers each",
                             interleave.value(), count.value(), (places / count).value(),
                             stages.stackedLayers.value()));
  }
  return Trainer(microBatch, stages, interleave).cost();
}

} // namespace vcost::model

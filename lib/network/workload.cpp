#include "network/workload.hpp"

#include "core/text.hpp"
#include "network/host_transfers.hpp"
#include "network/layers.hpp"
#include "network/stages.hpp"
#include "schedule/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace vcost::model {
namespace {

/// The first layer that takes time, which pays for a barrier before all.
std::size_t firstPayer(std::span<const Layer> layers) {
  const auto found = std::ranges::find(layers, Layer::Status::Costed, &Layer::status);
  return found == layers.end() ? 0 : static_cast<std::size_t>(found - layers.begin());
}

class Workload {
public:
  Workload(std::span<Phase* const> phases, const Setting& setting)
      : phases_(phases), setting_(&setting), machine_(setting.machine),
        cost_{.target = machine_->target()} {}

  NetworkCost cost(Element usualType) && {
    const Machine::Limits limits = machine_->limits(usualType);
    std::vector<std::pair<const Priced*, Count>> runs;
    for (const Phase* phase : phases_) {
      runs.emplace_back(&phase->priced, phase->times);
    }
    addTotals(cost_, runs, *setting_, limits);
    if (setting_->options->stages != 1) {
      chooseStages(limits.memoryBytes);
    }
    cost_.layers = run(true);
    for (Stage& stage : cost_.stages) {
      stage.cycles = cost_.range(stage.firstLayer, stage.layers).phases.total();
    }
    const auto bytes = [](const Stage& stage) { return stage.memory.total(); };
    cost_.memory =
        cost_.stages.empty()
            ? first().priced.memoryUse(limits.memoryBytes, 1).whole().memory(cost_.layers)
            : std::ranges::max(cost_.stages, {}, bytes).memory;
    cost_.memory.oversizedLayer = first().priced.totals().oversizedLayer;
    cost_.warnings.insert(cost_.warnings.end(), doubts_.begin(), doubts_.end());
    return std::move(cost_);
  }

private:
  [[nodiscard]] Phase& first() const { return *phases_.front(); }

  [[nodiscard]] Price send(Count bytes, std::size_t next) const {
    return sendToStage(*machine_, *setting_->options, bytes, next);
  }

  void chooseStages(Count capacity) {
    const std::vector<Layer> layers = run(false);
    // Each stage is busy with a request of its own, so it keeps the caches of that many.
    const std::uint64_t count = setting_->options->stages;
    const MemoryUse use = first().priced.memoryUse(capacity, count);
    pieces_ =
        bestStages(piecesOf(use.tasks().all(), layers), layers, count, &use, [&](std::size_t cut) {
          Count cycles;
          for (const Phase* phase : phases_) {
            cycles += phase->times * send(phase->compiled.layers[cut].bytesBefore, 1).cycles();
          }
          return cycles;
        });
    std::size_t firstLayer = 0;
    for (const std::vector<Piece>& pieces : pieces_) {
      Stage& stage = cost_.stages.emplace_back(Stage{firstLayer});
      PieceTally tally(use);
      for (const Piece& piece : pieces) {
        tally.add(piece);
        stage.layers += piece.endLayer - piece.firstLayer;
      }
      stage.memory = tally.memory(layers);
      firstLayer += stage.layers;
    }
  }

  void addDoubts(const char* where, std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
      doubts_.insert(where + warning);
    }
  }

  static void addBarrier(Span& span, std::vector<Launch> launches, std::span<Layer> layers,
                         std::size_t payer, const char* what) {
    for (Launch& launch : launches) {
      launch.sources = {payer};
      span.barrier.push_back(std::move(launch));
    }
    layers[payer].plan += what;
  }

  /// It fills in the layers as the report has them, a loop's once for each stage.
  Itinerary throughStages(Phase& phase, std::vector<Layer>& layers) {
    const std::span<const Task> tasks = phase.compiled.tasks.all();
    const std::vector<Cut> cuts = cutsIn(tasks);
    const auto taskAt = [&](std::size_t layer) {
      const auto cut = std::ranges::lower_bound(cuts, layer, {}, &Cut::layer);
      return cut == cuts.end() ? tasks.size() : cut->task;
    };
    Itinerary itinerary;
    for (std::size_t stage = 0; stage != pieces_.size(); ++stage) {
      if (stage != 0) {
        const Count bytes = phase.compiled.layers[pieces_[stage].front().firstLayer].bytesBefore;
        Price once = send(bytes, stage);
        std::uint64_t& sent = cost_.stages[stage - 1].sentBytes;
        sent = (sent + phase.times * bytes).value();
        addDoubts("between stages: ", once.warnings);
        addBarrier(itinerary.spans.back(), std::move(once.launches), layers,
                   payerBefore(layers, layers.size()), "; then sends to the next stage");
      }
      for (const Piece& piece : pieces_[stage]) {
        itinerary.spans.push_back({piece.from.layer == 0 ? 0 : taskAt(piece.from.layer),
                                   taskAt(piece.to.layer),
                                   piece.isWhole() ? std::nullopt : std::optional(piece.iterations),
                                   layers.size() - piece.firstLayer});
        appendLayers(layers, phase.compiled.layers, piece);
      }
    }
    return itinerary;
  }

  void addHost(Itinerary& itinerary, const Phase& phase, std::span<Layer> layers) {
    HostTransfers transfers;
    if (setting_->options->hostTransfers) {
      transfers = hostTransfersOf(phase.compiled.tasks, *machine_);
      cost_.hostBytes = (cost_.hostBytes + phase.times * transfers.bytes).value();
      addDoubts("host transfers: ", transfers.warnings);
    }
    if (!transfers.inputs.empty()) {
      addBarrier(*itinerary.spans.emplace(itinerary.spans.begin()), std::move(transfers.inputs),
                 layers, firstPayer(layers), "; it waits for the inputs from the host");
    }
    const std::size_t payer = payerBefore(layers, layers.size());
    if (!transfers.outputs.empty()) {
      addBarrier(itinerary.spans.back(), std::move(transfers.outputs), layers, payer,
                 "; then the outputs go to the host");
    }
    if (phase.hostCycles != 0) {
      addBarrier(itinerary.spans.back(), hostLaunches("step", phase.hostCycles, payer), layers,
                 payer, "; then waits for the host");
    }
  }

  /// Its layers, with their times.
  std::vector<Layer> schedule(Phase& phase, bool isLast) {
    std::vector<Layer>& own = phase.compiled.layers;
    std::vector<Layer> staged;
    Itinerary itinerary = pieces_.empty() ? phase.priced.whole() : throughStages(phase, staged);
    itinerary.host = phase.hostInLoops;
    if (isLast && !own.empty()) {
      addHost(itinerary, phase, pieces_.empty() ? own : staged);
    }
    Timeline timeline = phase.priced.schedule(std::move(itinerary), isLast);
    if (pieces_.empty()) {
      staged = isLast ? std::move(own) : own;
    }
    chargeLaunches(timeline, staged);
    phase.cycles = timeline.cycles;
    if (isLast && setting_->options->keepsLaunches) {
      append(cost_.timeline, std::move(timeline), phase.times);
    }
    return staged;
  }

  /// Schedules each phase, and gives the layers of all together. Those of prompts come first.
  std::vector<Layer> run(bool isLast) {
    std::vector<Layer> total = schedule(first(), isLast);
    bool isPrefill = first().isPrefill;
    for (Phase* phase : phases_.subspan(1)) {
      const bool beginsDecoding = std::exchange(isPrefill, phase->isPrefill) && !phase->isPrefill;
      const std::vector<Layer> layers = schedule(*phase, isLast);
      for (std::size_t index = 0; index != total.size(); ++index) {
        Layer& layer = total[index];
        if (beginsDecoding) {
          layer.prefill = {layer.cycles(), layer.flops, layer.bytes};
        }
        addLayer(layer, layers[index], phase->times);
      }
    }
    return total;
  }

  std::span<Phase* const> phases_;
  const Setting* setting_;
  Machine* machine_;
  NetworkCost cost_;
  /// Empty unless there are several stages.
  StagePieces pieces_;
  std::set<std::string> doubts_;
};

/// Each once, with the first of the layers that raised it.
void addWarnings(NetworkCost& cost, std::span<const std::pair<const Priced*, Count>> runs) {
  const Compiled& first = runs.front().first->compiled();
  cost.warnings = first.warnings;
  std::map<std::string_view, std::set<std::size_t>> raised;
  for (const auto& [priced, times] : runs) {
    for (const auto& [warning, sources] : priced->totals().raised) {
      raised[warning].insert(sources.begin(), sources.end());
    }
  }
  for (const auto& [warning, sources] : raised) {
    const std::string others =
        sources.size() > 1 ? fmt::format(" and {} more", sources.size() - 1) : "";
    cost.warnings.push_back(
        inQuotes(first.layers[*sources.begin()].name).append(others).append(": ").append(warning));
  }
}

} // namespace

void addTotals(NetworkCost& cost, std::span<const std::pair<const Priced*, Count>> runs,
               const Setting& setting, const Machine::Limits& limits) {
  double macs = 0;
  double secondsAtPeak = 0;
  for (const auto& [priced, times] : runs) {
    const Priced::Totals& own = priced->totals();
    macs += times.real() * own.macs;
    secondsAtPeak += times == 0 ? 0 : times.real() * own.secondsAtPeak;
    cost.elementwiseFlops = (cost.elementwiseFlops + times * own.elementwiseFlops).value();
    cost.collectiveBytes = (cost.collectiveBytes + times * own.collectiveBytes).value();
    cost.trafficBytes = (cost.trafficBytes + times * own.trafficBytes).value();
    cost.residentBytes = (cost.residentBytes + times * own.residentBytes).value();
    if (setting.options->keepsGraphs) {
      cost.graphs.push_back(priced->compiled().graph.network());
    }
  }
  // The rate at which the machine would do the products if each ran at its own type's peak.
  cost.peakFlopsPerSecond = secondsAtPeak == 0 ? limits.flopsPerSecond : 2 * macs / secondsAtPeak;
  cost.peakBytesPerSecond = limits.bytesPerSecond;
  for (const auto& [axis, devices] : runs.front().first->compiled().graph.mesh()) {
    cost.devices *= devices;
  }
  cost.copies = cost.replicas = setting.options->replicas;
  if (const Runtime* runtime = setting.machine->runtime()) {
    cost.runtime = runtime->name;
  }
  addWarnings(cost, runs);
}

Phase::Phase(const Network& network, const Setting& setting, Count runs, Count host,
             CacheCopies sequences)
    : compiled(network, setting, setting.options->devices, sequences), priced(compiled, setting),
      times(runs), hostCycles(host) {}

NetworkCost costWorkload(std::span<Phase* const> phases, const Setting& setting,
                         Element usualType) {
  return Workload(phases, setting).cost(usualType);
}

} // namespace vcost::model

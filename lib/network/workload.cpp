#include "network/workload.hpp"

#include "network/host_transfers.hpp"
#include "network/stages.hpp"
#include "network/totals.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <set>

namespace vcost::model {
namespace {

/// The first layer that takes time, which pays for a barrier before all.
std::size_t firstPayer(std::span<const Charge> charges) {
  const auto found = std::ranges::find(charges, Layer::Status::Costed, &Charge::status);
  return found == charges.end() ? 0 : static_cast<std::size_t>(found - charges.begin());
}

void setBarrier(Span& span, std::span<const Launch> launches, std::size_t payer) {
  span.barrier = launches;
  span.payerOfBarrier = payer;
}

class Workload {
public:
  Workload(std::span<Phase> phases, const Setting& setting, CacheCopies copies)
      : phases_(phases), setting_(&setting), copies_(copies),
        links_(*setting.machine, *setting.options, phases.front().priced->compiled().devices()),
        cost_{.target = setting.machine->target()} {}

  NetworkCost cost(std::vector<Layer> layers, Element usualType) && {
    const Machine::Limits limits = setting_->machine->limits(usualType);
    boost::container::small_vector<Runs, 1> runs;
    runs.reserve(phases_.size());
    for (const Phase& phase : phases_) {
      runs.emplace_back(phase.priced, phase.times);
    }
    addTotals(cost_, {runs.data(), runs.size()}, layers, *setting_, limits);
    if (setting_->options->stages == 1) {
      cost_.layers = std::move(layers);
      fillIn(cost_.layers, run(true));
      cost_.memory = memoryUse(limits.memoryBytes).whole().memory(cost_.layers);
    } else {
      chooseStages(layers, limits.memoryBytes);
      fillIn(cost_.layers, run(true));
      for (Stage& stage : cost_.stages) {
        stage.cycles = cost_.range(stage.firstLayer, stage.layers).phases.total();
      }
      cost_.memory = std::ranges::max_element(cost_.stages, {}, [](const Stage& stage) {
                       return stage.memory.total();
                     })->memory;
    }
    cost_.memory.oversizedLayer = phases_.front().priced->oversizedLayer();
    cost_.warnings.insert(cost_.warnings.end(), doubts_.begin(), doubts_.end());
    return std::move(cost_);
  }

private:
  /// Each stage is busy with a request of its own, so it keeps the caches of that many.
  MemoryUse memoryUse(Count capacity) {
    return {phases_.front().priced->compiled().tasks,
            capacity,
            {setting_->options->stages * copies_.held, copies_.inGraph},
            std::move(occupancies_)};
  }

  /// It lists the layers as the report has them, a loop's once for each stage.
  void chooseStages(std::span<const Layer> layers, Count capacity) {
    const std::vector<Charge> charges = run(false);
    const MemoryUse use = memoryUse(capacity);
    const auto transferCycles = [&](std::size_t cut) {
      Count cycles;
      for (const Phase& phase : phases_) {
        cycles += phase.times * links_.send(phase.charges[cut].bytesBefore, 1).cycles();
      }
      return cycles;
    };
    pieces_ = bestStages(piecesOf(use.tasks().all(), layers), charges, setting_->options->stages,
                         &use, transferCycles);
    cost_.layers.reserve(layersIn(pieces_));
    for (const std::vector<Piece>& pieces : pieces_) {
      const std::size_t first = cost_.layers.size();
      PieceTally tally(use);
      for (const Piece& piece : pieces) {
        tally.add(piece);
        appendLayers(cost_.layers, layers, piece);
      }
      cost_.stages.push_back({first, cost_.layers.size() - first, 0, 0, tally.memory(layers)});
    }
  }

  void addDoubts(const char* where, std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
      doubts_.insert(where + warning);
    }
  }

  /// It fills in a charge for each layer of the report.
  Itinerary throughStages(const Phase& phase, std::vector<Charge>& charges) {
    const std::span<const Task> tasks = phase.priced->compiled().tasks.all();
    const std::vector<Cut> cuts = cutsIn(tasks);
    const auto taskAt = [&](std::size_t layer) {
      const auto cut = std::ranges::lower_bound(cuts, layer, {}, &Cut::layer);
      return cut == cuts.end() ? tasks.size() : cut->task;
    };
    Itinerary itinerary;
    charges.reserve(cost_.layers.size());
    for (std::size_t stage = 0; stage != pieces_.size(); ++stage) {
      if (stage != 0) {
        const Count bytes = phase.charges[pieces_[stage].front().firstLayer].bytesBefore;
        const Price& once = links_.send(bytes, stage);
        std::uint64_t& sent = cost_.stages[stage - 1].sentBytes;
        sent = (sent + phase.times * bytes).value();
        addDoubts("between stages: ", once.warnings);
        const std::size_t payer = lastPayer(charges);
        setBarrier(itinerary.spans.back(), once.launches, payer);
        charges[payer].barriers += "; then sends to the next stage";
      }
      for (const Piece& piece : pieces_[stage]) {
        itinerary.spans.push_back({piece.from.layer == 0 ? 0 : taskAt(piece.from.layer),
                                   taskAt(piece.to.layer),
                                   piece.isWhole() ? std::nullopt : std::optional(piece.iterations),
                                   charges.size() - piece.firstLayer});
        appendCharges(charges, phase.charges, piece);
      }
    }
    return itinerary;
  }

  /// The itinerary then refers to the launches of `host_`.
  void addHost(Itinerary& itinerary, const Phase& phase, std::span<Charge> charges) {
    host_ = {};
    if (setting_->options->hostTransfers) {
      host_ = hostTransfersOf(phase.priced->compiled().tasks, *setting_->machine);
      cost_.hostBytes = (cost_.hostBytes + phase.times * host_.bytes).value();
      addDoubts("host transfers: ", host_.warnings);
    }
    if (!host_.inputs.empty()) {
      const std::size_t payer = firstPayer(charges);
      setBarrier(*itinerary.spans.emplace(itinerary.spans.begin()), host_.inputs, payer);
      charges[payer].barriers += "; it waits for the inputs from the host";
    }
    const std::size_t payer = lastPayer(charges);
    charges[payer].barriers += host_.outputs.empty() ? "" : "; then the outputs go to the host";
    charges[payer].barriers += phase.hostCycles == 0 ? "" : "; then waits for the host";
    appendTo(host_.outputs, hostLaunches("step", phase.hostCycles, payer));
    setBarrier(itinerary.spans.back(), host_.outputs, payer);
  }

  /// Its charges, with their times.
  std::vector<Charge> schedule(Phase& phase, bool isLast) {
    std::vector<Charge> charges;
    Itinerary itinerary = pieces_.empty() ? phase.priced->whole() : throughStages(phase, charges);
    if (pieces_.empty()) {
      charges = isLast ? std::move(phase.charges) : phase.charges;
    }
    itinerary.host = phase.hostInLoops;
    itinerary.keepsLaunches = isLast && setting_->options->keepsLaunches;
    itinerary.measuresMemory = pieces_.empty() && &phase == phases_.data();
    if (isLast && !charges.empty()) {
      addHost(itinerary, phase, charges);
    }
    Scheduled scheduled = phase.priced->schedule(itinerary, charges);
    phase.cycles = scheduled.timeline.cycles;
    if (itinerary.measuresMemory) {
      occupancies_ = std::move(scheduled.occupancies);
    }
    if (itinerary.keepsLaunches) {
      append(cost_.timeline, std::move(scheduled.timeline), phase.times);
    }
    return charges;
  }

  /// Schedules each phase, and gives the charges of all together. Those of prompts come first.
  std::vector<Charge> run(bool isLast) {
    std::vector<Charge> total = schedule(phases_.front(), isLast);
    bool isPrefill = phases_.front().isPrefill;
    for (Phase& phase : phases_.subspan(1)) {
      const bool beginsDecoding = std::exchange(isPrefill, phase.isPrefill) && !phase.isPrefill;
      const std::vector<Charge> charges = schedule(phase, isLast);
      for (std::size_t index = 0; index != total.size(); ++index) {
        Charge& charge = total[index];
        if (beginsDecoding) {
          charge.prefill = {charge.cycles(), charge.flops, charge.bytes};
        }
        charge.add(charges[index], phase.times);
      }
    }
    return total;
  }

  std::span<Phase> phases_;
  const Setting* setting_;
  CacheCopies copies_;
  StageLinks links_;
  NetworkCost cost_;
  /// Empty unless there are several stages.
  StagePieces pieces_;
  /// Of the first phase.
  std::vector<Occupancy> occupancies_;
  /// Of the phase at hand. The host's own step follows the outputs.
  HostTransfers host_;
  std::set<std::string> doubts_;
};

} // namespace

NetworkCost costWorkload(std::span<Phase> phases, std::vector<Layer> layers, const Setting& setting,
                         Element usualType, CacheCopies copies) {
  return Workload(phases, setting, copies).cost(std::move(layers), usualType);
}

} // namespace vcost::model

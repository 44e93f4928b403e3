#include "network/workload.hpp"

#include "core/text.hpp"
#include "network/host_transfers.hpp"
#include "network/layers.hpp"
#include "network/stages.hpp"
#include "network/unroll.hpp"
#include "schedule/schedule.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace vcost::model {
namespace {

/// A copy that lasts for the expression, if stages need one.
struct ReadyForStages {
  ReadyForStages(const Network& given, std::uint64_t stages)
      : copy(stages == 1 ? std::nullopt : unrolled(given)), network(copy ? &*copy : &given) {}

  std::optional<Network> copy;
  const Network* network;
};

/// The last layer before `end` that takes time, which pays for a barrier there.
std::size_t payerBefore(std::span<const Layer> layers, std::size_t end) {
  std::size_t payer = end - 1;
  while (payer != 0 && layers[payer].status != Layer::Status::Costed) {
    --payer;
  }
  return payer;
}

/// The first layer that takes time, which pays for a barrier before all.
std::size_t firstPayer(std::span<const Layer> layers) {
  const auto found = std::ranges::find(layers, Layer::Status::Costed, &Layer::status);
  return found == layers.end() ? 0 : static_cast<std::size_t>(found - layers.begin());
}

class Workload {
public:
  Workload(std::span<Phase* const> phases, const Setting& setting)
      : phases_(phases), setting_(&setting), machine_(setting.machine),
        cost_{.target = machine_->target(), .warnings = std::move(first().compiled.warnings)} {}

  NetworkCost cost(Element usualType) && {
    const Machine::Limits limits = machine_->limits(usualType);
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
    addTotals(limits);
    addWarnings();
    return std::move(cost_);
  }

private:
  [[nodiscard]] Phase& first() const { return *phases_.front(); }

  [[nodiscard]] Price send(const Phase& phase, std::size_t cut, bool leavesHost = false) const {
    const Count bytes = phase.compiled.layers[cut].bytesBefore;
    try {
      return bytes == 0 ? Price()
                        : machine_->price(
                              {work::Collective::Kind::Send, bytes, 2, "pipeline", leavesHost});
    } catch (const Error& error) {
      return {.launches = {{.activity = "send",
                            .stream = "link:pipeline",
                            .fidelity = Fidelity::Rough}},
              .warnings = {"not costed: " + error.text(setting_->options->speller)}};
    }
  }

  void chooseStages(Count capacity) {
    const std::vector<Layer> layers = run(false);
    // Each stage is busy with a request of its own, so it keeps the caches of that many.
    const std::uint64_t stages = setting_->options->stages;
    cost_.stages = bestStages(first().priced.memoryUse(capacity, stages), layers, stages,
                              [&](std::size_t cut) {
                                Count cycles;
                                for (const Phase* phase : phases_) {
                                  cycles += phase->times * send(*phase, cut).cycles();
                                }
                                return cycles;
                              });
  }

  void addDoubts(const char* where, std::span<const std::string> warnings) {
    for (const std::string& warning : warnings) {
      doubts_.insert(where + warning);
    }
  }

  std::vector<Barrier> barriersOf(Phase& phase, std::span<Layer> layers) {
    std::vector<Barrier> barriers;
    const auto addAt = [&](std::size_t task, std::size_t payer, std::vector<Launch> launches,
                           const char* what) {
      std::ranges::for_each(launches, [&](Launch& launch) { launch.sources = {payer}; });
      barriers.push_back({task, std::move(launches)});
      layers[payer].plan += what;
    };
    const auto add = [&](Cut cut, std::vector<Launch> launches, const char* what) {
      addAt(cut.task, payerBefore(layers, cut.layer), std::move(launches), what);
    };
    HostTransfers transfers;
    if (setting_->options->hostTransfers && !layers.empty()) {
      transfers = hostTransfersOf(phase.compiled.tasks, *machine_);
      cost_.hostBytes = (cost_.hostBytes + phase.times * transfers.bytes).value();
      addDoubts("host transfers: ", transfers.warnings);
    }
    if (!transfers.inputs.empty()) {
      addAt(0, firstPayer(layers), std::move(transfers.inputs),
            "; it waits for the inputs from the host");
    }
    const Cut end{layers.size(), phase.compiled.tasks.all().size()};
    const std::vector<Cut> cuts =
        cost_.stages.empty() ? std::vector<Cut>() : cutsIn(phase.compiled.tasks);
    for (std::size_t next = 1; next < cost_.stages.size(); ++next) {
      const std::size_t layer = cost_.stages[next].firstLayer;
      const Count perHost = Count::floor(machine_->target().number("linkDevices").value_or(0));
      const Count before = Count(next) * setting_->options->devices;
      Price once =
          send(phase, layer, perHost != 0 && before % perHost < setting_->options->devices);
      std::uint64_t& sent = cost_.stages[next - 1].sentBytes;
      sent = (sent + phase.times * layers[layer].bytesBefore).value();
      addDoubts("between stages: ", once.warnings);
      const auto cut = std::ranges::lower_bound(cuts, layer, {}, &Cut::layer);
      add({layer, cut == cuts.end() ? end.task : cut->task}, std::move(once.launches),
          "; then sends to the next stage");
    }
    if (!transfers.outputs.empty()) {
      add(end, std::move(transfers.outputs), "; then the outputs go to the host");
    }
    if (phase.hostCycles != 0) {
      add(end,
          {{.activity = "step", .stream = "host", .phases = {.sync = phase.hostCycles.value()}}},
          "; then waits for the host");
    }
    return barriers;
  }

  /// Schedules each phase, and gives the layers of all together.
  std::vector<Layer> run(bool isLast) {
    std::vector<Layer> total;
    for (Phase* phase : phases_) {
      std::vector<Layer>& own = phase->compiled.layers;
      Timeline timeline =
          phase->priced.schedule(isLast ? barriersOf(*phase, own) : std::vector<Barrier>(), isLast);
      std::vector<Layer> layers = isLast ? std::move(own) : own;
      chargeLaunches(timeline, layers);
      phase->cycles = timeline.cycles;
      if (isLast && setting_->options->keepsLaunches) {
        append(cost_.timeline, std::move(timeline), phase->times);
      }
      if (phase == &first()) {
        total = std::move(layers);
        continue;
      }
      for (std::size_t index = 0; index != total.size(); ++index) {
        addLayer(total[index], layers[index], phase->times);
      }
    }
    return total;
  }

  void addTotals(const Machine::Limits& limits) {
    double macs = 0;
    double secondsAtPeak = 0;
    for (const Phase* phase : phases_) {
      const Priced::Totals& own = phase->priced.totals();
      macs += phase->times.real() * own.macs;
      secondsAtPeak += phase->times == 0 ? 0 : phase->times.real() * own.secondsAtPeak;
      cost_.elementwiseFlops =
          (cost_.elementwiseFlops + phase->times * own.elementwiseFlops).value();
      cost_.collectiveBytes = (cost_.collectiveBytes + phase->times * own.collectiveBytes).value();
      cost_.trafficBytes = (cost_.trafficBytes + phase->times * own.trafficBytes).value();
      cost_.residentBytes = (cost_.residentBytes + phase->times * own.residentBytes).value();
      if (setting_->options->keepsGraphs) {
        cost_.graphs.push_back(phase->compiled.graph.network());
      }
    }
    // The rate at which the machine would do the products if each ran at its own type's peak.
    cost_.peakFlopsPerSecond =
        secondsAtPeak == 0 ? limits.flopsPerSecond : 2 * macs / secondsAtPeak;
    cost_.peakBytesPerSecond = limits.bytesPerSecond;
    for (const auto& [axis, devices] : first().compiled.graph.mesh()) {
      cost_.devices *= devices;
    }
    if (const Runtime* runtime = machine_->runtime()) {
      cost_.runtime = runtime->name;
    }
  }

  /// Each once, with the first of the layers that raised it.
  void addWarnings() {
    std::map<std::string_view, std::set<std::size_t>> raised;
    for (const Phase* phase : phases_) {
      for (const auto& [warning, sources] : phase->priced.totals().raised) {
        raised[warning].insert(sources.begin(), sources.end());
      }
    }
    for (const auto& [warning, sources] : raised) {
      const std::string others =
          sources.size() > 1 ? fmt::format(" and {} more", sources.size() - 1) : "";
      cost_.warnings.push_back(inQuotes(cost_.layers[*sources.begin()].name)
                                   .append(others)
                                   .append(": ")
                                   .append(warning));
    }
    cost_.warnings.insert(cost_.warnings.end(), doubts_.begin(), doubts_.end());
  }

  std::span<Phase* const> phases_;
  const Setting* setting_;
  Machine* machine_;
  NetworkCost cost_;
  std::set<std::string> doubts_;
};

} // namespace

Phase::Phase(const Network& network, const Setting& setting, Count runs, Count host,
             CacheCopies sequences)
    : compiled(*ReadyForStages(network, setting.options->stages).network, setting,
               setting.options->devices, sequences),
      priced(compiled, setting), times(runs), hostCycles(host) {}

NetworkCost costWorkload(std::span<Phase* const> phases, const Setting& setting,
                         Element usualType) {
  return Workload(phases, setting).cost(usualType);
}

} // namespace vcost::model

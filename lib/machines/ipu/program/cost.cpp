#include "core/answer.hpp"
#include "core/text.hpp"
#include "machines/ipu/program/step_cycles.hpp"
#include "machines/ipu/program/tile_load.hpp"
#include "machines/ipu/program/walk.hpp"
#include "vcost/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace vcost::graph {
namespace {

/// Sweeps over the tiles, stopping only where an item's range starts or ends, so that a range costs
/// no more than one tile. `change(index, entering)` updates the load that `cycles()` then prices.
template <typename Item, typename Change, typename Cycles>
void sweepTiles(StepCost& step, const std::vector<Item>& items, const IpuTarget& ipu,
                const Change& change, const Cycles& cycles) {
  std::vector<std::pair<std::uint64_t, std::size_t>> edges;
  edges.reserve(2 * items.size());
  for (std::size_t i = 0; i != items.size(); ++i) {
    checkTiles(items[i].tiles, ipu);
    edges.emplace_back(items[i].tiles.first, i);
    edges.emplace_back(items[i].tiles.first + items[i].tiles.count, i);
  }
  std::sort(edges.begin(), edges.end());
  Count slowest;
  double work = 0;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    const auto [tile, item] = edges[i];
    change(item, tile == items[item].tiles.first);
    const std::uint64_t count = edges[i + 1].first - tile;
    if (const Count load = count == 0 ? 0 : cycles(); load != 0) {
      step.busy.push_back({{tile, count}, load.value()});
      work += load.real() * static_cast<double>(count);
      step.criticalTile = load > slowest ? tile : step.criticalTile;
      slowest = max(slowest, load);
    }
  }
  step.cycles = (slowest + step.overhead).value();
  step.balance = slowest == 0 ? 1 : work / ipu.tiles.real() / slowest.real();
}

void adjust(Count& total, Count amount, bool adding) {
  total = adding ? total + amount : total - amount;
}

class Coster {
public:
  Coster(const Registry& registry, const Target& target)
      : registry_(&registry), target_(&target), ipu_(&target.ipu()) {}

  void add(const Step& step, Count runs) {
    runs_ = runs;
    std::visit([&](const auto& each) { price(each); }, step);
  }

  ProgramCost take() && {
    for (auto& [name, vertex] : byVertex_) {
      cost_.vertices.push_back(std::move(vertex));
    }
    std::stable_sort(cost_.vertices.begin(), cost_.vertices.end(),
                     [](const VertexCost& a, const VertexCost& b) { return a.cycles > b.cycles; });
    return std::move(cost_);
  }

private:
  StepCost& begin(const std::string& name, StepKind kind, Count overhead) {
    return cost_.steps.emplace_back(
        StepCost{.name = name, .kind = kind, .runs = runs_.value(), .overhead = overhead.value()});
  }

  /// Returns the cycles of all the step's runs.
  std::uint64_t charge(Fidelity fidelity, Count cycles) {
    const Count all = runs_ * cycles;
    cost_.cycles = (cost_.cycles + all).value();
    cost_.cyclesByFidelity[fidelity] += all.value();
    return all.value();
  }

  static void price(const Repeat& /*repeat*/) {}

  void price(const Exchange& exchange) {
    StepCost& step = begin(exchange.name, StepKind::Exchange, exchangeOverhead(*ipu_));
    Count sent;
    Count received;
    Count jointly;
    const auto change = [&](std::size_t i, bool entering) {
      adjust(sent, exchange.transfers[i].sent, entering);
      adjust(received, exchange.transfers[i].received, entering);
      adjust(jointly, exchange.transfers[i].receivedJointly, entering);
    };
    sweepTiles(step, exchange.transfers, *ipu_, change,
               [&] { return transferCycles(*ipu_, sent, received, jointly); });
    charge(Fidelity::Fitted, step.cycles);
  }

  void price(const Copy& copy) {
    StepCost& step = begin(copy.name, StepKind::Copy, launchOverhead(*ipu_));
    Count cycles;
    const auto change = [&](std::size_t i, bool entering) {
      adjust(cycles, copyCycles(*ipu_, copy.copies[i].bytes, copy.copies[i].pattern), entering);
    };
    sweepTiles(step, copy.copies, *ipu_, change, [&] { return cycles; });
    charge(Fidelity::Fitted, step.cycles);
  }

  void price(const ComputeSet& set) {
    std::vector<Result> results;
    results.reserve(set.vertices.size());
    for (const PlacedVertex& placed : set.vertices) {
      checkTiles(placed.tiles, *ipu_);
      const Result& result = results.emplace_back(estimateOf(placed, *registry_, *target_));
      cost_.flops =
          (cost_.flops + runs_ * placed.tiles.count * placed.copies * result.flops).value();
      cost_.cyclesByFidelity.try_emplace(result.fidelity);
      if (result.doubtful || result.fidelity == Fidelity::Placeholder) {
        warnAbout(placed);
      }
    }
    StepCost& step = begin(set.name, StepKind::Compute, launchOverhead(*ipu_));
    TileLoad load;
    const auto change = [&](std::size_t i, bool entering) {
      (load.*(entering ? &TileLoad::add : &TileLoad::remove))(results[i], set.vertices[i].copies,
                                                              ipu_->workerContexts);
    };
    sweepTiles(step, set.vertices, *ipu_, change,
               [&] { return load.cycles(ipu_->workerContexts); });
    charge(Fidelity::Fitted, step.overhead);
    chargeCriticalTile(set, results, step);
  }

  [[nodiscard]] VertexCost identify(const PlacedVertex& placed) const {
    if (placed.stated) {
      return {placed.vertex.empty() ? "(no name)" : printable(placed.vertex), "stated"};
    }
    const VertexType type = registry_->resolve(placed.vertex);
    return {type.name(), type.module()};
  }

  void warnAbout(const PlacedVertex& placed) {
    std::vector<std::string> reasons;
    if (!placed.stated) {
      reasons = answer(registry_->resolve(placed.vertex), placed.fields, *target_).warnings;
    }
    if (reasons.empty()) {
      reasons.emplace_back("its figure is marked as doubtful");
    }
    const std::string name = identify(placed).vertex;
    for (const std::string& reason : reasons) {
      if (const auto [warning, isNew] = warned_.insert(fmt::format("{}: {}", name, reason));
          isNew) {
        cost_.warnings.push_back(*warning);
      }
    }
  }

  /// The worker vertices share the workers' time in proportion to their lengths.
  void chargeCriticalTile(const ComputeSet& set, const std::vector<Result>& results,
                          const StepCost& step) {
    std::vector<std::size_t> critical;
    Count workerTime = step.cycles - step.overhead;
    Count workerWork;
    const auto workOf = [&](std::size_t i) {
      return durationOf(results[i], ipu_->workerContexts) * set.vertices[i].copies;
    };
    for (std::size_t i = 0; i != results.size(); ++i) {
      if (step.criticalTile - set.vertices[i].tiles.first < set.vertices[i].tiles.count) {
        critical.push_back(i);
        const bool onWorker = results[i].needsOneWorker();
        adjust(onWorker ? workerWork : workerTime, workOf(i), onWorker);
      }
    }
    for (const std::size_t i : critical) {
      const Count work = workOf(i);
      Count share = work;
      if (results[i].needsOneWorker() && work != 0) {
        share = work == workerWork
                    ? workerTime
                    : min(workerTime,
                          Count::floor(workerTime.real() * work.real() / workerWork.real()));
        workerTime -= share;
        workerWork -= work;
      }
      const VertexCost vertex = identify(set.vertices[i]);
      byVertex_.try_emplace({vertex.vertex, vertex.module}, vertex).first->second.cycles +=
          charge(results[i].fidelity, share);
    }
  }

  const Registry* registry_;
  const Target* target_;
  const IpuTarget* ipu_;
  Count runs_;
  ProgramCost cost_;
  std::map<std::pair<std::string, std::string>, VertexCost> byVertex_;
  std::set<std::string> warned_;
};

} // namespace

std::string_view spelling(StepKind kind) {
  constexpr std::array<std::string_view, 3> kNames{"compute", "exchange", "copy"};
  return kNames.at(static_cast<std::size_t>(kind));
}

ProgramCost costOf(const Program& program, const Registry& registry, const Target& target) {
  Coster coster(registry, target);
  forEachStep(program, [&](const Step& step, Count runs) { coster.add(step, runs); });
  return std::move(coster).take();
}

} // namespace vcost::graph

#include "machines/ipu/planner/pricing.hpp"

#include "machines/ipu/planner/schedule.hpp"
#include "machines/ipu/program/step_cycles.hpp"
#include "machines/ipu/program/tile_load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::planner {
namespace {

enum class VertexPricing : std::uint8_t { ByEstimator, AtPeak };

template <VertexPricing Pricing> class PriceSink {
public:
  explicit PriceSink(const IpuTarget& ipu) : ipu_(&ipu) {}

  void exchange(Label label, Traffic traffic) {
    charge(label, graph::exchangeOverhead(*ipu_),
           graph::transferCycles(*ipu_, traffic.sent, traffic.received, traffic.receivedJointly));
  }

  void copy(Label label, Count /*tiles*/, Count bytes, graph::CopyPattern pattern) {
    charge(label, graph::launchOverhead(*ipu_), graph::copyCycles(*ipu_, bytes, pattern));
  }

  template <typename Runner, typename... Each>
  void run(Label label, Launch launch, const Runner& kernel, const Each&... values) {
    if constexpr (Pricing == VertexPricing::AtPeak) {
      charge(label, graph::launchOverhead(*ipu_), launch.macs / launch.macsPerCycle);
    } else {
      const Result result = kernel.estimate(values...);
      charge(label, graph::launchOverhead(*ipu_),
             graph::durationOf(result, launch.copies, ipu_->workerContexts));
      price_.fidelity = std::max(price_.fidelity, result.fidelity);
      price_.doubtful = price_.doubtful || result.doubtful;
    }
  }

  template <typename Body> void repeat(Count count, const Body& body) {
    const Count outer = std::exchange(repeats_, repeats_ * count);
    body();
    repeats_ = outer;
  }

  [[nodiscard]] const Price& price() const { return price_; }

private:
  void charge(Label label, Count overhead, Count work) {
    Phases& phases = price_.phases;
    phases.sync = (phases.sync + repeats_ * overhead).value();
    phases.*label.phase = (phases.*label.phase + repeats_ * work).value();
  }

  const IpuTarget* ipu_;
  Count repeats_ = 1;
  Price price_;
};

class ProgramSink {
public:
  ProgramSink(graph::Program& program, std::vector<Phase>* phases, Pass pass, const IpuTarget& ipu)
      : program_(&program), phases_(phases), pass_(pass), allTiles_(firstTiles(ipu.tiles)) {}

  void exchange(Label label, Traffic traffic) {
    program_->emplace_back(graph::Exchange{begin(label),
                                           {{.tiles = allTiles_, .sent = traffic.sent.value()},
                                            {.tiles = firstTiles(traffic.receivers),
                                             .received = traffic.received.value(),
                                             .receivedJointly = traffic.receivedJointly.value()}}});
  }

  void copy(Label label, Count tiles, Count bytes, graph::CopyPattern pattern) {
    program_->emplace_back(
        graph::Copy{begin(label), {{firstTiles(tiles), bytes.value(), pattern}}});
  }

  template <typename Runner, typename... Each>
  void run(Label label, Launch launch, const Runner& kernel, const Each&... values) {
    program_->emplace_back(graph::ComputeSet{begin(label),
                                             {{kernel.vertex, kernel.fields(values...),
                                               firstTiles(launch.tiles), launch.copies.value()}}});
  }

  template <typename Body> void repeat(Count count, const Body& body) {
    graph::Repeat loop{nameOf("serial steps"), count.value()};
    graph::Program* const outer = std::exchange(program_, &loop.body);
    body();
    program_ = outer;
    program_->emplace_back(std::move(loop));
  }

private:
  static graph::Tiles firstTiles(Count count) { return {0, count.value()}; }

  /// Gives the name of the step.
  std::string begin(Label label) {
    if (phases_ != nullptr) {
      phases_->push_back(label.phase);
    }
    return nameOf(label.name);
  }

  [[nodiscard]] std::string nameOf(std::string_view step) const {
    return fmt::format("{}: {}", spelling(pass_), step);
  }

  graph::Program* program_;
  std::vector<Phase>* phases_;
  Pass pass_;
  graph::Tiles allTiles_;
};

} // namespace

Price priceOf(const Candidate& candidate, const Toolkit& toolkit, const IpuTarget& ipu) {
  PriceSink<VertexPricing::ByEstimator> sink(ipu);
  Scheduler(candidate, toolkit, ipu, sink).schedule();
  return sink.price();
}

Count lowerBoundOf(const Candidate& candidate, const Toolkit& toolkit, const IpuTarget& ipu) {
  PriceSink<VertexPricing::AtPeak> sink(ipu);
  Scheduler(candidate, toolkit, ipu, sink).schedule();
  return sink.price().phases.total();
}

Count fixedCyclesOf(const Candidate& candidate, const Toolkit& toolkit, const IpuTarget& ipu) {
  PriceSink<VertexPricing::AtPeak> sink(ipu);
  Scheduler scheduler(candidate, toolkit, ipu, sink);
  scheduler.regroupOperands();
  scheduler.expandInput();
  return sink.price().phases.total() + graph::exchangeOverhead(ipu) + graph::launchOverhead(ipu);
}

void lowerInto(graph::Program& program, std::vector<Phase>* phases, const Candidate& candidate,
               const Toolkit& toolkit, const IpuTarget& ipu) {
  ProgramSink sink(program, phases, candidate.problem->pass, ipu);
  Scheduler(candidate, toolkit, ipu, sink).schedule();
}

} // namespace vcost::planner

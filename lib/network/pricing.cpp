#include "network/pricing.hpp"

#include "core/text.hpp"
#include "network/layers.hpp"
#include "vcost/error.hpp"
#include "work/steps.hpp"

#include <algorithm>

namespace vcost::model {

Priced::Priced(Compiled& compiled, const Setting& setting)
    : compiled_(&compiled), setting_(&setting), launches_(compiled.tasks.all().size()),
      occupancies_(launches_.size()), secondsAtPeak_(launches_.size()) {
  setting.machine->prepare(compiled.tasks, compiled.sequences);
  std::vector<Price> bills(compiled.layers.size());
  for (std::size_t at = 0; at != launches_.size(); ++at) {
    price(at, bills);
  }
  for (std::size_t source = 0; source != bills.size(); ++source) {
    if (compiled.layers[source].status == Layer::Status::Costed) {
      charge(source, std::move(bills[source]));
    }
  }
  describeLayers(compiled.tasks, compiled.layers);
}

void Priced::price(std::size_t at, std::vector<Price>& bills) {
  const Tasks& tasks = compiled_->tasks;
  const Task& task = tasks.all()[at];
  if (task.sources.empty() || task.runs == 0) {
    return;
  }
  if (task.operation->is("wait")) {
    launches_[at] = {{.activity = "wait"}};
    return;
  }
  if (task.work.empty()) {
    giveUp(task, whyNoWork(tasks.graph(), task));
    return;
  }
  const std::size_t payer = task.sources.front();
  Layer& layer = compiled_->layers[payer];
  try {
    Price once = setting_->machine->price(tasks, task);
    launches_[at] = std::exchange(once.launches, {});
    occupancies_[at].temporaries = once.tempBytes;
    secondsAtPeak_[at] = task.runs.real() * once.secondsAtPeak;
    bills[payer].add(std::move(once), task.runs);
    layer.status = layer.status == Layer::Status::Free ? Layer::Status::Costed : layer.status;
    forEachStep(task.work, [&](const work::Step& step, Count times) {
      const auto* collective = std::get_if<work::Collective>(&step);
      totals_.collectiveBytes += collective == nullptr ? 0 : task.runs * times * collective->bytes;
    });
  } catch (const Error& error) {
    if (isOnly<work::Collective>(task.work)) { // Devices that cannot talk are a bad request.
      throw error.within(inQuotes(setting_->machine->target().name()));
    }
    const std::string why = error.text(setting_->options->speller);
    giveUp(task, why);
    totals_.raised["not costed: " + why].push_back(payer);
    if (error.code() == ErrorCode::DoesNotFit && totals_.oversizedLayer.empty()) {
      totals_.oversizedLayer = layer.name;
    }
  }
}

void Priced::giveUp(const Task& task, const std::string& why) {
  for (const std::size_t source : task.sources) {
    compiled_->layers[source].status = Layer::Status::Unmodelled;
    compiled_->layers[source].plan = why;
  }
}

void Priced::charge(std::size_t source, Price&& bill) {
  Layer& layer = compiled_->layers[source];
  layer.flops = bill.flops.value();
  layer.tempBytes = bill.tempBytes.value();
  layer.plan = std::move(bill.plan);
  layer.partitions = std::move(bill.partitions);
  layer.program = std::move(bill.program);
  for (std::string& warning : bill.warnings) {
    totals_.raised[std::move(warning)].push_back(source);
  }
  totals_.macs += bill.macs;
  totals_.trafficBytes += bill.trafficBytes;
  totals_.residentBytes += bill.residentBytes;
  totals_.secondsAtPeak += bill.secondsAtPeak;
  // A user's lowering may do a node's products in other terms, and then all its flops are theirs.
  if (bill.macs != 0 || layer.macs == 0) {
    totals_.elementwiseFlops += minusOrZero(bill.flops, 2 * Count::round(bill.macs));
  }
}

Count Priced::cyclesOf(std::size_t task) const {
  Count cycles;
  for (const Launch& launch : launches_[task]) {
    cycles += Count(launch.runs) * launch.cycles();
  }
  return cycles * compiled_->tasks.all()[task].runs;
}

std::vector<Launch> Priced::launchesOf(std::size_t at, const Itinerary& itinerary, const Span& span,
                                       bool isLast) {
  const Task& task = compiled_->tasks.all()[at];
  const std::optional<passes::TrainingStep>& step = compiled_->step;
  if (launches_[at].empty() ||
      compiled_->layers[task.sources.front()].status == Layer::Status::Unmodelled ||
      (itinerary.isPlainMicroBatch && step &&
       step->roleOf(*task.main) == passes::Role::OnceAStep)) {
    return {};
  }
  std::vector<Launch> launches =
      isLast && !span.iterations ? std::move(launches_[at]) : launches_[at];
  for (Launch& launch : launches) {
    launch.sources.assign(task.sources.begin(), task.sources.end());
    std::ranges::for_each(launch.sources, [&](std::size_t& source) { source += span.shift; });
  }
  return launches;
}

Timeline Priced::schedule(Itinerary itinerary, bool isLast) {
  const Tasks& tasks = compiled_->tasks;
  Runner runner(tasks, *setting_->machine, itinerary.host, compiled_->step.has_value());
  for (Span& span : itinerary.spans) {
    for (std::size_t at = span.first; at != span.end; ++at) {
      runner.add(tasks.all()[at], launchesOf(at, itinerary, span, isLast),
                 at == span.first ? span.iterations : std::nullopt);
    }
    runner.addBarrier(span.barrier);
  }
  runner.noteOverlaps(occupancies_);
  return std::move(runner).finish();
}

MemoryUse Priced::memoryUse(Count capacity, Count inFlight) const {
  const auto [held, inGraph] = compiled_->sequences;
  return {compiled_->tasks, capacity, {inFlight * held, inGraph}, occupancies_};
}

} // namespace vcost::model

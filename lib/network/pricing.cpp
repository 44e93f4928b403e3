#include "network/pricing.hpp"

#include "core/text.hpp"
#include "network/layers.hpp"
#include "schedule/schedule.hpp"
#include "vcost/error.hpp"
#include "work/steps.hpp"

namespace vcost::model {
namespace {

/// Adds the tasks that one must wait for, and notes it as the last writer of its results.
void addWriters(const Tasks& tasks, std::size_t at, std::span<std::optional<std::size_t>> writers,
                std::vector<std::size_t>& after) {
  const Task& task = tasks.all()[at];
  for (const TensorId id : task.reads) {
    if (const std::optional<std::size_t> writer = writers[tasks.rootOf(id)]) {
      after.push_back(*writer);
    }
  }
  // The parts of one tensor are written in turn.
  for (const TensorId id : task.writes) {
    if (const std::optional<std::size_t> writer = std::exchange(writers[tasks.rootOf(id)], at);
        writer && writer != at) {
      after.push_back(*writer);
    }
  }
}

} // namespace

Priced::Priced(Compiled& compiled, const Setting& setting)
    : compiled_(&compiled), setting_(&setting), launches_(compiled.tasks.all().size()),
      occupancies_(launches_.size()) {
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

Timeline Priced::schedule(std::vector<Barrier> barriers, bool isLast) {
  const Tasks& tasks = compiled_->tasks;
  const Runtime* runtime = setting_->machine->runtime();
  Schedule schedule(runtime != nullptr && runtime->overlapsCollectives, launches_.size());
  auto barrier = barriers.begin();
  const auto addBarriersAt = [&](std::size_t at) {
    for (; barrier != barriers.end() && barrier->task == at; ++barrier) {
      schedule.addBarrier(barrier->launches);
    }
  };
  std::vector<std::size_t> after;
  std::optional<std::size_t> lastComputed;
  std::vector<std::optional<std::size_t>> writers(tasks.graph().tensorCount());
  for (std::size_t at = 0; at != launches_.size(); ++at) {
    addBarriersAt(at);
    const Task& task = tasks.all()[at];
    std::vector<Launch> launches = isLast ? std::move(launches_[at]) : launches_[at];
    if (!launches.empty() &&
        compiled_->layers[task.sources.front()].status == Layer::Status::Unmodelled) {
      launches.clear();
    }
    std::ranges::for_each(launches, [&](Launch& launch) {
      launch.sources.assign(task.sources.begin(), task.sources.end());
    });
    after.clear();
    addWriters(tasks, at, writers, after);
    if (lastComputed && task.operation->has("inOrder")) {
      after.push_back(*lastComputed);
    }
    lastComputed = !launches.empty() && launches.back().stream == "compute" ? at : lastComputed;
    schedule.add(launches, after);
    if (task.beginsLoop()) {
      schedule.beginLoop(task.operation->integer("count", 1));
    } else if (task.endsLoop()) {
      schedule.endLoop();
    }
  }
  addBarriersAt(launches_.size());
  for (std::size_t at = 0; at != launches_.size(); ++at) {
    std::tie(occupancies_[at].first, occupancies_[at].last) = schedule.runningWith(at);
  }
  return std::move(schedule).finish();
}

MemoryUse Priced::memoryUse(Count capacity, Count inFlight) const {
  const auto [held, inGraph] = compiled_->sequences;
  return {compiled_->tasks, capacity, {inFlight * held, inGraph}, occupancies_};
}

} // namespace vcost::model

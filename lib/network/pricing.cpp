#include "network/pricing.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "work/steps.hpp"

#include <algorithm>

namespace vcost::model {

Priced::Priced(Compiled& compiled, const Setting& setting, CacheCopies copies)
    : compiled_(&compiled), setting_(&setting), charges_(compiled.layers.size()),
      tasks_(compiled.tasks.all().size()), bills_(charges_.size()), ownBills_(charges_.size()) {
  std::ranges::transform(ownBills_, bills_.begin(), [](Price& bill) { return &bill; });
  setting.machine->prepare(compiled.tasks, copies);
  priceAll(bills_, bytes_.emplace(compiled.tasks));
  describeLayers(compiled.tasks, compiled.layers, charges_);
  for (std::size_t source = 0; source != charges_.size(); ++source) {
    Layer& layer = compiled.layers[source];
    if (charges_[source].status == Layer::Status::Free) {
      charges_[source].plan = layer.plan;
    } else if (charges_[source].status == Layer::Status::Costed) {
      layer.partitions = std::move(ownBills_[source].partitions);
      layer.program = std::move(ownBills_[source].program);
    }
  }
}

Priced::Priced(const Priced& base, std::span<const std::size_t> changed)
    : compiled_(base.compiled_), setting_(base.setting_), charges_(base.charges_),
      tasks_(base.tasks_), bills_(base.bills_), ownBills_(changed.size()) {
  std::vector<Price*> fresh(charges_.size());
  for (std::size_t index = 0; index != changed.size(); ++index) {
    fresh[changed[index]] = bills_[changed[index]] = &ownBills_[index];
    charges_[changed[index]] = {};
  }
  priceAll(fresh, base.bytes_ ? *base.bytes_ : bytes_.emplace(compiled_->tasks));
}

void Priced::priceAll(std::span<Price* const> fresh, const LayerBytes& bytes) {
  const Tasks& tasks = compiled_->tasks;
  for (std::size_t at = 0; at != tasks_.size(); ++at) {
    const Task& task = tasks.all()[at];
    if (!task.sources.empty() && task.runs != 0 && fresh[task.sources.front()] != nullptr) {
      price(at, *fresh[task.sources.front()]);
      std::uint64_t& total = charges_[task.sources.front()].bytes;
      total = (total + task.runs * bytes.of(task)).value();
    }
  }
  addUp();
}

void Priced::price(std::size_t at, Price& bill) {
  const Tasks& tasks = compiled_->tasks;
  const Task& task = tasks.all()[at];
  const std::size_t payer = task.sources.front();
  TaskPrice& own = tasks_[at] = {bill.launches.size(), bill.launches.size()};
  if (task.operation->is("wait")) {
    bill.launches.push_back({.activity = "wait"});
    ++own.endLaunch;
    return;
  }
  if (task.work.empty()) {
    giveUp(task, {payer, whyNoWork(tasks.graph(), task)});
    return;
  }
  try {
    Price once = setting_->machine->price(tasks, task);
    // The schedule repeats the launches of a loop, so the bill keeps them as they run once.
    appendTo(bill.launches, std::exchange(once.launches, {}));
    own.endLaunch = bill.launches.size();
    own.temporaries = once.tempBytes;
    own.secondsAtPeak = task.runs.real() * once.secondsAtPeak;
    bill.add(std::move(once), task.runs);
    Layer::Status& status = charges_[payer].status;
    status = status == Layer::Status::Free ? Layer::Status::Costed : status;
    forEachStep(task.work, [&](const work::Step& step, Count times) {
      const auto* collective = std::get_if<work::Collective>(&step);
      own.collectiveBytes += collective == nullptr ? 0 : task.runs * times * collective->bytes;
    });
  } catch (const Error& error) {
    if (isOnly<work::Collective>(task.work)) { // Devices that cannot talk are a bad request.
      throw error.within(inQuotes(setting_->machine->target().name()));
    }
    const std::string why = error.text(setting_->options->speller);
    giveUp(task, {payer, why, "not costed: " + why});
    if (error.code() == ErrorCode::DoesNotFit && oversizedLayer_.empty()) {
      oversizedLayer_ = compiled_->layers[payer].name;
    }
  }
}

void Priced::giveUp(const Task& task, Failure failure) {
  const std::string_view why = failures_.emplace_back(std::move(failure)).why;
  for (const std::size_t source : task.sources) {
    Charge& charge = charges_[source];
    charge = {.status = Layer::Status::Unmodelled, .bytes = charge.bytes, .plan = why};
  }
}

void Priced::addUp() {
  for (const TaskPrice& task : tasks_) {
    totals_.collectiveBytes += task.collectiveBytes;
  }
  for (std::size_t source = 0; source != charges_.size(); ++source) {
    Charge& charge = charges_[source];
    charge.macs = compiled_->layers[source].macs;
    charge.bytesBefore = compiled_->layers[source].bytesBefore;
    if (charge.status != Layer::Status::Costed) {
      continue;
    }
    const Price& bill = *bills_[source];
    charge.flops = bill.flops.value();
    charge.tempBytes = bill.tempBytes.value();
    charge.plan = bill.plan;
    totals_.macs += bill.macs;
    totals_.trafficBytes += bill.trafficBytes;
    totals_.residentBytes += bill.residentBytes;
    totals_.secondsAtPeak += bill.secondsAtPeak;
    // A user's lowering may do a node's products in other terms, and then all its flops are theirs.
    if (bill.macs != 0 || charge.macs == 0) {
      totals_.elementwiseFlops += minusOrZero(bill.flops, 2 * Count::round(bill.macs));
    }
  }
}

void Priced::appendWarnings(std::vector<Raised>& all) const {
  for (const Failure& failure : failures_) {
    if (!failure.warning.empty()) {
      all.emplace_back(failure.warning, failure.payer);
    }
  }
  for (std::size_t source = 0; source != charges_.size(); ++source) {
    if (charges_[source].status == Layer::Status::Costed) {
      for (const std::string& warning : bills_[source]->warnings) {
        all.emplace_back(warning, source);
      }
    }
  }
}

std::span<const Launch> Priced::launchesOf(std::size_t task) const {
  const TaskPrice& own = tasks_[task];
  if (own.firstLaunch == own.endLaunch) {
    return {};
  }
  return std::span(bills_[compiled_->tasks.all()[task].sources.front()]->launches)
      .subspan(own.firstLaunch, own.endLaunch - own.firstLaunch);
}

Count Priced::cyclesOf(std::size_t task) const {
  Count cycles;
  for (const Launch& launch : launchesOf(task)) {
    cycles += Count(launch.runs) * launch.cycles();
  }
  return cycles * compiled_->tasks.all()[task].runs;
}

Scheduled Priced::schedule(const Itinerary& itinerary, std::span<Charge> charges) const {
  const std::vector<Task>& tasks = compiled_->tasks.all();
  const std::optional<passes::TrainingStep>& step = compiled_->step;
  const auto isLeftOut = [&](const Task& task) {
    return task.sources.empty() ||
           charges_[task.sources.front()].status == Layer::Status::Unmodelled ||
           (itinerary.isPlainMicroBatch && step &&
            step->roleOf(*task.main) == passes::Role::OnceAStep);
  };
  Runner runner(compiled_->tasks, *setting_->machine, itinerary.host, step.has_value());
  for (const Span& span : itinerary.spans) {
    for (std::size_t at = span.first; at != span.end; ++at) {
      runner.add(tasks[at], isLeftOut(tasks[at]) ? std::span<const Launch>() : launchesOf(at),
                 span.shift, at == span.first ? span.iterations : std::nullopt);
    }
    runner.addBarrier(span.barrier, {{&span.payerOfBarrier, 1}});
  }
  const Schedule& schedule = runner.finish();
  for (const Schedule::Slot& slot :
       schedule.slots().first(charges.empty() ? 0 : schedule.slots().size())) {
    Charge& payer = charges[slot.payer()];
    payer.phases += exposedPhases(slot.launch->phases, slot.runs(), slot.hidden);
    payer.fidelity = std::max(payer.fidelity, slot.launch->fidelity);
  }
  Scheduled scheduled{itinerary.keepsLaunches ? schedule.timeline()
                                              : Timeline{.cycles = schedule.cycles().value()}};
  scheduled.occupancies.resize(itinerary.measuresMemory ? tasks.size() : 0);
  for (std::size_t at = 0; at != scheduled.occupancies.size(); ++at) {
    const auto [first, last] = schedule.runningWith(at);
    scheduled.occupancies[at] = {tasks_[at].temporaries, first, last};
  }
  return scheduled;
}

} // namespace vcost::model

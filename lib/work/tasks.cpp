#include "work/tasks.hpp"

#include "vcost/error.hpp"
#include "work/steps.hpp"

#include <algorithm>
#include <ranges>

namespace vcost::model {
namespace {

/// One node may take thousands, as a TopK along a vast axis does.
constexpr std::size_t kMostSteps = 2'000'000;

template <typename Test> void dropIf(Few& list, const Test& test) {
  list.erase(std::remove_if(list.begin(), list.end(), test), list.end());
}

void addOnce(Few& list, std::size_t each) {
  // A concatenation may have thousands of operands, of which few are the same.
  constexpr std::ptrdiff_t kMostCompared = 256;
  if (std::ssize(list) > kMostCompared || std::ranges::find(list, each) == list.end()) {
    list.push_back(each);
  }
}

/// The member of a kernel with the most names it.
std::pair<Count, bool> weightOf(const Work& work) { return {macsOf(work), !isPointwise(work)}; }

} // namespace

Count runsOf(const Operation& operation) {
  Count runs = 1;
  for (const Operation* around = operation.parent; around != nullptr; around = around->parent) {
    runs *= around->integer("count", 1);
  }
  return runs;
}

bool isConstant(const Rewriter& graph, const Operation& operation) {
  return !operation.outputs.empty() && !operation.is("loop") &&
         std::ranges::all_of(operation.outputs, [&](std::optional<TensorId> id) {
           return !id || (graph[*id].constant && graph[*id].shape);
         });
}

bool isPointwise(const Work& work) {
  return isOnly<work::Map, work::Cast, work::Move, work::Gather>(work);
}

Tasks::Tasks(const Rewriter& graph) : graph_(&graph), places_(graph.tensorCount()) {
  for (TensorId id = 0; id != places_.size(); ++id) {
    places_[id].root = id;
  }
  all_.reserve(graph.operations().size());
  for (Operation* operation : graph.operations()) {
    add(*operation);
  }
  // The parts of a concatenation are written before it, and may be concatenations themselves.
  for (const Operation* operation : std::views::reverse(graph.operations())) {
    if (operation->is("concat") && operation->has("view")) {
      for (const std::optional<TensorId> part : operation->inputs) {
        places_[part.value_or(0)].root = rootOf(operation->output());
      }
    }
  }
  for (TensorId id = 0; id != places_.size(); ++id) {
    places_[id].root = rootOf(rootOf(id));
    places_[rootOf(id)].isKept |= graph.isOutput(id) || graph[id].state;
  }
  std::erase_if(all_, [](const Task& task) { return task.main == nullptr; });
  findWrites();
}

void Tasks::add(Operation& operation) {
  if (operation.is("kernel")) {
    all_.push_back({.operation = &operation, .runs = runsOf(operation)});
    return;
  }
  if (isConstant(*graph_, operation)) {
    return;
  }
  Work work = workOf(graph_->site(operation), operation.rules);
  steps_ += work.size();
  if (steps_ > kMostSteps) {
    throw Error(ErrorCode::Limit,
                "the network takes more than " + std::to_string(kMostSteps) + " steps of work");
  }
  const bool isFree = isOnly<work::View>(work);
  const bool aliases =
      operation.is("append") || operation.is("wait") || (isFree && !operation.is("concat"));
  if (aliases && !operation.inputs.empty() && operation.inputs.front() &&
      operation.outputs.front()) {
    const TensorId root = places_[operation.output()].root = rootOf(operation.input());
    places_[root].isBarred |= operation.is("barrier");
  }
  if (isFree) {
    return;
  }
  if (operation.parent == nullptr || !operation.parent->is("kernel")) {
    all_.push_back({.operation = &operation, .runs = runsOf(operation)});
  }
  addMember(operation, std::move(work));
}

/// Until `findWrites`, a task's reads and writes are all those of its members.
void Tasks::addMember(const Operation& member, Work work) {
  Task& task = all_.back();
  const bool isUnknown = work.empty() || (task.main != nullptr && task.work.empty());
  if (task.main == nullptr || weightOf(work) > weightOf(task.work)) {
    task.main = &member;
    task.sources.insert(task.sources.begin(), member.sources.begin(), member.sources.end());
  } else {
    task.sources.insert(task.sources.end(), member.sources.begin(), member.sources.end());
  }
  if (task.work.empty()) {
    task.work = std::move(work);
  } else {
    task.work.reserve(task.work.size() + work.size() + 1);
    std::ranges::move(work, std::back_inserter(task.work));
  }
  if (isUnknown) {
    task.work.clear();
  }
  // An append does not read the state, and a loop does not make its weights.
  for (const std::optional<TensorId> id : member.inputs | std::views::drop(member.is("append"))) {
    if (id) {
      addOnce(task.reads, *id);
    }
  }
  for (const std::optional<TensorId> id : member.outputs) {
    if (id && !(task.beginsLoop() && (tensor(*id).constant || tensor(*id).state))) {
      task.writes.push_back(*id);
    }
  }
}

void Tasks::redoWork(std::size_t at) {
  Task& task = all_[at];
  if (task.work.empty() || !task.isKernel()) { // What was unknown stays so.
    task.work = task.work.empty() ? Work() : workOf(graph_->site(*task.main), task.main->rules);
    return;
  }
  task.work.clear();
  for (const Operation* member : graph_->operations().subspan(task.operation->position + 1)) {
    if (member->parent != task.operation) {
      break;
    }
    Work work =
        isConstant(*graph_, *member) ? Work() : workOf(graph_->site(*member), member->rules);
    if (!isOnly<work::View>(work)) {
      std::ranges::move(work, std::back_inserter(task.work));
    }
  }
}

/// Whether a result of the task is stored even if no task reads it.
bool Tasks::isAlwaysWritten(const Task& task, TensorId id) const {
  if (isKept(id) || isBarred(id) || rootOf(id) != id) {
    return true;
  }
  const bool isUnread = graph_->consumers(id).empty();
  return task.isKernel() ? isUnread && id == graph_->producer(id)->outputs.front()
                         : !isUnread || id == task.main->outputs.front();
}

/// Not so a state, or the older elements of a tensor that the kernel updates.
bool Tasks::isMadeIn(const Task& kernel, TensorId id) const {
  const Operation* producer = graph_->producer(id);
  while (producer != nullptr && isView(*producer)) {
    producer = graph_->producer(producer->input());
  }
  return producer != nullptr && producer->parent == kernel.operation && !isState(id);
}

/// A kernel stores what a later task reads of a tensor, which may be only a part.
void Tasks::storeFor(TensorId read, Task& kernel) const {
  Count stored;
  for (const TensorId id : kernel.writes) {
    stored += rootOf(id) == rootOf(read) ? bytesRead(id) : 0;
  }
  if (stored < tensor(rootOf(read)).bytes()) {
    addOnce(kernel.writes, read);
  }
}

void Tasks::findWrites() {
  for (std::size_t at = 0; at != all_.size(); ++at) {
    Task& task = all_[at];
    for (const TensorId id : task.reads) {
      if (const std::optional<std::size_t> writer = writerOf(id);
          writer && all_[*writer].isKernel()) {
        storeFor(id, all_[*writer]);
      }
    }
    for (const TensorId id : task.writes) {
      places_[rootOf(id)].writer = at;
    }
    dropIf(task.writes, [&](TensorId id) { return !isAlwaysWritten(task, id); });
    if (task.isKernel()) {
      dropIf(task.reads, [&](TensorId id) { return writerOf(id) == at && isMadeIn(task, id); });
      Few sources;
      std::ranges::for_each(task.sources, [&](std::size_t source) { addOnce(sources, source); });
      task.sources = std::move(sources);
    }
  }
}

Count Tasks::elementsOf(TensorId id) const { return tensor(id).shape ? tensor(id).elements() : 0; }

bool Tasks::isNarrowerForm(TensorId id, TensorId wide) const {
  return storedType(id) != Element::Bool && bitsOf(storedType(id)) < bitsOf(storedType(wide)) &&
         elementsOf(id) == elementsOf(wide) && elementsOf(id) <= elementsOf(rootOf(id));
}

Count Tasks::bytesRead(TensorId id) const {
  const Tensor& root = tensor(rootOf(id));
  return min(bytesOf(elementsOf(id), root.element), root.bytes());
}

} // namespace vcost::model

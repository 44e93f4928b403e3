#include "vcost/work/rewriter.hpp"

#include "core/text.hpp"
#include "work/attributes.hpp"
#include "work/steps.hpp"

#include <algorithm>
#include <iterator>

namespace vcost::model {
namespace {

/// Room for the tensors that decomposing a small graph adds.
constexpr std::size_t kSpareTensors = 4;

Network withoutNodes(const Network& network) {
  Network copy{
      .name = {}, .inputs = network.inputs, .outputs = network.outputs, .mesh = network.mesh};
  copy.runtime = network.runtime;
  copy.tensors.reserve((2 * network.tensors.size()) + kSpareTensors);
  copy.tensors = network.tensors;
  return copy;
}

bool isInside(const Operation& operation, const Operation& outer) {
  const Operation* around = operation.parent;
  while (around != nullptr && around != &outer) {
    around = around->parent;
  }
  return around != nullptr;
}

} // namespace

Rewriter::Rewriter(const Network& network, FindRules findRules)
    : Builder(withoutNodes(network), std::move(findRules)), arena_(buffer_.data(), buffer_.size()),
      slots_(&arena_), uses_(&arena_), order_(&arena_), next_(slots_.end()) {
  uses_.reserve(data().tensors.capacity());
  for (std::size_t id = 0; id != network.tensors.size(); ++id) {
    uses_.push_back({std::pmr::vector<Operation*>(&arena_)});
  }
  for (const TensorId id : network.outputs) {
    uses_.at(id).isOutput = true;
  }
}

Operation* Rewriter::soleConsumer(TensorId id) const {
  const Uses& uses = uses_.at(id);
  const bool isSole = !uses.consumers.empty() && !uses.isOutput &&
                      std::ranges::all_of(uses.consumers, [&](const Operation* each) {
                        return each == uses.consumers.front();
                      });
  return isSole ? uses.consumers.front() : nullptr;
}

bool Rewriter::isUnused(std::size_t source) const {
  return source < isUnused_.size() && isUnused_[source];
}

Network Rewriter::network() const {
  Network network = data();
  std::vector<std::pair<const Operation*, std::vector<Node>*>> open{{nullptr, &network.nodes}};
  for (const Slot& slot : slots_) {
    if (!slot.isErased) {
      while (open.back().first != slot.parent) {
        open.pop_back();
      }
      Node& copy = open.back().second->emplace_back(static_cast<const Node&>(slot));
      open.emplace_back(&slot, &copy.body);
    }
  }
  return network;
}

Rewriter& Rewriter::before(Operation& operation) {
  next_ = static_cast<Slot&>(operation).self;
  anchor_ = &operation;
  return *this;
}

Rewriter& Rewriter::after(Operation& operation) {
  before(operation);
  do {
    ++next_;
  } while (next_ != slots_.end() && isInside(*next_, operation));
  return *this;
}

TensorId Rewriter::add(Tensor&& tensor) {
  if (std::vector<Tensor>& tensors = data().tensors; tensors.size() == tensors.capacity()) {
    std::vector<Tensor> larger;
    larger.reserve((2 * tensors.size()) + kSpareTensors);
    larger = tensors;
    outgrown_.push_back(std::exchange(tensors, std::move(larger)));
  }
  const TensorId id = Builder::add(std::move(tensor));
  uses_.push_back({std::pmr::vector<Operation*>(&arena_)});
  return id;
}

TensorId Rewriter::weight(Shape shape, Element element) {
  const TensorId id = Builder::weight(std::move(shape), element);
  Operation* around = anchor_ == nullptr ? nullptr : anchor_->parent;
  while (around != nullptr && !around->is("loop")) {
    around = around->parent;
  }
  if (around != nullptr) {
    around->outputs.emplace_back(id);
    uses_[id].producer = around;
  }
  return id;
}

const Node& Rewriter::place(Node&& node, const Operator& rules) {
  return insert(std::move(node), &rules);
}

Operation& Rewriter::insert(Node&& node, const Operator* rules) {
  const auto at = slots_.emplace(next_, std::move(node));
  Slot& added = *at;
  added.self = at;
  added.rules = rules;
  if (anchor_ != nullptr) {
    added.parent = anchor_->parent;
    added.position = anchor_->position;
    added.sources.assign(anchor_->sources.begin(),
                         anchor_->sources.begin() + (anchor_->sources.empty() ? 0 : 1));
  }
  for (const std::optional<TensorId> id : added.inputs) {
    if (id) {
      uses_.at(*id).consumers.push_back(&added);
    }
  }
  for (const std::optional<TensorId> id : added.outputs) {
    if (id) {
      uses_.at(*id).producer = &added;
    }
  }
  isChanged_ = true;
  return added;
}

void Rewriter::replace(Operation& root, TensorId result, std::span<Operation* const> merged) {
  replaceUses(root.output(), result);
  Operation* heir = producer(result);
  const auto retire = [&](Operation* operation) {
    if (heir != nullptr) {
      moveSources(*operation, *heir);
    }
    erase(*operation);
  };
  retire(&root);
  std::ranges::for_each(merged, retire);
}

void Rewriter::replaceUses(TensorId from, TensorId to) {
  Uses& old = uses_.at(from);
  Uses& fresh = uses_.at(to);
  // What makes the new tensor may well read the old one.
  std::erase_if(old.consumers, [&](Operation* consumer) {
    if (consumer == fresh.producer) {
      return false;
    }
    *std::ranges::find(consumer->inputs, from) = to;
    fresh.consumers.push_back(consumer);
    return true;
  });
  replaceOutput(from, to);
}

void Rewriter::replaceOutput(TensorId from, TensorId to) {
  if (std::exchange(uses_.at(from).isOutput, false)) {
    uses_.at(to).isOutput = true;
    std::ranges::replace(data().outputs, from, to);
  }
}

void Rewriter::forgetUse(TensorId id, const Operation& consumer) {
  std::pmr::vector<Operation*>& all = uses_.at(id).consumers;
  *std::ranges::find(all, &consumer) = all.back();
  all.pop_back();
}

void Rewriter::setInput(Operation& operation, std::size_t index, std::optional<TensorId> id) {
  operation.inputs.resize(std::max(operation.inputs.size(), index + 1));
  if (id) {
    uses_.at(*id).consumers.push_back(&operation);
  }
  if (const std::optional<TensorId> old = std::exchange(operation.inputs[index], id)) {
    forgetUse(*old, operation);
  }
  while (!operation.inputs.empty() && !operation.inputs.back()) {
    operation.inputs.pop_back();
  }
}

void Rewriter::erase(Operation& operation) {
  if (std::exchange(operation.isErased, true)) {
    return;
  }
  for (const std::optional<TensorId> id : operation.inputs) {
    if (id) {
      forgetUse(*id, operation);
    }
  }
  for (const std::optional<TensorId> id : operation.outputs) {
    if (id && uses_.at(*id).producer == &operation) {
      uses_.at(*id).producer = nullptr;
    }
  }
  isChanged_ = true;
}

void Rewriter::eraseIfUnused(TensorId id) {
  const auto isIdle = [&](std::optional<TensorId> result) {
    return !result || (consumers(*result).empty() && !isOutput(*result));
  };
  for (TensorIds pending{id}; !pending.empty();) {
    Operation* maker = pending.back() ? producer(pending.back().value_or(0)) : nullptr;
    pending.pop_back();
    if (maker == nullptr || !std::ranges::all_of(maker->outputs, isIdle) || maker->is("append")) {
      continue;
    }
    if (const Work work = workOf(site(*maker), maker->rules); !work.empty() && macsOf(work) == 0) {
      for (const std::size_t source : maker->sources) {
        isUnused_.resize(std::max(isUnused_.size(), source + 1));
        isUnused_[source] = true;
      }
      pending.insert(pending.end(), maker->inputs.begin(), maker->inputs.end());
      erase(*maker);
    }
  }
}

void Rewriter::moveSources(Operation& other, Operation& heir) {
  for (const std::size_t source : other.sources) {
    if (std::ranges::count(heir.sources, source) == 0) {
      heir.sources.push_back(source);
    }
  }
}

void Rewriter::move(Operation& operation) {
  slots_.splice(next_, slots_, static_cast<Slot&>(operation).self);
  operation.parent = anchor_ == nullptr ? nullptr : anchor_->parent;
  operation.position = anchor_ == nullptr ? order_.size() : anchor_->position;
  isChanged_ = true;
}

void Rewriter::fuse(std::span<Operation* const> members) {
  Operation& last = **std::ranges::max_element(members, {}, &Operation::position);
  Operation& kernel = after(last).insert({.name = {}, .op = "kernel"}, nullptr);
  kernel.sources.clear();
  for (Operation* member : members) {
    move(*member);
    member->parent = &kernel;
  }
}

void Rewriter::commit() {
  next_ = slots_.end();
  anchor_ = nullptr;
  outgrown_.clear();
  if (!std::exchange(isChanged_, false)) {
    return;
  }
  for (const Slot& slot : slots_) {
    const auto isLost = [&](std::optional<TensorId> id) {
      return id && producer(*id) == nullptr && (isOutput(*id) || !consumers(*id).empty()) &&
             data().tensors[*id].shape;
    };
    if (slot.isErased && std::ranges::any_of(slot.outputs, isLost)) {
      rejectNode(inQuotes(slot.name) + " has been erased, but its result is still used");
    }
  }
  slots_.remove_if([](const Slot& slot) { return slot.isErased; });
  order_.clear();
  order_.reserve(slots_.size());
  for (Slot& slot : slots_) {
    slot.position = order_.size();
    order_.push_back(&slot);
  }
}

} // namespace vcost::model

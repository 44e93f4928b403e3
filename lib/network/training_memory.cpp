#include "network/training_memory.hpp"

#include "work/verifier.hpp"

#include <algorithm>
#include <set>

namespace vcost::model {

using passes::Role;

TrainingMemory::TrainingMemory(const Compiled& compiled, const passes::TrainingStep& step,
                               MemoryUse use)
    : compiled_(&compiled), step_(&step), use_(std::move(use)), needs_(compiled_->layers.size()) {
  findPeaks(findSaved());
}

/// What the forward pass makes and the backward pass reads, once for each iteration that does both.
std::vector<bool> TrainingMemory::findSaved() {
  const Tasks& tasks = compiled_->tasks;
  // By root: the bytes that are read of one, and those of all that are counted.
  std::vector<std::pair<Count, Count>> kept(tasks.graph().tensorCount());
  std::set<TensorId> seen;
  for (const Task& task : tasks.all()) {
    if (task.sources.empty() || step_->roleOf(*task.main) < Role::Recomputed) {
      continue;
    }
    for (const TensorId id : task.reads) {
      const TensorId root = tasks.rootOf(id);
      const Tensor& tensor = tasks.tensor(root);
      if (tensor.constant || tensor.state || step_->roleOf(root) > Role::Attention) {
        continue;
      }
      const Operation* maker = tasks.graph().producer(root);
      const Count made =
          maker == nullptr ? 1
                           : runsOf(*maker) * (maker->is("loop") ? maker->integer("count", 1) : 1);
      // A framework copies a small part out, so that it need not keep the rest.
      auto& [part, counted] = kept[root];
      part = min(tensor.bytes(), part + (seen.insert(id).second ? tasks.bytesRead(id) : 0));
      const Count more = minusOrZero(min(made, task.runs) * part, counted);
      counted += more;
      needs_[task.sources.front()].saved += more;
    }
  }
  std::vector<bool> isSaved(kept.size());
  std::transform(kept.begin(), kept.end(), isSaved.begin(),
                 [](const auto& each) { return each.second != 0; });
  return isSaved;
}

void TrainingMemory::findPeaks(const std::vector<bool>& isSaved) {
  const Tasks& tasks = compiled_->tasks;
  // They wrap, but their sums do not.
  std::vector<std::uint64_t> activations(tasks.all().size() + 1);
  std::vector<std::uint64_t> logits(activations.size());
  for (TensorId id = 0; id != isSaved.size(); ++id) {
    const Tensor& tensor = tasks.tensor(id);
    const Life life = use_.lifeOf(id);
    const Role role = step_->roleOf(id);
    if (life.first < life.end && !isSaved[id] && !tensor.constant && !tensor.state &&
        role < Role::Buffer) {
      std::vector<std::uint64_t>& changes = role == Role::Logits ? logits : activations;
      changes[life.first] += tensor.bytes().value();
      changes[life.end] -= tensor.bytes().value();
    }
  }
  for (std::size_t at = 0; at != tasks.all().size(); ++at) {
    activations[at + 1] += activations[at];
    logits[at + 1] += logits[at];
    // An exchange of weights stands far from the layer that pays for it.
    if (const Few& sources = tasks.all()[at].sources;
        !sources.empty() && !isCollective(*tasks.all()[at].main)) {
      Needs& peak = needs_[sources.front()];
      const Needs now{peak.saved, activations[at], use_.temporariesAt(at), logits[at]};
      peak = now.working() > peak.working() ? now : peak;
    }
  }
}

Element TrainingMemory::weightType() const {
  return compiled_
      ->graph[std::ranges::max(step_->parameters, {}, &passes::Parameter::elements).weights]
      .element;
}

Count TrainingMemory::parametersOf(std::span<const Piece> pieces) const {
  std::set<TensorId> seen;
  Count elements;
  for (const passes::Parameter& each : step_->parameters) {
    const auto piece = std::ranges::upper_bound(pieces, each.source, {}, &Piece::endLayer);
    if (piece != pieces.end() && piece->firstLayer <= each.source &&
        seen.insert(each.weights).second) {
      elements += each.isOfIteration ? piece->share(each.elements) : each.elements;
    }
  }
  return elements;
}

Count TrainingMemory::updatedOf(std::span<const Piece> pieces) const {
  return ceilDiv(parametersOf(pieces),
                 step_->options.shard == Training::Shard::None ? 1 : step_->sharers);
}

void TrainingMemory::addStored(Memory& memory, std::span<const Piece> pieces) const {
  using Shard = Training::Shard;
  const Training& options = step_->options;
  const Element type = weightType();
  const Count all = parametersOf(pieces);
  const Count own = updatedOf(pieces);
  // What is sharded is whole for the layer at work, and for weights also for the next.
  Count largest;
  for (Piece piece : pieces) {
    piece.iterations = 1;
    largest = max(largest, parametersOf({&piece, 1}));
  }
  if (options.shard == Shard::Weights) {
    memory.weights =
        minusOrZero(memory.weights, bytesOf(minusOrZero(all, own + 2 * largest), type)).value();
  }
  memory.gradients = bytesOf(options.shard >= Shard::Gradients ? min(all, own + largest) : all,
                             step_->gradientType(type))
                         .value();
  if (options.optimizer != Training::Optimizer::None) {
    const Count floats =
        (bitsOf(type) < 32 ? 1 : 0) + (options.optimizer == Training::Optimizer::Adam ? 2 : 0);
    memory.optimizer = bytesOf(own * floats, bitsOf(type) < 32 ? Element::F32 : type).value();
  }
}

StageMemory TrainingMemory::of(std::span<const Piece> pieces) const {
  PieceTally tally(use_);
  std::ranges::for_each(pieces, [&](const Piece& piece) { tally.add(piece); });
  Memory memory{.weights = tally.memory().weights, .capacity = tally.memory().capacity};
  addStored(memory, pieces);

  // The backward pass frees what later pieces have saved before it reaches a piece.
  Count saved;
  Needs peak;
  for (const Piece& piece : pieces) {
    for (std::size_t layer = piece.firstLayer; layer != piece.endLayer; ++layer) {
      saved += piece.share(needs_[layer].saved);
    }
    for (std::size_t layer = piece.firstLayer; layer != piece.endLayer; ++layer) {
      if (saved + needs_[layer].working() > peak.saved + peak.working()) {
        peak = needs_[layer];
        peak.saved = saved;
        memory.peakLayer = compiled_->layers[layer].name;
      }
    }
  }
  memory.savedActivations = peak.saved.value();
  memory.activations = peak.activations.value();
  memory.temporaries = peak.temporaries.value();
  memory.logits = peak.logits.value();
  return {std::move(memory), saved};
}

Memory StageMemory::with(double inFlight) const {
  Memory memory = ofOne;
  memory.savedActivations =
      (memory.savedActivations + Count::round((inFlight - 1) * saved.real())).value();
  return memory;
}

} // namespace vcost::model

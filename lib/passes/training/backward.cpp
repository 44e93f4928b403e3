// Reverse-mode differentiation. Each forward loop gets a backward loop, whose body reads what the
// forward one has saved.

#include "core/text.hpp"
#include "passes/matching.hpp"
#include "passes/training/training.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"
#include "work/site/declared.hpp"
#include "work/steps.hpp"
#include "work/tasks.hpp"
#include "work/verifier.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

namespace vcost::model::passes {
namespace {

bool isSplitBy(const Tensor& tensor, std::string_view axis) {
  return std::ranges::any_of(tensor.splitBy, [&](const auto& entry) {
    return std::ranges::count(split(entry.second, '/'), axis) != 0;
  });
}

class Differentiator {
public:
  Differentiator(Rewriter& graph, TrainingStep& step) : graph_(&graph), step_(&step) {
    std::ranges::for_each(graph.operations(), [&](const Operation* each) { markActive(*each); });
    for (TensorId id = 0; id != graph.tensorCount(); ++id) {
      for (const auto& [dimension, axes] : graph[id].splitBy) {
        std::ranges::for_each(split(axes, '/'),
                              [&](std::string_view axis) { splitAxes_.emplace(axis); });
      }
    }
  }

  void run(std::span<const std::optional<std::size_t>> recomputed) {
    const std::span<Operation* const> all = graph_->operations();
    for (TensorId id = 0, end = graph_->tensorCount(); id != end; ++id) {
      if (graph_->isOutput(id) && active_.contains(id)) {
        addLoss(id);
      }
    }
    for (std::size_t end = all.size(); end != 0;) {
      const std::size_t first = recomputed[end - 1].value_or(end - 1);
      if (recomputed[end - 1]) {
        recompute(all.subspan(first, end - first));
      } else {
        differentiate(*all[first], *all[first]);
      }
      end = first;
    }
    graph_->commit();
    for (const auto& kernel : accumulating_) {
      graph_->fuse(kernel);
    }
    graph_->commit();
  }

private:
  /// One addend of a gradient. If `partialOver` names an axis, it still needs an all-reduce.
  struct Contribution {
    TensorId id;
    std::string partialOver{};
  };

  [[nodiscard]] bool needsGradient(std::optional<TensorId> id) const {
    return id &&
           ((*graph_)[*id].constant ? !weightsIn(*graph_, *id).empty() : active_.contains(*id));
  }

  void markActive(const Operation& operation) {
    const auto needs = [&](std::optional<TensorId> id) { return needsGradient(id); };
    if (operation.is("loop") ||
        (!isConstant(*graph_, operation) && std::ranges::any_of(operation.inputs, needs))) {
      for (const std::optional<TensorId> id : operation.outputs) {
        if (id && (*graph_)[*id].shape && isFloating((*graph_)[*id].element) &&
            !(*graph_)[*id].constant && !(*graph_)[*id].state) {
          active_.insert(*id);
        }
      }
    }
  }

  /// Puts the operations built since the last call into the open loop, charged to `source_`.
  void adoptNewOperations(Role role) {
    for (TensorId id = step_->roles.size(); id != graph_->tensorCount(); ++id) {
      if (Operation* producer = graph_->producer(id)) {
        producer->parent = loops_.empty() ? nullptr : loops_.back();
        producer->sources.assign(producer->is("loop") ? 0 : 1, source_);
        latest_ = producer;
      }
    }
    step_->assign(*graph_, role);
  }

  /// Without a cross-entropy, the gradient follows from the output in one pass.
  void addLoss(TensorId output) {
    Rewriter& g = *graph_;
    source_ = step_->loss;
    step_->roles[behindViews(g, output)] = Role::Logits;
    TensorId from = output;
    if (step_->hasCrossEntropy) {
      // Without a compiler, each pass over the logits stores them anew.
      const auto stored = [&](TensorId id) {
        return step_->runtime->fusions.chains ? id : g.barrier(id);
      };
      const TensorId probabilities = g.softmax(stored(g.cast(output, Element::F32)));
      g.replaceOutput(output, g.apply("derived", {probabilities}, {{"shape", Axes()}}));
      const TensorId saved = g.barrier(probabilities);
      from = stored(g.map("multiply", {stored(g.map("negate", {saved})), saved}));
    }
    const TensorId gradient =
        g.apply("derived", {from},
                {{"shape", listOf(g.shapeOf(output))}, {"to", attributeOf(g[output].element)}});
    gradients_[output].push_back({g.barrier(gradient)});
    adoptNewOperations(Role::Logits);
  }

  TensorId sumOf(std::vector<TensorId> parts) {
    const auto padded = [&](TensorId id) {
      const Operation* producer = graph_->producer(id);
      return producer != nullptr && producer->is("pad") && graph_->consumers(id).empty();
    };
    // The gradients of a tensor's slices are written side by side.
    if (parts.size() > 1 && std::ranges::all_of(parts, padded)) {
      const Attributes shape = graph_->producer(parts.front())->attributes;
      TensorIds slices;
      for (const TensorId id : parts) {
        slices.emplace_back(graph_->producer(id)->input());
        graph_->erase(*graph_->producer(id));
      }
      return graph_->apply("derived", std::move(slices), shape);
    }
    TensorId sum = parts.front();
    for (const TensorId id : parts | std::views::drop(1)) {
      sum = graph_->map("add", {sum, id});
    }
    return sum;
  }

  /// Sums the contributions to a tensor's gradient. The sum stays partial only if it `mayBePartial`
  /// and that is over one axis. One device alone then adds those that all have whole.
  std::optional<Contribution> takeGradient(TensorId id, bool mayBePartial = false) {
    std::map<std::string, std::vector<TensorId>> byAxis;
    for (const Contribution& part : std::exchange(gradients_[id], {})) {
      byAxis[part.partialOver].push_back(part.id);
    }
    if (byAxis.empty()) {
      return std::nullopt;
    }
    const bool defers = mayBePartial && byAxis.size() - byAxis.count("") <= 1;
    std::vector<TensorId> sums;
    for (auto& [axis, parts] : byAxis) {
      const TensorId sum = sumOf(std::move(parts));
      sums.push_back(defers || axis.empty() ? sum : graph_->collective("all-reduce", sum, axis));
    }
    return Contribution{sumOf(std::move(sums)), defers ? byAxis.rbegin()->first : ""};
  }

  /// The gradient of each active value that a loop carries; an empty tensor if none has reached it.
  TensorIds carriedGradients(const Operation& loop, const TensorIds& ids) {
    TensorIds gradients;
    for (std::size_t index = 0; index != loop.inputs.size(); ++index) {
      if (active_.contains(loop.output(index))) {
        const TensorId id = ids[index].value_or(0);
        const std::optional<Contribution> given = takeGradient(id);
        gradients.emplace_back(given ? given->id
                                     : graph_->apply("empty", {},
                                                     {{"shape", listOf(graph_->shapeOf(id))},
                                                      {"to", attributeOf((*graph_)[id].element)}}));
      }
    }
    adoptNewOperations(Role::Backward);
    return gradients;
  }

  void addCarried(const Operation& loop, const TensorIds& to, const TensorIds& gradients) {
    for (std::size_t index = 0, next = 0; index != loop.inputs.size(); ++index) {
      if (active_.contains(loop.output(index))) {
        gradients_[to[index].value_or(0)].push_back({gradients[next++].value_or(0)});
      }
    }
  }

  void beginLoop(const Operation& yield) {
    const TensorIds last = carriedGradients(*yield.parent, yield.inputs);
    Operation& loop = graph_->insert(
        cloneOf(*graph_, {yield.parent->name, "loop", 0, last, last, yield.parent->attributes}),
        nullptr);
    loop.parent = loops_.empty() ? nullptr : loops_.back();
    adoptNewOperations(Role::Backward);
    loops_.push_back(&loop);
    addCarried(*yield.parent, yield.inputs, loop.outputs);
  }

  void endLoop(const Operation& loop) {
    const TensorIds first = carriedGradients(loop, loop.outputs);
    graph_->insert({.name = {}, .op = "yield", .inputs = first}, nullptr).parent = loops_.back();
    loops_.pop_back();
    addCarried(loop, loop.inputs, first);
  }

  void recompute(std::span<Operation* const> run) {
    std::map<TensorId, TensorId> cloned;
    std::vector<std::pair<Operation*, Operation*>> clones;
    for (Operation* operation : run) {
      if (operation->is("kernel") || isConstant(*graph_, *operation)) {
        continue;
      }
      Node clone = cloneOf(*graph_, *operation);
      for (std::optional<TensorId>& id : clone.inputs) {
        id = id && cloned.contains(*id) ? cloned.at(*id) : id;
      }
      for (std::size_t index = 0; index != clone.outputs.size(); ++index) {
        if (clone.outputs[index]) {
          cloned[operation->output(index)] = clone.output(index);
          gradients_[clone.output(index)] = std::exchange(gradients_[operation->output(index)], {});
        }
      }
      clones.emplace_back(&graph_->insert(std::move(clone), operation->rules), operation);
      markActive(*clones.back().first);
      source_ = operation->sources.front();
      adoptNewOperations(Role::Recomputed);
    }
    for (const auto& [clone, original] : clones | std::views::reverse) {
      differentiate(*clone, *original);
    }
  }

  TensorIds byRule(const Operation& operation, TensorId dy) {
    const Site site = graph_->site(operation);
    if (operation.rules != nullptr && operation.rules->gradient && hasShapes(site)) {
      try {
        return operation.rules->gradient(site, *graph_, dy);
      } catch (...) {
        rethrowBlaming("the gradient of " + inQuotes(operation.name));
      }
    }
    Node unknown{operation.name, std::string(kNoGradient), 0, {dy}};
    for (const std::optional<TensorId> id : operation.inputs) {
      unknown.outputs.push_back(
          needsGradient(id)
              ? std::optional(graph_->add({.name = {},
                                           .element = (*graph_)[id.value_or(0)].element,
                                           .shape = (*graph_)[id.value_or(0)].shape}))
              : std::nullopt);
    }
    return graph_->insert(std::move(unknown), nullptr).outputs;
  }

  /// The axis along which `input` is replicated but the work is split, so its gradient is partial.
  [[nodiscard]] std::string partialAxis(const Operation& operation, TensorId input) const {
    for (const auto& [axis, devices] : graph_->mesh()) {
      const auto isShare = [&, &name = axis](std::optional<TensorId> id) {
        return id && isSplitBy((*graph_)[*id], name);
      };
      if (!isCollective(operation) && !isShare(input) &&
          (isShare(operation.outputs.front()) || std::ranges::any_of(operation.inputs, isShare))) {
        return axis;
      }
    }
    return {};
  }

  /// `original` is the forward operation, of which `operation` may be a recomputed clone.
  void differentiate(const Operation& operation, Operation& original) {
    if (operation.is("yield") || operation.is("loop")) {
      operation.is("loop") ? endLoop(operation) : beginLoop(operation);
      return;
    }
    const auto given = std::ranges::find_if(operation.outputs, [&](std::optional<TensorId> id) {
      return id && active_.contains(*id) && !gradients_[*id].empty();
    });
    if (given == operation.outputs.end()) {
      return;
    }
    source_ = operation.sources.front();
    // An all-reduce can be put off past operations that are the same on every device.
    const bool gathers = operation.is("all-gather");
    const bool defers =
        gathers || isView(operation) || operation.is("dispatch") || operation.is("cast");
    Contribution dy = takeGradient(given->value_or(0), defers).value_or(Contribution{0});
    adoptNewOperations(Role::Backward);
    const std::string axis =
        gathers || operation.is("all-reduce") ? operation.text("axis", "") : "";
    const bool sums = !axis.empty() && (dy.partialOver == axis || !splitAxes_.contains(axis));
    TensorIds gradients = sums ? TensorIds{graph_->apply(gathers ? "reduce-scatter" : "all-reduce",
                                                         {dy.id}, operation.attributes)}
                               : byRule(operation, dy.id);
    dy.partialOver = sums ? "" : dy.partialOver;
    gradients.resize(operation.inputs.size());
    dropUnneeded(operation, gradients);
    for (std::size_t index = 0; index != gradients.size(); ++index) {
      if (gradients[index]) {
        const TensorId input = operation.input(index);
        const Contribution part{shapedLike(input, gradients[index].value_or(0), operation),
                                dy.partialOver.empty() ? partialAxis(operation, input)
                                                       : dy.partialOver};
        adoptNewOperations(Role::Backward);
        (*graph_)[input].constant ? accumulate(input, part, original)
                                  : gradients_[input].push_back(part);
      }
    }
    adoptNewOperations(Role::Backward);
  }

  void dropUnneeded(const Operation& operation, TensorIds& gradients) {
    for (std::size_t index = 0; index != gradients.size(); ++index) {
      gradients[index] = needsGradient(operation.inputs[index]) ? gradients[index] : std::nullopt;
    }
    const auto isDead = [&](std::optional<TensorId> id) {
      return !id || (graph_->consumers(*id).empty() && std::ranges::count(gradients, id) == 0);
    };
    for (TensorId id = graph_->tensorCount(); id-- != step_->roles.size();) {
      Operation* producer = graph_->producer(id);
      if (producer != nullptr && std::ranges::all_of(producer->outputs, isDead)) {
        graph_->erase(*producer);
      }
    }
  }

  TensorId shapedLike(TensorId input, TensorId gradient, const Operation& operation) {
    const Shape shape = graph_->shapeOf(input);
    if ((*graph_)[gradient].elements() != volumeOf(shape)) {
      throw Error(ErrorCode::BadInput, "the gradient of " + inQuotes(operation.name) + " is " +
                                           listText(graph_->shapeOf(gradient)) +
                                           " for an input of " + listText(shape));
    }
    return graph_->shapeOf(gradient) == shape ? gradient : graph_->reshape(gradient, shape);
  }

  /// Adds the gradient of some weights to their buffer, and records them as parameters.
  void accumulate(TensorId constant, const Contribution& part, Operation& use) {
    const TensorId gradient = part.id;
    step_->roles[behindViews(*graph_, gradient)] = Role::Buffer;
    const std::vector<TensorId> all = weightsIn(*graph_, constant);
    const bool isShared = std::ranges::any_of(all, [&](TensorId weights) {
      const Operation* loop = graph_->producer(weights);
      return !trained_.insert(weights).second ||
             runsOf(use) > (loop == nullptr ? 1 : runsOf(*loop) * loop->integer("count", 1));
    });
    const Element element = step_->gradientType((*graph_)[constant].element);
    if (step_->accumulates || isShared || element != (*graph_)[constant].element) {
      const TensorId buffer = graph_->add(
          {.name = {}, .element = element, .shape = graph_->shapeOf(constant), .state = true});
      Operation* product = graph_->producer(gradient);
      Operation* sum = graph_->producer(graph_->map("add", {buffer, gradient}));
      if (step_->runtime->fusions.accumulation && product->is("matmul")) {
        accumulating_.push_back({product, sum});
      }
    }
    adoptNewOperations(Role::Buffer);
    Operation* holder = &use;
    while (holder->parent != nullptr) {
      holder = holder->parent;
    }
    // Under tensor parallelism only the few weights of norms are whole, and they can wait.
    const std::string replicatedOver = part.partialOver == "tensor" ? "" : part.partialOver;
    for (const TensorId weights : all) {
      const Operation* loop = graph_->producer(weights);
      const bool isOfIteration = loop != nullptr && loop->is("loop");
      const Count copies = isOfIteration ? runsOf(*loop) * loop->integer("count", 1) : 1;
      step_->parameters.push_back({weights, copies * (*graph_)[weights].elements(), source_, holder,
                                   loops_.empty() ? latest_ : loops_.front(), isOfIteration,
                                   replicatedOver});
    }
  }

  Rewriter* graph_;
  TrainingStep* step_;
  /// The tensors that depend on weights, and so need a gradient.
  std::set<TensorId> active_;
  /// The weights that have a gradient already.
  std::set<TensorId> trained_;
  std::map<TensorId, std::vector<Contribution>> gradients_;
  /// The axes that split some tensor. Along any other, nothing says which tensors are replicated,
  /// so the gradient of each of the graph's own collectives is summed at once.
  std::set<std::string> splitAxes_;
  /// The backward loops that are open, the innermost last.
  std::vector<Operation*> loops_;
  std::size_t source_ = 0;
  Operation* latest_ = nullptr;
  std::vector<std::array<Operation*, 2>> accumulating_;
};

} // namespace

void addBackward(Rewriter& graph, TrainingStep& step, std::span<const Layer> layers) {
  Differentiator(graph, step).run(recomputedRuns(graph, step, layers));
}

} // namespace vcost::model::passes

// Exporters spell out normalisations and activations in small operators, each in its own order.
// All of them fan out from one tensor and meet again in a product or a quotient, so the pass finds
// such a region, and then tells the function by what the region does.

#include "passes/passes.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

using work::Op;

constexpr std::size_t kMostStepsInFunction = 16;

/// Steps that turn one tensor into another, and whose other results nothing else reads.
struct Region {
  DataId entry{};
  /// The last one first.
  std::vector<WorkStep*> steps{};

  [[nodiscard]] bool applies(Op op) const {
    return std::ranges::any_of(
        steps, [&](const WorkStep* step) { return model::applies(step->operations, op); });
  }

  /// Null unless it has just one.
  [[nodiscard]] const work::Reduce* soleReduction() const {
    const work::Reduce* found = nullptr;
    for (const WorkStep* step : steps) {
      if (const auto* reduce = firstOf<work::Reduce>(step->operations)) {
        if (found != nullptr) {
          return nullptr;
        }
        found = reduce;
      }
    }
    return found;
  }
};

class FunctionFinder {
public:
  explicit FunctionFinder(WorkGraph& graph) : graph_(&graph), flow_(graph) {}

  void tryEndingAt(WorkStep& last) {
    if (last.isGone() ||
        !(applies(last.operations, Op::Multiply) || applies(last.operations, Op::Divide))) {
      return;
    }
    std::optional<Region> region = regionEndingAt(last);
    if (!region || (*graph_)[region->entry].elements() != resultOf(last).elements()) {
      return;
    }
    const auto isPointwise = [](const WorkStep* step) {
      return isOnly<work::Map, work::Cast>(step->operations);
    };
    if (const work::Reduce* reduce = region->soleReduction()) {
      tryRows(*region, *reduce);
    } else if (std::ranges::all_of(region->steps, isPointwise)) {
      tryActivation(*region);
    }
  }

private:
  [[nodiscard]] const WorkTensor& resultOf(const WorkStep& step) const {
    return (*graph_)[step.writes.front()];
  }

  [[nodiscard]] static bool isSmall(const WorkStep* step) {
    return step != nullptr && !step->isGone() && step->writes.size() == 1 &&
           isOnly<work::Map, work::Cast, work::Reduce>(step->operations);
  }

  /// Walks back from two operands, the latest first, until they are one.
  [[nodiscard]] std::optional<Region> regionEndingAt(WorkStep& last) const {
    std::vector<DataId> frontier = flow_.activationsOf(last);
    if (frontier.size() != 2 || !isSmall(&last)) {
      return std::nullopt;
    }
    Region region{.steps = {&last}};
    while (frontier.size() > 1) {
      const auto latest =
          std::ranges::max_element(frontier, {}, [&](DataId id) { return flow_.maker(id); });
      WorkStep* maker = flow_.maker(*latest);
      if (!isSmall(maker) || !staysWithin(*latest, region) || maker->runs != last.runs ||
          region.steps.size() == kMostStepsInFunction) {
        return std::nullopt;
      }
      region.steps.push_back(maker);
      frontier.erase(latest);
      for (const DataId id : flow_.activationsOf(*maker)) {
        if (std::ranges::none_of(frontier, [&](DataId each) { return flow_.isSame(each, id); })) {
          frontier.push_back(id);
        }
      }
    }
    region.entry = frontier.front();
    return region;
  }

  [[nodiscard]] bool staysWithin(DataId tensor, const Region& region) const {
    return !flow_.isOutput(tensor) &&
           std::ranges::all_of(flow_.readers(tensor), [&](const WorkStep* reader) {
             return std::ranges::count(region.steps, reader) != 0;
           });
  }

  /// Takes in the step before the region, if it is a lone `op`.
  bool extendBack(Region& region, Op op) const {
    WorkStep* maker = flow_.maker(region.entry);
    if (!isSmall(maker) || !applies(maker->operations, op) || !staysWithin(region.entry, region)) {
      return false;
    }
    const std::vector<DataId> operands = flow_.activationsOf(*maker);
    const std::optional<Region> before =
        operands.size() == 1 ? Region{operands.front(), {maker}} : regionEndingAt(*maker);
    const bool takesStatistic = before && before->soleReduction() != nullptr;
    if (!before || takesStatistic != (op == Op::Subtract)) {
      return false;
    }
    region.entry = before->entry;
    region.steps.insert(region.steps.end(), before->steps.begin(), before->steps.end());
    return true;
  }

  /// Takes in the step after the region, if `suits` its operations and it has no other activation.
  template <typename Suits> bool extendForward(Region& region, const Suits& suits) const {
    WorkStep* next = flow_.soleReader(region.steps.front()->writes.front());
    if (!isSmall(next) || flow_.activationsOf(*next).size() != 1 || next->operations.size() != 1 ||
        resultOf(*next).elements() != resultOf(*region.steps.front()).elements() ||
        !suits(next->operations)) {
      return false;
    }
    region.steps.insert(region.steps.begin(), next);
    return true;
  }

  bool extendByConstant(Region& region, Op op) const {
    return extendForward(region, [&](const Work& next) { return applies(next, op); });
  }

  void tryRows(Region& region, const work::Reduce& reduce) {
    work::Rows rows{.type = reduce.type, .rows = reduce.results, .columns = reduce.length};
    if (region.applies(Op::Sqrt) || region.applies(Op::Rsqrt)) {
      rows.kind = extendBack(region, Op::Subtract) ? work::Rows::Kind::LayerNorm
                                                   : work::Rows::Kind::RmsNorm;
      extendForward(region, isOnly<work::Cast>);
      rows.scaled = extendByConstant(region, Op::Multiply);
      rows.shifted = extendByConstant(region, Op::Add);
      // Statistics are taken in floats, whatever the rows are held in.
      if (const WorkStep* widening = flow_.maker(region.entry);
          isSmall(widening) && widening->role == Role::Cast && staysWithin(region.entry, region)) {
        region.steps.push_back(flow_.maker(region.entry));
        region.entry = widening->reads.front();
        rows.type = typeOf((*graph_)[region.entry].element);
      }
      replace(region, rows,
              rows.kind == work::Rows::Kind::LayerNorm ? "LayerNormalization" : "RMSNormalization");
    } else if (reduce.kind == work::Reduce::Kind::Sum && extendBack(region, Op::Exp)) {
      extendBack(region, Op::Subtract);
      replace(region, rows, "Softmax");
    }
  }

  void tryActivation(Region& region) {
    Op op = Op::Swish;
    if (region.applies(Op::Erf) || (region.applies(Op::Tanh) && !region.applies(Op::Log))) {
      op = region.applies(Op::Erf) ? Op::Gelu : Op::GeluTanh;
      extendByConstant(region, Op::Multiply); // The factor of a half may come last.
    } else if (!region.applies(Op::Sigmoid)) {
      return;
    }
    const WorkTensor& result = resultOf(*region.steps.front());
    replace(region, work::Map{op, typeOf(result.element), result.elements()},
            op == Op::Swish ? "Swish" : "Gelu");
  }

  void replace(const Region& region, work::Step operation, std::string_view op) {
    WorkStep& last = *region.steps.front();
    std::vector<DataId> reads{region.entry};
    for (WorkStep* step : region.steps) {
      std::ranges::copy_if(step->reads, std::back_inserter(reads),
                           [&](DataId id) { return (*graph_)[id].constant; });
      if (step != &last) {
        WorkGraph::bequeath(*step, last);
      }
    }
    last.reads = std::move(reads);
    last.operations = {std::move(operation)};
    last.role = Role::Other;
    graph_->recognise(last, op);
  }

  WorkGraph* graph_;
  DataFlow flow_;
};

} // namespace

void recogniseFunctions(WorkGraph& graph) {
  FunctionFinder finder(graph);
  for (WorkStep& step : graph.steps) {
    finder.tryEndingAt(step);
  }
  graph.sweep();
}

} // namespace vcost::model::passes

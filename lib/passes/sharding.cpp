// Tensor parallelism. A product of whole activations splits its weights by columns, and leaves a
// split result. That stays split through element-wise work and attention. A product of split
// activations splits its weights by rows, and the devices then add up their results.

#include "passes/passes.hpp"
#include "vcost/error.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace vcost::model::passes {
namespace {

using work::Collective;

/// Divides every operation of a step but its products and attention.
void divide(Work& operations, Count ways) {
  for (work::Step& operation : operations) {
    if (auto* map = std::get_if<work::Map>(&operation)) {
      map->elements = ceilDiv(map->elements, ways);
      map->operand = ceilDiv(map->operand, ways);
    } else if (auto* cast = std::get_if<work::Cast>(&operation)) {
      cast->elements = ceilDiv(cast->elements, ways);
    } else if (auto* move = std::get_if<work::Move>(&operation)) {
      move->bytes = ceilDiv(move->bytes, ways);
    } else if (auto* rows = std::get_if<work::Rows>(&operation)) {
      rows->rows = ceilDiv(rows->rows, ways);
    }
  }
}

class Sharder {
public:
  Sharder(WorkGraph& graph, Count devices) : graph_(&graph), flow_(graph), devices_(devices) {}

  void run() {
    for (WorkStep& step : graph_->steps) {
      if (const auto* attention = firstOf<work::Attention>(step.operations)) {
        noteHeads(step, *attention);
      }
    }
    for (WorkStep& step : graph_->steps) {
      place(step);
    }
    for (const DataId id : graph_->outputs) {
      if (!(*graph_)[graph_->rootOf(id)].isCache) {
        gather(id);
      }
    }
    if (!hasSplit_) {
      graph_->warnings.emplace_back("no layer can be split, so each device does all the work");
    }
    insertCollectives();
  }

private:
  [[nodiscard]] Count shardsOf(DataId id) const { return (*graph_)[graph_->rootOf(id)].shards; }

  /// With fewer heads of keys than devices, several devices hold the same one.
  void noteHeads(const WorkStep& step, const work::Attention& attention) {
    const Count kvWays = min(devices_, attention.kvHeads);
    if (attention.heads % devices_ != 0 || max(devices_, attention.kvHeads) % kvWays != 0) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("{} devices cannot share {} attention heads (num_attention_heads) "
                              "with {} of keys and values (num_key_value_heads) evenly",
                              devices_.value(), attention.heads.value(), attention.kvHeads.value()),
                  "devices");
    }
    headSizes_.push_back(attention.headSize);
    for (std::size_t operand = 1; operand < std::min<std::size_t>(3, step.reads.size());
         ++operand) {
      for (WorkStep* maker = flow_.maker(step.reads[operand]); maker != nullptr && maker != &step;
           maker = flow_.maker(maker->reads.front())) {
        if (macsOf(maker->operations) != 0 || maker->reads.empty()) {
          // A product that makes the queries too is split as they are.
          const bool makesOnlyThese = (*graph_)[maker->writes.front()].elements() <=
                                      (*graph_)[step.reads[operand]].elements();
          ways_.emplace(maker, makesOnlyThese ? kvWays : devices_);
          break;
        }
      }
    }
  }

  void place(WorkStep& step) {
    Count ways = 1;
    for (const DataId id : flow_.activationsOf(step)) {
      ways = max(ways, shardsOf(id));
    }
    auto* product = firstOf<work::Product>(step.operations);
    auto* matmul = product == nullptr ? nullptr : std::get_if<planner::Matmul>(&product->operation);
    auto* attention = firstOf<work::Attention>(step.operations);
    if (attention != nullptr && step.operations.size() == 1) {
      splitHeads(step, *attention);
    } else if (matmul != nullptr && attention == nullptr && step.reads.size() > 1 &&
               (*graph_)[step.reads[1]].constant && step.role != Role::Routing) {
      splitWeights(step, *product, *matmul, ways != 1);
    } else if (isOnly<work::Gather>(step.operations) && (*graph_)[step.reads.front()].constant &&
               ways == 1) {
      split(step.reads.front(), devices_);
      addCollective(step, Collective::Kind::AllReduce, step.writes.front());
    } else if (ways != 1 && staysSplit(step)) {
      divide(step.operations, ways);
      splitAll(step.writes, ways);
    } else {
      std::ranges::for_each(flow_.activationsOf(step), [&](DataId id) { gather(id); });
    }
  }

  [[nodiscard]] bool staysSplit(const WorkStep& step) const {
    const auto* rows = firstOf<work::Rows>(step.operations);
    const Count result = (*graph_)[step.writes.front()].elements();
    const auto isWhole = [&](DataId id) {
      return shardsOf(id) == 1 && (*graph_)[id].elements() == result &&
             !(*graph_)[graph_->rootOf(id)].isCache;
    };
    return isOnly<work::Map, work::Cast, work::Move, work::Rows>(step.operations) &&
           (rows == nullptr || std::ranges::count(headSizes_, rows->columns) != 0) &&
           std::ranges::none_of(flow_.activationsOf(step), isWhole);
  }

  void splitHeads(WorkStep& step, work::Attention& attention) {
    const Count kvWays = min(devices_, attention.kvHeads);
    attention.heads /= devices_;
    attention.kvHeads /= kvWays;
    for (const DataId id : step.writes) {
      split(id, id == step.writes.front() ? devices_ : kvWays);
    }
  }

  void splitWeights(WorkStep& step, work::Product& product, planner::Matmul& matmul, bool byRows) {
    const auto noted = ways_.find(&step);
    const Count ways = byRows || noted == ways_.end() ? devices_ : noted->second;
    std::uint64_t& extent = byRows ? matmul.k : matmul.n;
    extent = ceilDiv(extent, ways).value();
    product.macs = ceilDiv(product.macs, ways);
    split(step.reads[1], ways);
    hasSplit_ = true;
    if (byRows) {
      addCollective(step, Collective::Kind::AllReduce, step.writes.front());
    } else {
      divide(step.operations, ways);
      splitAll(step.writes, ways);
    }
  }

  void split(DataId id, Count ways) {
    (*graph_)[id].shards = ways;
    WorkTensor& root = (*graph_)[graph_->rootOf(id)];
    root.shards = ways;
    for (const DataId source : root.madeFrom) {
      if (shardsOf(source) != ways) {
        split(source, ways);
      }
    }
  }

  void splitAll(const std::vector<DataId>& ids, Count ways) {
    std::ranges::for_each(ids, [&](DataId id) { split(id, ways); });
  }

  void gather(DataId id) {
    if (WorkStep* maker = flow_.maker(id); maker != nullptr && shardsOf(id) != 1) {
      split(id, 1);
      addCollective(*maker, Collective::Kind::AllGather, id);
    }
  }

  /// The collective is a step of its own, made when all are placed.
  void addCollective(const WorkStep& after, Collective::Kind kind, DataId tensor) {
    collectives_.emplace(&after, Pending{{kind, (*graph_)[tensor].bytes(), devices_}, tensor});
  }

  /// Each collective follows the step whose result it completes, and is charged to the same source.
  void insertCollectives() {
    std::vector<WorkStep> steps;
    steps.reserve(graph_->steps.size() + collectives_.size());
    for (WorkStep& step : graph_->steps) {
      const std::size_t maker = steps.size();
      steps.push_back(step);
      for (auto [at, end] = collectives_.equal_range(&step); at != end; ++at) {
        const auto& [collective, whole] = at->second;
        const DataId part = graph_->add((*graph_)[graph_->rootOf(whole)]);
        std::ranges::replace(steps[maker].writes, graph_->rootOf(whole), part);
        steps.push_back(
            {{collective}, {part}, {graph_->rootOf(whole)}, {step.sources.front()}, step.runs});
      }
    }
    graph_->steps = std::move(steps);
  }

  struct Pending {
    Collective collective;
    DataId tensor;
  };

  WorkGraph* graph_;
  DataFlow flow_;
  Count devices_;
  std::map<const WorkStep*, Count> ways_;
  std::vector<Count> headSizes_;
  std::multimap<const WorkStep*, Pending> collectives_;
  bool hasSplit_ = false;
};

} // namespace

void shard(WorkGraph& graph, Count devices) {
  if (devices != 1) {
    Sharder(graph, devices).run();
  }
}

} // namespace vcost::model::passes

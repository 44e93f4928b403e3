#include "machines/kernels/composites.hpp"

#include "work/steps.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model {
namespace {

Count allBytesOf(const Tasks& tasks, const Task& task) {
  Count bytes;
  for (const auto* ids : {&task.reads, &task.writes}) {
    for (const TensorId id : *ids) {
      bytes += tasks.bytesRead(id);
    }
  }
  return bytes;
}

/// Where `devices` each keep whole experts, all wait for the one that chance gives the most. The
/// count has this mean, and `dispersion` times that as its variance.
Count ofBusiest(Count mean, double dispersion, double devices) {
  if (devices <= 1) {
    return mean;
  }
  // The expected greatest of normal variables, by Blom's position and Tukey's quantiles.
  const double position = (devices - 0.375) / (devices + 0.25);
  const double deviations = 4.91 * (std::pow(position, 0.14) - std::pow(1 - position, 0.14));
  return mean + Count::round(deviations * std::sqrt(mean.real() * std::max(dispersion, 0.0)));
}

/// A kernel from the dispatch of the tokens to the sum of their results.
std::optional<Kernel> expertsKernel(const Tasks& tasks, const Task& task, Element element) {
  const Rewriter& graph = tasks.graph();
  std::vector<const Operation*> products;
  bool combines = false;
  for (const Operation* member : graph.operations().subspan(task.operation->position + 1)) {
    if (member->parent != task.operation) {
      break;
    }
    combines = combines || member->is("combine");
    products.insert(products.end(), member->is("expert_matmul") ? 1 : 0, member);
  }
  if (!combines || products.size() < 2) {
    return std::nullopt;
  }
  const Operation& down = *products.back();
  const Shape& weights = graph.shapeOf(down.input(1));
  const work::Product last = std::get<work::Product>(workOf(graph.site(down), down.rules).front());
  const Count each = Count(weights[1]) * weights[2];
  const double shares = Count(down.integer("experts", 0)).real() / max(1, weights[0]).real();
  const Count usualRows = max(1, last.macs / max(each, 1));
  const Count usualActive = min(usualRows, equivalentMatmul(last).groups);
  const Count rows = ofBusiest(usualRows, 1, shares);
  const Count active =
      min(min(rows, weights[0]),
          ofBusiest(usualActive, 1 - (usualActive.real() / max(1, weights[0]).real()), shares));
  const Count matrices = max(2, min(3, macsOf(task.work) / max(last.macs, 1)));
  const Count tokens = graph.shapeOf(down.input(2))[0];
  const unsigned bits =
      last.weightBits == 0 ? bitsOf(graph[down.input(1)].element) : last.weightBits;
  return Kernel{vertexName("Experts", element),
                {{"tokens", tokens},
                 {"rows", rows},
                 {"experts", weights[0]},
                 {"active", active},
                 {"hidden", weights[2]},
                 {"intermediate", weights[1]},
                 {"weightBits", bits},
                 {"gated", matrices == 3},
                 {"coldWeights", true}},
                element,
                2 * matrices * last.macs,
                ceilDiv(matrices * active * each, 8) * bits + 4 * tokens * weights[2],
                {},
                1,
                {{"weightBits", matrices * active * each, bits, bitsOf(element)}}};
}

/// Where each query selects its own keys, it is like a sequence of its own.
Kernel latentKernel(const Tasks& tasks, const Task& task, Element element) {
  const work::Attention a = *firstOf<work::Attention>(task.work);
  const bool selects = a.window != 0 && a.window < a.keys;
  const Count keys = selects ? a.window : a.keys;
  const Count queries = selects ? 1 : min(a.queries, keys);
  const Count batch = a.batch * a.queries / queries;
  const Element cache = tasks.storedType(task.main->input(1));
  const Count pairs = batch * (queries * keys - queries * (queries - 1) / 2);
  return {vertexName("LatentAttention", element),
          {{"batch", batch},
           {"queries", queries},
           {"keys", keys},
           {"heads", a.heads},
           {"latent", a.valueSize},
           {"rope", a.headSize - a.valueSize},
           {"cacheBits", bitsOf(cache)}},
          element,
          2 * pairs * a.heads * (a.headSize + a.valueSize),
          bytesOf(a.batch * keys * a.headSize, cache),
          {},
          1,
          {{"cacheBits", a.batch * keys * a.headSize, bitsOf(cache), bitsOf(element)}}};
}

Kernel stateSpaceKernel(const Tasks& tasks, const Task& task, Element element) {
  const Site site = tasks.graph().site(*task.main);
  const Shape& keys = site.input(1).extents();
  const Shape& values = site.input(2).extents();
  const unsigned bits = site.hasInput(3) ? bitsOf(site.input(3).element) : 32;
  const Count readAndWritten = 2 * Count(values[0]) * values[2] * keys[3] * values[3];
  return {vertexName("StateSpace", task.main->text("rule", "delta"), element),
          {{"batch", values[0]},
           {"tokens", values[1]},
           {"heads", values[2]},
           {"keyHeads", keys[2]},
           {"stateSize", keys[3]},
           {"headSize", values[3]},
           {"stateBits", bits},
           {"coldState", true}},
          element,
          2 * macsOf(task.work),
          allBytesOf(tasks, task),
          {},
          1,
          {{"stateBits", readAndWritten, bits, 32}}};
}

Kernel causalConvKernel(const Tasks& tasks, const Task& task, Element element) {
  const Site site = tasks.graph().site(*task.main);
  const Shape& x = site.input().extents();
  return {vertexName("CausalConv", element),
          {{"batch", x[0]},
           {"tokens", x[1]},
           {"channels", x[2]},
           {"width", site.input(1).extents()[1]},
           {"coldState", true}},
          element,
          2 * macsOf(task.work),
          allBytesOf(tasks, task)};
}

} // namespace

std::optional<Element> compositeType(const Task& task) {
  const Operation& main = *task.main;
  if (main.is("latent_attention")) {
    const auto* attention = firstOf<work::Attention>(task.work);
    return attention == nullptr ? std::nullopt : std::optional(attention->type);
  }
  const bool isComposite = task.isKernel() ? main.is("expert_matmul") : isRecurrence(main);
  const auto* product = isComposite ? firstOf<work::Product>(task.work) : nullptr;
  return product == nullptr ? std::nullopt : std::optional(product->type);
}

std::optional<Kernel> compositeKernel(const Tasks& tasks, const Task& task, Element element) {
  if (task.main->is("expert_matmul")) {
    return expertsKernel(tasks, task, element);
  }
  if (task.main->is("latent_attention")) {
    return latentKernel(tasks, task, element);
  }
  return (task.main->is("state_space") ? stateSpaceKernel : causalConvKernel)(tasks, task, element);
}

} // namespace vcost::model

#include "network/unroll.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace vcost::model {
namespace {

constexpr std::size_t kMostTensors = 1'000'000;

bool isStack(const Node& node) {
  return node.is("loop") && node.outputs.size() > node.inputs.size() &&
         node.integer("count", 0) != 0;
}

class Unroller {
public:
  explicit Unroller(Network network)
      : network_(std::move(network)), latest_(network_.tensors.size()) {
    std::iota(latest_.begin(), latest_.end(), TensorId{0});
  }

  Network run() && {
    for (const Node& node : std::exchange(network_.nodes, {})) {
      add(node, "");
    }
    std::ranges::for_each(network_.outputs, [&](TensorId& id) { id = latest_[id]; });
    return std::move(network_);
  }

private:
  void add(const Node& node, const std::string& prefix) {
    if (!isStack(node)) {
      network_.nodes.push_back(copyOf(node, prefix));
      return;
    }
    for (std::int64_t iteration = 0; iteration != node.integer("count", 0); ++iteration) {
      const TensorIds carried = read(iteration == 0 ? node.inputs : node.body.back().inputs);
      for (std::size_t index = 0; index != node.outputs.size(); ++index) {
        const TensorId id = node.output(index);
        latest_[id] = index < carried.size() ? carried[index].value_or(id) : fresh(id);
      }
      const std::string inner =
          fmt::format("{}{}.{}/", prefix, node.name.empty() ? "loop" : node.name,
                      Count(node.integer("first", 0)).value() + Count(iteration).value());
      std::for_each(node.body.begin(), node.body.end() - 1,
                    [&](const Node& each) { add(each, inner); });
    }
  }

  Node copyOf(const Node& node, const std::string& prefix) {
    const bool namesBody = node.is("loop") && !node.name.empty();
    Node copy{node.name.empty() ? "" : prefix + node.name,
              node.op,
              node.opset,
              read(node.inputs),
              node.outputs,
              node.attributes};
    for (std::optional<TensorId>& id : copy.outputs) {
      if (id) {
        id = latest_[*id] = fresh(*id);
      }
    }
    for (const Node& inner : node.body) {
      copy.body.push_back(copyOf(inner, namesBody ? "" : prefix));
    }
    return copy;
  }

  [[nodiscard]] TensorIds read(TensorIds ids) const {
    for (std::optional<TensorId>& id : ids) {
      id = id ? std::optional(latest_[*id]) : std::nullopt;
    }
    return ids;
  }

  TensorId fresh(TensorId like) {
    if (network_.tensors.size() >= latest_.size() + kMostTensors) {
      throw Error(
          ErrorCode::Limit,
          fmt::format("to cut its loops into stages takes more than {} tensors", kMostTensors),
          "stages");
    }
    network_.tensors.push_back(network_.tensors[like]);
    return network_.tensors.size() - 1;
  }

  Network network_;
  /// For each of the original tensors, its latest copy.
  std::vector<TensorId> latest_;
};

} // namespace

std::optional<Network> unrolled(const Network& network) {
  if (std::ranges::none_of(network.nodes, isStack)) {
    return std::nullopt;
  }
  return Unroller(network).run();
}

} // namespace vcost::model

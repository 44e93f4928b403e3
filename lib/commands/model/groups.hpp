#pragma once

// A network's layers, gathered in the ways that show where its time goes.

#include "io/json_writer.hpp"
#include "vcost/model.hpp"

#include <string>
#include <vector>

namespace vcost::commands {

/// The sums over some layers.
struct GroupCost {
  std::uint64_t nodes = 0;
  planner::Phases phases{};
  Count macs = 0;
  Count flops = 0;
  /// The inputs, weights and outputs of those that are not free.
  Count bytes = 0;
  model::Layer::Share prefill{};

  [[nodiscard]] model::Layer::Share decoding() const {
    return {cycles() - prefill.cycles, flops.value() - prefill.flops,
            minusOrZero(bytes, prefill.bytes).value()};
  }
  [[nodiscard]] std::uint64_t cycles() const { return phases.total(); }
  GroupCost& operator+=(const GroupCost& other);
  void writeMembers(io::JsonWriter& json, const model::NetworkCost& cost) const;
};

struct Group {
  std::string name;
  /// Positions in the network, so that one group serves every target.
  std::vector<std::size_t> layers{};
  /// Of a module: how many of the others hold it, and the start of its name that the nearest has.
  std::size_t depth = 0;
  std::size_t sharedLetters = 0;

  [[nodiscard]] GroupCost costIn(const model::NetworkCost& cost) const;
};

using Groups = std::vector<Group>;

/// A node's own operator, or the one that it helps to spell out.
[[nodiscard]] inline std::string operatorOf(const model::Layer& layer) {
  return layer.partOf.empty() ? layer.op : layer.partOf;
}

[[nodiscard]] Group wholeOf(const model::NetworkCost& cost);

/// Every operator, the costliest first.
[[nodiscard]] Groups byOperator(const model::NetworkCost& cost);

/// The layers that take time, the costliest first. Those with the same operator, result, work and
/// time are one group, which has the name of the first.
[[nodiscard]] Groups byRepeats(const model::NetworkCost& cost);

/// The `most` costliest modules, each followed by those inside it. A node named
/// "/encoder/layer.3/attention/MatMul" is in "encoder/layer.*/attention". There are none unless
/// some name is such a path.
[[nodiscard]] Groups byModule(const model::NetworkCost& cost, std::size_t most);

} // namespace vcost::commands

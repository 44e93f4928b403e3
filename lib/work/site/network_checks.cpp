#include "work/site/network_checks.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

enum class TensorUse : std::uint8_t { None, Read, Made };

void recordUses(const Network& network, const Node& node, std::vector<TensorUse>& uses) {
  for (const std::optional<TensorId> id : node.inputs) {
    if (id) {
      static_cast<void>(tensorOf(network, *id));
      uses[*id] = std::max(uses[*id], TensorUse::Read);
    }
  }
  for (const std::optional<TensorId> id : node.outputs) {
    if (!id) {
      continue;
    }
    const Tensor& made = tensorOf(network, *id);
    if (uses[*id] != TensorUse::None) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("it makes the tensor {} ({}), which has been {} already", *id,
                              inQuotes(made.name), uses[*id] == TensorUse::Made ? "made" : "read"));
    }
    uses[*id] = TensorUse::Made;
  }
}

} // namespace

const Tensor& tensorOf(const Network& network, TensorId id) {
  if (id >= network.tensors.size()) {
    throw Error(ErrorCode::BadInput, fmt::format("there is no tensor {}, since the network has {}",
                                                 id, network.tensors.size()));
  }
  return network.tensors[id];
}

void checkIds(const Network& network) {
  std::vector<TensorUse> uses(network.tensors.size());
  for (const Node& node : network.nodes) {
    try {
      recordUses(network, node, uses);
    } catch (const Error& error) {
      throw error.within("node " + inQuotes(node.name));
    }
  }
  for (const auto* ends : {&network.inputs, &network.outputs}) {
    try {
      for (const TensorId id : *ends) {
        static_cast<void>(tensorOf(network, id));
      }
    } catch (const Error& error) {
      throw error.within(ends == &network.inputs ? "the network's inputs"
                                                 : "the network's outputs");
    }
  }
}

} // namespace vcost::model

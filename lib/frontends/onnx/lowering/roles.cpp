#include "frontends/onnx/lowering/roles.hpp"

#include <array>
#include <string_view>
#include <utility>

namespace vcost::model::lowering {
namespace {

constexpr auto kRoles = std::to_array<std::pair<std::string_view, Role>>({
    {"BatchNormalization", Role::ChannelAffine},
    {"Cast", Role::Cast},
    {"CastLike", Role::Cast},
    {"Concat", Role::Join},
    {"ConcatFromSequence", Role::Join},
    {"Conv", Role::Convolution},
    {"ConvTranspose", Role::Convolution},
    {"DequantizeLinear", Role::Dequantise},
    {"DynamicSlice", Role::Slice},
    {"Expand", Role::Broadcast},
    {"QuantizeLinear", Role::Quantise},
    {"Slice", Role::Slice},
    {"Split", Role::Slice},
    {"SplitToSequence", Role::Slice},
    {"Tile", Role::Broadcast},
    {"Transpose", Role::Reorder},
    {"com.microsoft.DequantizeLinear", Role::Dequantise},
    {"com.microsoft.QuantizeLinear", Role::Quantise},
    {"trt.DequantizeLinear", Role::Dequantise},
    {"trt.QuantizeLinear", Role::Quantise},
    {"trt.TRT_FP8DequantizeLinear", Role::Dequantise},
    {"trt.TRT_FP8QuantizeLinear", Role::Quantise},
});

} // namespace

Role roleOf(const Node& node) {
  for (const auto& [op, role] : kRoles) {
    if (op == node.op) {
      const bool learns = role == Role::ChannelAffine && node.integer("training_mode", 0) != 0;
      return learns ? Role::Other : role;
    }
  }
  return Role::Other;
}

std::string whyNoWork(const Site& site) {
  for (const auto* ids : {&site.node->inputs, &site.node->outputs}) {
    for (const std::optional<TensorId> id : *ids) {
      if (id && !site.network->tensors[*id].shape) {
        const std::string& why = site.network->tensors[*id].whyUnknown;
        return "its shapes are not known" + (why.empty() ? "" : ": " + why);
      }
    }
  }
  const std::string& why = site.output().whyUnknown;
  return why.empty() ? "its lowering gives no work for it" : why;
}

} // namespace vcost::model::lowering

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
    {"Conv", Role::Convolution},
    {"ConvTranspose", Role::Convolution},
    {"DequantizeLinear", Role::Dequantise},
    {"Expand", Role::Broadcast},
    {"QuantizeLinear", Role::Quantise},
    {"Slice", Role::Slice},
    {"Split", Role::Slice},
    {"Tile", Role::Broadcast},
    {"Transpose", Role::Reorder},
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

std::size_t secondOperandOf(const Node& node) {
  // The first operand's scale and zero point come between them.
  return node.op == "QLinearConv" || node.op == "QLinearMatMul" ? 3 : 1;
}

} // namespace vcost::model::lowering

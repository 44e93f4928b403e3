#include "vcost/error.hpp"
#include "vcost/lowering.hpp"
#include "work/site/network_checks.hpp"

#include <fmt/core.h>

namespace vcost::model {

bool Site::hasInput(std::size_t index) const {
  return index < node->inputs.size() && node->inputs[index].has_value();
}

const Tensor& Site::input(std::size_t index) const {
  if (!hasInput(index)) {
    throw Error(ErrorCode::BadInput, fmt::format("input {} is missing", index));
  }
  return tensorOf(*network, node->inputs[index].value_or(0));
}

const Tensor& Site::output(std::size_t index) const {
  if (index >= node->outputs.size() || !node->outputs[index]) {
    throw Error(ErrorCode::BadInput, fmt::format("output {} is missing", index));
  }
  return tensorOf(*network, node->outputs[index].value_or(0));
}

Type Site::typeOf(const Tensor& tensor) const {
  if (tensor.kind == Tensor::Kind::Bool) {
    return Type::Bool;
  }
  if (tensor.kind == Tensor::Kind::Float) {
    const bool isWide = floatType ? floatType == Type::Float : tensor.bits > 16;
    return isWide ? Type::Float : Type::Half;
  }
  if (tensor.bits <= 16) {
    return tensor.bits <= 8 ? Type::SignedChar : Type::Short;
  }
  return tensor.bits <= 32 ? Type::Int : Type::LongLong;
}

Count Site::bytesOf(const Tensor& tensor) const {
  return tensor.shape ? tensor.elements() * sizeOf(typeOf(tensor)) : 0;
}

} // namespace vcost::model

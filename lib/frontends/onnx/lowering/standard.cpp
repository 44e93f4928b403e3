#include "frontends/onnx/lowering/standard.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

Lowerings standardLowerings() {
  Lowerings table;
  lowering::addProducts(table);
  lowering::addEinsum(table);
  lowering::addElementwise(table);
  lowering::addReductions(table);
  lowering::addMovements(table);
  return table;
}

namespace lowering {

void addEach(Lowerings& table, std::initializer_list<const char*> ops, const Lowering& lowering) {
  for (const char* op : ops) {
    table[op] = lowering;
  }
}

const Shape& extentsOf(const Tensor& tensor, std::size_t leastRank) {
  if (!tensor.shape || tensor.shape->size() < leastRank) {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} must have a known shape of at least {} dimensions",
                            inQuotes(tensor.name), leastRank));
  }
  return *tensor.shape;
}

Count volumeFrom(const Shape& shape, std::size_t first) {
  Count volume = 1;
  for (std::size_t dim = first; dim < shape.size(); ++dim) {
    volume *= shape[dim];
  }
  return volume;
}

std::size_t axisAt(const Site& site, std::int64_t fallback) {
  const std::int64_t rank = std::ssize(extentsOf(site.input()));
  const std::int64_t axis = site.node->integer("axis", fallback);
  if (axis < -rank || axis >= rank) {
    throw Error(ErrorCode::BadInput,
                fmt::format("the axis {} is outside a tensor of {} dimensions", axis, rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

Shape extentsIn(const Node& node, std::string_view attribute) {
  Shape extents;
  for (const std::int64_t extent : node.integers(attribute)) {
    if (extent < 0) {
      throw Error(ErrorCode::BadInput, fmt::format("'{}' must not be negative", attribute));
    }
    extents.push_back(static_cast<std::uint64_t>(extent));
  }
  return extents;
}

work::Map passOver(const Site& site, work::Op op, Count operand) {
  const Tensor& result = site.output();
  return {.op = op, .type = site.typeOf(result), .elements = result.elements(), .operand = operand};
}

work::Map passWith(const Site& site, work::Op op, const Tensor& operand) {
  work::Map pass = passOver(site, op, operand.elements());
  pass.type = site.typeOf(operand);
  // A constant scalar is part of the code.
  pass.fetchesOperand = !operand.constant || pass.operand > 1;
  return pass;
}

} // namespace lowering
} // namespace vcost::model

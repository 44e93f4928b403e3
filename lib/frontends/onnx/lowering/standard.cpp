#include "frontends/onnx/lowering/standard.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

Lowerings standardLowerings() {
  using namespace lowering;
  Lowerings table;
  for (const auto add :
       {addAttention, addEinsum, addElementwise, addExperts, addFunctions, addMovements,
        addNormalisations, addProducts, addRecurrent, addReductions, addSampling, addQuantised}) {
    add(table);
  }
  // A file may declare the shape of a result without giving what its work depends on.
  for (auto& [name, lowering] : table) {
    lowering = [lower = std::move(lowering)](const Site& site) {
      try {
        return lower(site);
      } catch (const shapes::Undetermined&) {
        return Work();
      }
    };
  }
  return table;
}

namespace lowering {

void addEach(Lowerings& table, std::string_view operators, const Lowering& lowering) {
  for (const std::string_view op : split(operators, ' ')) {
    table[std::string(op)] = lowering;
  }
}

Work operator+(Work first, const Work& then) {
  first.insert(first.end(), then.begin(), then.end());
  return first;
}

shapes::Inputs inputsAt(const Site& site) { return {*site.node, site.network->tensors}; }

Shape imageShape(const Site& site, const Tensor& image) {
  const Shape& stored = extentsOf(image, 3);
  const shapes::Dims shape = shapes::channelsFirst(inputsAt(site), {stored.begin(), stored.end()});
  return {shape.begin(), shape.end()};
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

Work adding(const Site& site, std::size_t input) {
  return site.hasInput(input) ? Work{passWith(site, work::Op::Add, site.input(input))} : Work();
}

work::Product matmulProduct(Type type, Count groups, Count m, Count k, Count n) {
  return {.operation = planner::Matmul{m.value(), k.value(), n.value(), groups.value()},
          .type = type,
          .macs = groups * m * k * n};
}

work::Reduce reduceTo(const Site& site, work::Reduce::Kind kind, Count results) {
  const Tensor& input = site.input();
  return {kind, site.typeOf(input), results, input.elements() / results};
}

} // namespace lowering
} // namespace vcost::model

#include "frontends/hlo/translation.hpp"

#include "work/evaluator.hpp"

#include <algorithm>

namespace vcost::model::hlo {
namespace {

template <typename Make> Value eachArrayOf(const HloShape& shape, const Make& make) {
  Value value{.id = shape.isTuple ? 0 : make(shape)};
  for (const HloShape& member : shape.members) {
    value.members.push_back(eachArrayOf(member, make));
  }
  return value;
}

std::size_t positionOf(const Instruction& instruction, std::size_t operand) {
  requireOfNode(operand < instruction.operands.size(), "it has too few operands");
  return instruction.operands[operand];
}

} // namespace

const Value& Translation::value(std::size_t operand) const {
  return (*values)[positionOf(*instruction, operand)];
}

const HloShape& Translation::shapeOf(std::size_t operand) const {
  return computation->instructions[positionOf(*instruction, operand)].shape;
}

TensorId Translation::whole(std::size_t operand) const {
  const HloShape& shape = shapeOf(operand);
  requireOfNode(!shape.isTuple, "an operand is a tuple, but must be an array");
  const TensorId id = value(operand).id;
  return g->shapeOf(id) == shape.extents
             ? id
             : g->apply("broadcast", {id}, {{"shape", listOf(shape.extents)}, {"view", 1}});
}

TensorId Translation::seenAs(TensorId id, const Shape& extents) const {
  return seenAs(id, {(*g)[id].element, extents});
}

TensorId Translation::seenAs(TensorId id, const HloShape& wanted) const {
  const Tensor& tensor = (*g)[id];
  if (tensor.element == wanted.element && tensor.elements() == wanted.elements()) {
    return tensor.shape == wanted.extents ? id : g->reshape(id, wanted.extents);
  }
  return g->apply("bitcast", {id},
                  {{"shape", listOf(wanted.extents)}, {"to", attributeOf(wanted.element)}});
}

TensorId Translation::written(const HloShape& wanted, TensorIds sources) const {
  // What follows from constants alone would take neither time nor memory.
  std::erase_if(sources, [&](std::optional<TensorId> id) { return (*g)[id.value_or(0)].constant; });
  return g->apply("derived", std::move(sources),
                  {{"shape", listOf(wanted.extents)}, {"to", attributeOf(wanted.element)}});
}

Value Translation::moved(std::string_view kind, TensorIds inputs, Attributes attributes) const {
  if (isInFusion) {
    attributes.emplace("view", 1);
  }
  return {.id = g->apply(kind, std::move(inputs), std::move(attributes)), .isView = isInFusion};
}

Value Translation::giving(TensorId first) const {
  return eachArrayOf(*result, [&](const HloShape& shape) { return seenAs(first, shape); });
}

Value Translation::givingAll(TensorId first) const {
  bool isFirst = true;
  return eachArrayOf(*result, [&](const HloShape& shape) {
    return std::exchange(isFirst, false) && (*g)[first].elements() == shape.elements()
               ? seenAs(first, shape)
               : written(shape, {first});
  });
}

Value constantOf(Graph& g, const HloShape& shape, std::optional<double> number) {
  Value value{.number = number, .isView = true};
  for (const HloShape& member : shape.members) {
    value.members.push_back(constantOf(g, member));
  }
  if (!shape.isTuple) {
    value.id = g.constant(number.value_or(kUnknown), shape.element, shape.extents);
  }
  return value;
}

TensorId filled(Graph& g, TensorId id, const HloShape& shape) {
  id = g[id].element == shape.element ? id : g.cast(id, shape.element);
  return g.shapeOf(id) == shape.extents ? id : g.broadcast(id, shape.extents);
}

std::vector<Value> operandsOf(const Translation& t) {
  std::vector<Value> operands;
  for (std::size_t index = 0; index != t.operands(); ++index) {
    operands.push_back(t.value(index));
  }
  return operands;
}

void fitWindow(Shape& field, const Shape& kernel, const Shape& places, Window& window) {
  for (std::size_t dim = 0; dim != field.size(); ++dim) {
    const Count reach = minusOrZero(places[dim], 1) * window.stride[dim] +
                        minusOrZero(kernel[dim], 1) * window.dilation[dim] + 1;
    field[dim] = min(field[dim], reach + window.stride[dim] - 1).value();
    const Count padding = minusOrZero(reach, field[dim]);
    window.paddingLower.push_back((padding / 2).value());
    window.paddingUpper.push_back(ceilDiv(padding, 2).value());
  }
}

Shape windowList(const Translation& t, std::string_view key, std::size_t rank) {
  Shape list = numbersIn(valueIn(t.attribute("window"), key));
  requireOfNode((list.empty() || list.size() == rank) && std::ranges::count(list, 0) == 0,
                "its window needs a number above zero for each dimension");
  list.resize(rank, 1);
  return list;
}

} // namespace vcost::model::hlo

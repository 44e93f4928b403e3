// An operator of one's own: x times W, of which one half then gates the other.

#include "acme.hpp"

#include <vcost/error.hpp>
#include <vcost/operator.hpp>
#include <vcost/registry.hpp>

#include <vector>

namespace acme {
namespace {

using vcost::Count;
using namespace vcost::model;

std::vector<Tensor> gatedShapes(const Site& site) {
  Shape shape = site.input(0).shape.value_or(Shape());
  const Shape weights = site.input(1).shape.value_or(Shape());
  if (shape.empty() || weights.size() != 2 || weights[0] != shape.back()) {
    throw vcost::Error(vcost::ErrorCode::BadInput, "W must have a row for each column of x");
  }
  shape.back() = weights[1] / 2;
  Tensor result = site.input(0);
  result.shape = shape;
  return {result};
}

Work gatedWork(const Site& site) {
  const Shape weights = site.input(1).shape.value_or(Shape());
  const Count rows = site.input(0).elements() / weights[0];
  const Count results = site.output().elements();
  const vcost::Element type = site.output().element;
  return {
      work::Product{.operation = vcost::planner::Matmul{rows.value(), weights[0], weights[1]},
                    .type = type,
                    .macs = rows * weights[0] * weights[1]},
      work::Map{.op = work::Op::Swish, .type = type, .elements = results},
      work::Map{.op = work::Op::Multiply, .type = type, .elements = results, .operand = results}};
}

} // namespace

void addGatedLinear(vcost::Registry& registry) {
  registry.addOperator(
      {.name = "com.acme.GatedLinear", .shapes = gatedShapes, .lowering = gatedWork});
}

} // namespace acme

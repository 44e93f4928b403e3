// Operators that make a tensor from a shape or a few numbers, or whose size the data decides.

#include "frontends/onnx/operators/table.hpp"

namespace vcost::model::operators {
namespace {

using work::Op;

TensorIds filled(const Expansion& e) {
  return {e.b.constant(e.node().real("value", 0), e.site.output().element, e.resultShape())};
}

TensorIds range(const Expansion& e) {
  const TensorId steps = e.b.iota(e.resultShape(), 0, e.site.output().element);
  return {e.with("add", e.with("multiply", steps, 2), 0)};
}

TensorIds written(const Expansion& e) { return {e.written()}; }

Work lowerOneHot(const Site& site) {
  return {work::Move{site.output().bytes()},
          work::Gather{site.output().element, site.input().elements()}};
}

/// A step of a shift-and-xor generator for each element, and the way from its bits to the result.
Lowering randomLowering(std::vector<Op> shaping) {
  return [shaping = std::move(shaping)](const Site& site) {
    const Count elements = site.output().elements();
    Work steps{work::Map{Op::Shift, Element::S32, elements},
               work::Map{Op::Bitwise, Element::S32, elements, elements},
               work::Cast{Element::S32, Element::F32, elements}};
    for (const Op op : shaping) {
      steps.emplace_back(work::Map{op, Element::F32, elements});
    }
    return steps;
  };
}

} // namespace

void addGenerators(Table& table) {
  const Lowering uniform = randomLowering({Op::Multiply, Op::Add});
  const Lowering normal = randomLowering({Op::Log, Op::Sqrt, Op::Cos, Op::Multiply, Op::Add});
  table.add("RandomUniform", 0, shapes::generated, uniform);
  table.add("RandomUniformLike", 1, shapes::generatedLike, uniform);
  table.add("RandomNormal", 0, shapes::generated, normal);
  table.add("RandomNormalLike", 1, shapes::generatedLike, normal);
  table.add("Bernoulli", 1, shapes::generatedLike, randomLowering({Op::Compare}));
  table.add("ConstantOfShape", 1, shapes::constantOfShape, filled);
  table.add("EyeLike", 1, shapes::generatedLike, written);
  table.add("OneHot", 3, shapes::oneHot, lowerOneHot);
  table.add("Range", 3, shapes::range, range);
  // These are constants, or else unmodelled.
  table.add("BlackmanWindow HammingWindow HannWindow", 1, shapes::windowFunction);
  table.add("Compress", 2, shapes::sizedByData);
  table.add("MelWeightMatrix", 5, shapes::melWeights);
  table.add("NonMaxSuppression", 2, shapes::typed<shapes::Int64, shapes::sizedByData>);
  table.add("NonZero", 1, shapes::nonZero);
  table.add("OptionalHasElement", 0, shapes::isPresent);
  table.add("Shape", 1, shapes::shapeOf);
  table.add("Size", 1, shapes::sizeOf);
  table.add("Unique", 1, shapes::uniqueValues);
}

} // namespace vcost::model::operators

// Operators on narrow integers, each of which has a scale and a zero point.

#include "frontends/onnx/lowering/standard.hpp"
#include "work/operations.hpp"

namespace vcost::model::lowering {
namespace {

using work::Op;

/// Products of bytes are summed in this.
constexpr Type kAccumulator = Type::Int;

Work rounding(Type real, Count elements, Count scales) {
  Work steps{work::Map{Op::Multiply, real, elements, scales}};
  for (const Op op : {Op::Round, Op::Add, Op::Maximum, Op::Minimum}) {
    steps.emplace_back(work::Map{op, real, elements});
  }
  return steps;
}

Work lowerQuantize(const Site& site) {
  return quantising(site.typeOf(site.input()), site.typeOf(site.output()), site.output().elements(),
                    site.input(1).elements());
}

Work lowerDequantize(const Site& site) {
  return dequantising(site.typeOf(site.input()), site.typeOf(site.output()),
                      site.output().elements(), site.input(1).elements());
}

Work lowerDynamicQuantize(const Site& site) {
  return quantisingDynamically(site.typeOf(site.input()), site.input().elements());
}

/// It rounds as if to a narrow type, and scales back.
Work lowerFakeQuantiser(const Site& site) {
  const Count scales = site.input(1).elements();
  return rounding(site.typeOf(site.input()), site.output().elements(), scales) +
         Work{passOver(site, Op::Subtract), passOver(site, Op::Multiply, scales)};
}

Work lowerQuantisedGather(const Site& site) {
  const Count elements = site.output().elements();
  const Count slices = max(site.input(1).elements(), 1);
  return Work{work::Gather{Type::SignedChar, slices, elements / slices}} +
         dequantising(Type::SignedChar, site.typeOf(site.output()), elements,
                      ceilDiv(elements, inputsAt(site).positive("block_size", 128)));
}

/// The zero points of a product come to one correction of each sum, which takes in an integer bias.
Lowering summing(Work (*product)(const Site&)) {
  return [product](const Site& site) {
    const bool isCorrected = site.hasInput(2) || site.hasInput(3);
    const work::Map correction{Op::Add, kAccumulator, site.output().elements()};
    return isCorrected ? product(site) + Work{correction} : product(site);
  };
}

/// From the sums of a product to its result, with the scales that are this input.
Work rescaling(const Site& site, std::size_t scales) {
  const Type real = site.typeOf(site.input(scales));
  const Type result = site.typeOf(site.output());
  const Count elements = site.output().elements();
  const Count factors = site.input(scales).elements();
  return isFloating(result) ? dequantising(kAccumulator, result, elements, factors)
                            : Work{work::Map{Op::Add, kAccumulator, elements},
                                   work::Cast{kAccumulator, real, elements}} +
                                  quantising(real, result, elements, factors);
}

Lowering summingAndRescaling(Work (*product)(const Site&)) {
  return [product](const Site& site) { return product(site) + rescaling(site, 4); };
}

Work lowerMatMulToFloat(const Site& site) {
  return matmulAt(site) + rescaling(site, 3) + adding(site, 6);
}

Work lowerDynamicMatMul(const Site& site) {
  Work product = matmulAt(site);
  if (auto* matmul = firstOf<work::Product>(product)) {
    matmul->type = Type::SignedChar;
  }
  return lowerDynamicQuantize(site) + product + rescaling(site, 2) + adding(site, 4);
}

/// `plain` on the real values of the inputs `operands`, of which the last has its scale after it.
Lowering onRealValues(Lowering plain, std::vector<std::size_t> operands) {
  return [plain = std::move(plain), operands = std::move(operands)](const Site& site) {
    const Type real = site.typeOf(site.input(operands.back() + 1));
    Node node = *site.node;
    node.inputs.clear();
    Work steps;
    for (const std::size_t index : operands) {
      const Tensor& operand = site.input(index);
      node.inputs.push_back(site.node->inputs[index]);
      if (operand.kind != Tensor::Kind::Bool && !operand.constant) {
        steps = steps + dequantising(site.typeOf(operand), real, operand.elements());
      }
    }
    for (work::Step& step :
         plain({.network = site.network, .node = &node, .floatType = site.floatType})) {
      std::visit(
          [&](auto& kind) {
            if constexpr (requires { kind.type; }) {
              kind.type = real;
            }
          },
          step);
      steps.push_back(step);
    }
    return steps + quantising(real, site.typeOf(site.output()), site.output().elements());
  };
}

/// Each part is brought to the scale of the result.
Work lowerQuantisedConcat(const Site& site) {
  const Type real = site.typeOf(site.input());
  const Type narrow = site.typeOf(site.output());
  const Count elements = site.output().elements();
  return Work{work::Move{site.bytesOf(site.output())}} + dequantising(narrow, real, elements) +
         quantising(real, narrow, elements);
}

} // namespace

Work quantising(Type real, Type narrow, Count elements, Count scales) {
  return rounding(real, elements, scales) + Work{work::Cast{real, narrow, elements}};
}

Work quantisingDynamically(Type real, Count elements) {
  const work::Reduce extreme{work::Reduce::Kind::Extreme, real, 1, elements};
  return Work{extreme, extreme} + quantising(real, Type::SignedChar, elements);
}

Work dequantising(Type narrow, Type real, Count elements, Count scales) {
  return {work::Cast{narrow, real, elements}, work::Map{Op::Subtract, real, elements},
          work::Map{Op::Multiply, real, elements, scales, scales > 1}};
}

void addQuantised(Lowerings& table) {
  addEach(
      table,
      "QuantizeLinear com.microsoft.QuantizeLinear trt.QuantizeLinear trt.TRT_FP8QuantizeLinear",
      lowerQuantize);
  addEach(table,
          "DequantizeLinear com.microsoft.DequantizeLinear trt.DequantizeLinear "
          "trt.TRT_FP8DequantizeLinear",
          lowerDequantize);
  addEach(table, shapes::kFakeQuantisers, lowerFakeQuantiser);
  addEach(table, "MatMulInteger com.microsoft.MatMulInteger16", summing(matmulAt));
  addEach(table, "QLinearMatMul com.microsoft.QGemm", summingAndRescaling(matmulAt));
  addEach(table, "QLinearConv com.microsoft.QLinearConv", summingAndRescaling(convolutionAt));
  for (const std::string op :
       {"AveragePool", "GlobalAveragePool", "LeakyRelu", "ReduceMean", "Sigmoid", "Softmax"}) {
    table["com.microsoft.QLinear" + op] = onRealValues(table.at(op), {0});
  }
  table.insert({
      {"ConvInteger", summing(convolutionAt)},
      {"DynamicQuantizeLinear", lowerDynamicQuantize},
      {"com.microsoft.DynamicQuantizeMatMul", lowerDynamicMatMul},
      {"com.microsoft.GatherBlockQuantized", lowerQuantisedGather},
      {"com.microsoft.MatMulIntegerToFloat", lowerMatMulToFloat},
      {"com.microsoft.QLinearAdd", onRealValues(table.at("Add"), {0, 3})},
      {"com.microsoft.QLinearConcat", lowerQuantisedConcat},
      {"com.microsoft.QLinearMul", onRealValues(table.at("Mul"), {0, 3})},
      {"com.microsoft.QLinearWhere", onRealValues(table.at("Where"), {0, 1, 4})},
  });
}

} // namespace vcost::model::lowering

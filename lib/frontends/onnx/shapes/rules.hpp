#pragma once

// How to infer the outputs of ONNX's operators. Outputs start with the type of the first input.

#include "frontends/onnx/shapes/operands.hpp"

namespace vcost::model::shapes {

using Rule = void(const Operands&);

/// The result is shaped as the first input is.
Rule keepShape;
/// The result is as large as the data makes it.
[[noreturn]] void sizedByData(const Operands& op);

/// `Shapes`, with a result of a fixed type, or of the type of another input.
template <OnnxType Type, Rule* Shapes> void typed(const Operands& op) {
  op.setType(Type);
  Shapes(op);
}
template <std::size_t Input, Rule* Shapes> void typedLike(const Operands& op) {
  op.copyType(Input);
  Shapes(op);
}

// attention.cpp
Rule attend, projectAndAttend, projectQuantisedAndAttend, attendLinearly, relativePositions;

// elementwise_rules.cpp
Rule mapping, gate, combination, clip, where, cast, bitCast, dropout, quantise, dequantise,
    quantiseDynamically, quantisedCombination, quantisedWhere;

// generator_rules.cpp
Rule shapeOf, sizeOf, constantOfShape, range, oneHot, generatedLike, generated, multinomial,
    windowFunction, melWeights, isPresent;

// indexing_rules.cpp
Rule slice, gather, gatherElements, gatherNd, scatterElements, scatterNd, gatherQuantised, pad,
    cropOrPad, nonZero, uniqueValues;

// layer_rules.cpp
Rule alongAxis, cumulate, keepShapeOfRankTwo, skipAndNormaliseGroups, normaliseChannels,
    normaliseLayer, skipAndNormalise, embedAndNormalise, recurrent;

// layout_rules.cpp
Rule identity, wrapOptional, reshape, flatten, squeeze, unsqueeze, transpose, concat,
    quantisedConcat, splitAxis, expand, tile, toBlocks, fromBlocks, depthToSpace, spaceToDepth;

// product_rules.cpp
Rule matMul, gemm, gemmFloat8, gemmQuantised, einsum;

// reduction_rules.cpp
Rule reduce, reduceAndFold, argExtreme, topK, globalPool, loss, determinant;

// sampling_rules.cpp
Rule resize, gridSample, affineGrid, poolRegions, columnsToImage, fourier, shortTimeFourier;

// window_rules.cpp
Rule convolve, conv, convTranspose, convCausal, pool, unpool;

} // namespace vcost::model::shapes

#pragma once

// How to infer the outputs of ONNX's operators. Outputs start with the type of the first input.

#include "frontends/onnx/shapes/operands.hpp"

namespace vcost::model::shapes {

using Rule = void(const Operands&);

/// The result is shaped as the first input is.
Rule keepShape;
/// The result is as large as the data makes it.
[[noreturn]] void sizedByData(const Operands& op);

// attention.cpp
Rule attend, projectAndAttend, projectQuantisedAndAttend, attendLinearly, relativePositions;

// elementwise_rules.cpp
Rule mapping, gate, predicate, combination, comparison, clip, where, cast, castLike, bitCast,
    dropout, quantize, quantizeToFloat8, dequantize, quantizeDynamically, quantisedCombination,
    quantisedWhere;

// generator_rules.cpp
Rule shapeOf, sizeOf, constantOfShape, range, oneHot, generatedLike, generated, multinomial,
    taperingWindow, melWeights, isPresent;

// indexing_rules.cpp
Rule slice, gather, gatherElements, gatherNd, scatterElements, scatterNd, gatherQuantised, pad,
    cropOrPad, nonZero, suppressBoxes, uniqueValues;

// layer_rules.cpp
Rule alongAxis, cumulate, acrossChannels, skipAndNormalizeGroups, normalizeChannels, normalizeLayer,
    skipAndNormalize, embedAndNormalize, recurrent;

// layout_rules.cpp
Rule identity, wrapOptional, reshape, flatten, squeeze, unsqueeze, transpose, concat,
    quantisedConcat, splitAxis, expand, tile, toBlocks, fromBlocks, depthToSpace, spaceToDepth;

// product_rules.cpp
Rule matMul, matMulInteger, matMulToFloat, matMulQuantized, gemm, gemmFloat8, gemmQuantized, einsum;

// reduction_rules.cpp
Rule reduce, reduceAndFold, argExtreme, topK, globalPool, loss, determinant;

// sampling_rules.cpp
Rule resize, gridSample, affineGrid, poolRegions, columnsToImage, fourier, shortTimeFourier;

// window_rules.cpp
Rule conv, convInteger, convQuantized, convTranspose, convDeformed, convCausal, pool, unpool;

} // namespace vcost::model::shapes

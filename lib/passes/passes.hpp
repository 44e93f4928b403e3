#pragma once

// Each pass rewrites a work graph into one that computes the same. They are declared in the order
// in which they run.

#include "work/graph.hpp"
#include "work/runtime.hpp"

#include <functional>

namespace vcost::model::passes {

/// Finds the keys and values that attention extends from run to run, and lets them grow in place.
void keepCachesInPlace(WorkGraph& graph);

/// Works a scale and a shift of each channel into the weights of the convolution before them, which
/// is left with a bias.
void foldChannelAffines(WorkGraph& graph);

/// Has every floating-point product multiply in `element`, and stores its weights in that.
void narrowProducts(WorkGraph& graph, Element element);

/// Has a product of dequantised operands multiply them as they were, if the machine `multiplies`
/// their type. One with narrow weights alone reads them narrow.
void quantiseProducts(WorkGraph& graph, const std::function<bool(Element)>& multiplies);

/// Makes one step of each normalisation, softmax, GELU or swish that is spelled out in several.
void recogniseFunctions(WorkGraph& graph);

/// Makes one step of each product, softmax and product, and lets attention read its operands
/// however they are ordered, scaled or repeated.
void recogniseAttention(WorkGraph& graph);

/// Leaves the work of one of `devices` devices that split heads, feed-forward layers and experts
/// among them, with the collectives that this takes. Throws BadInput if they do not divide the
/// heads.
void shard(WorkGraph& graph, Count devices);

/// Merges the steps that run as one kernel.
void fuse(WorkGraph& graph, const Fusions& fusions);

} // namespace vcost::model::passes

#pragma once

// Each pass rewrites a graph into one that computes the same, and commits its edits. They are
// declared in the order in which they run.

#include "vcost/runtime.hpp"
#include "vcost/work/rewriter.hpp"

#include <functional>

namespace vcost::model::passes {

/// Gives every floating-point tensor that is not quantised this type.
void retype(Rewriter& graph, Element element);

/// Takes out what does nothing, and turns the usual powers into cheaper functions.
void simplify(Rewriter& graph);

/// Finds KV caches, and lets them grow in place.
void keepCachesInPlace(Rewriter& graph);

/// Folds a batch normalisation into the weights and the bias of the convolution before it.
void foldBatchNorms(Rewriter& graph);

/// Has every floating-point product multiply in `element`, and stores its weights in that.
void narrowProducts(Rewriter& graph, Element element);

/// Lets a product of dequantised operands multiply in their quantised type, and drops the
/// dequantisation if the machine `reads` that type. Quantised weights are always read narrow.
void quantiseProducts(Rewriter& graph, const std::function<bool(Element)>& reads);

/// Makes one operation of each softmax, and each layer or RMS normalisation, that is spelled out.
void recogniseNormalisations(Rewriter& graph);
/// The same for a GELU or a swish.
void recogniseActivations(Rewriter& graph);

/// Makes one operation of each product, softmax and product, tells causal and windowed masks, and
/// lets attention read its operands however they are ordered, scaled or repeated.
void recogniseAttention(Rewriter& graph);

/// Leaves the work of one device along an axis of the mesh, with the collectives that this takes.
/// It follows the graph's "shard" operations for that axis, and gives false if there are none.
bool shard(Rewriter& graph, const std::string& axis);

struct TensorParallelism {
  bool gathersOutputs = true;
  /// Whether the tokens are split too, wherever nothing else is.
  bool splitsSequence = false;
};
/// The same, but it chooses to split heads and weights. Throws BadInput if the devices do not
/// divide the heads.
void shardTensorParallel(Rewriter& graph, const std::string& axis, TensorParallelism how = {});
/// Rewrites all-reduce(a) + all-reduce(b) as all-reduce(a + b).
void mergeAllReduces(Rewriter& graph);

/// Puts each layer of experts, from its routes to the sum of its rows, into one kernel.
void fuseExperts(Rewriter& graph);
/// Merges matmuls that share their left operand into one, with the weights concatenated.
void mergeSiblings(Rewriter& graph);
/// Puts the operations that run as one kernel into one, and leaves a graph's own kernels alone.
void fuse(Rewriter& graph, const Fusions& fusions);

} // namespace vcost::model::passes

#pragma once

// The software that runs a network on a machine of kernels (docs/runtimes.md). Link `vcost::work`.

#include <cstdint>
#include <string>

namespace vcost::model {

/// Which operations share a kernel.
struct Fusions {
  bool bias = false;           ///< A bias joins its matmul.
  bool epilogues = false;      ///< Any element-wise work joins the product before it.
  bool chains = false;         ///< Element-wise work and copies join each other, and a reduction.
  bool siblings = false;       ///< Matmuls that read the same matrix are one.
  bool concatenations = false; ///< The parts of a concatenation are written in place.
  bool quantisation = false;   ///< A kernel quantises its result for the products after it.
  bool attention = true;       ///< Attention that is spelled out is one kernel.
  bool accumulation = false;   ///< A product adds a weight's gradient to those of earlier samples.
  bool dequantisation = false; ///< A matmul widens its operands of 8 bits or fewer.
};

struct Runtime {
  /// The speed of its kernels, over that of the machine's vertices.
  struct Efficiency {
    double matmul = 1;
    double convolution = 1;
    double groupedConvolution = 1; ///< With several channels to a group.
    double attention = 1;
    double collective = 1;
    double other = 1; ///< Kernels without a product.
    double depthwiseConvolution = 1;
    double normalisation = 1; ///< And softmax.
    /// Of a transposed convolution and a filter's gradient, beyond that of their class.
    double convolutionGradient = 1;
    double experts = 1; ///< A whole layer of them, where one vertex runs that.
    double network = 1; ///< Of a collective that leaves the fast link, beyond that of all.
  };

  /// Overheads on the host, in microseconds.
  struct HostTime {
    double kernel = 0;      ///< To launch one. The device waits only if it is quicker.
    double step = 0;        ///< For each step of a language model,
    double sequence = 0;    ///< for each sequence in that step,
    double devices = 0;     ///< and if it runs on several devices.
    double promptLayer = 0; ///< The least for a layer in a prefill step.
    double request = 0;     ///< For a server to take a request in, and answer it.
    /// To queue a kernel and a collective in training. The host runs ahead of the device, so these
    /// show only in a layer whose kernels together are quicker.
    double queuedKernel = 0;
    double queuedCollective = 0;
  };

  /// How a server schedules its requests.
  struct Serving {
    double memoryShare = 0.9; ///< What it takes of a device's memory.
    /// A new request waits for so many steps, and for this share of the other clients' prompts.
    double waitedSteps = 0;
    double waitedPrompts = 0;
  };

  std::string name;
  Fusions fusions{};
  /// Whether a collective runs beside the kernels that do not need its result.
  bool overlapsCollectives = false;
  /// Whether products of f32 use TF32, where the machine has it.
  bool tf32Matmuls = false;
  bool tf32Convolutions = false;
  Efficiency efficiency{};
  HostTime host{};
  /// Whether images are kept channels first, and transposed around a convolution on matrix units.
  bool keepsChannelsFirst = false;
  /// Chunked prefill: the most prompt tokens in one step; zero for no limit.
  std::uint64_t promptChunk = 0;
  /// Whether weights come into free on-chip memory while earlier kernels compute.
  bool overlapsTransfers = true;
  /// Whether a small all-reduce takes the server's own kernel, and not the library's.
  bool hasOwnAllReduce = false;
  Serving serving{};
  /// The most flops that its attention kernel can use in a cycle of one SM, however fast the matrix
  /// units are; zero for no limit.
  std::uint64_t attentionRate = 0;

  // The rest is for training.

  /// Whether the replicas' collectives, and a pipeline's sends, run beside kernels.
  bool overlapsReplicas = true;
  bool overlapsSends = false;
  /// The share of a tensor-parallel collective that runs beside the very kernels that need it.
  double pipelinedShare = 0;
  /// The share of the replicas' collectives by which the kernels beside them are slowed.
  double contention = 0;
  /// Whether a split sequence is gathered again for the backward pass, and not saved whole.
  bool regathers = true;
  /// Whether gradients are summed and exchanged in f32, and not in the weights' type.
  bool hasFloatGradients = false;
  /// Whether stages get equal times, and not equal numbers of layers.
  bool balancesStages = false;
};

/// A built-in runtime, or a file. An error names the file and the key.
[[nodiscard]] Runtime loadRuntime(const std::string& nameOrPath);

} // namespace vcost::model

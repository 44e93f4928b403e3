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
  bool quantisation =
      false;             ///< A kernel writes its result narrow for the narrow products after it.
  bool attention = true; ///< Attention that is spelled out is one kernel.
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
  };

  /// Microseconds of the host's.
  struct HostTime {
    double kernel = 0;   ///< To launch one. The device waits only if it is quicker.
    double step = 0;     ///< For each step of a language model,
    double sequence = 0; ///< for each sequence in that step,
    double devices = 0;  ///< and if it runs on several devices.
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
  /// The most tokens of prompts that one step of a language model reads; zero for no limit.
  std::uint64_t promptChunk = 0;
  /// Whether weights come into free on-chip memory while earlier kernels compute.
  bool overlapsTransfers = true;
};

/// A built-in runtime, or a file. An error names the file and the key.
[[nodiscard]] Runtime loadRuntime(const std::string& nameOrPath);

} // namespace vcost::model

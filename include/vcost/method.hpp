#pragma once

// How a module offers a vertex to the planner, which splits a matmul or a convolution into one
// block for each tile (docs/extending.md). It needs only `vcost::core`.

#include "vcost/registry.hpp"

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace vcost::planner {

/// A family of vertices that can compute a block. Give it to `Registry::addMethod`.
struct Method {
  /// One dimension of a convolution's field.
  struct Dim {
    Count in = 1; ///< Stored elements: without padding or inserted zeros.
    Count out = 1;
    Count kernel = 1;
    Count stride = 1;
    Count kernelDilation = 1;
    Count inputDilation = 1;
  };

  /// A whole pass, in one of the forms that the planner tries. Without `dims` it is `groups`
  /// products of [rows, inChannels] by [inChannels, outChannels]. Every pass has such a form.
  struct Shape {
    Count groups;
    Count rows;
    Count inChannels;
    Count outChannels;
    std::vector<Dim> dims{};
  };

  /// The multiples to which a block is padded.
  struct Grains {
    Count groups = 1;
    Count inChannels = 1;
    Count outChannels = 1;
  };

  /// What one tile computes at a time. Channels are those of one group.
  struct Block {
    Count groups;
    Count inChannels;
    Count outChannels;
    /// The outputs of one channel that each weight contributes to. Of a matmul, the rows.
    Count positions;
    Count outputWidth;      ///< How many of those lie in one contiguous run.
    Count outputStride = 1; ///< Outputs held for each position; above 1 if the input is dilated.
    Count kernelHeight = 1; ///< Over all dimensions but the last.
    Count kernelWidth = 1;
    std::size_t dims = 0; ///< How many the shape has.
    Grains grains{};
    Type type = Type::Half; ///< Of the operands.
    const IpuTarget* ipu = nullptr;
  };

  /// One vertex of the family, and one way to feed it.
  struct Variant {
    Arguments arguments{};
    Grains grains{};
    /// Its peak: the most multiply-accumulates that a tile can finish with it in one cycle. The
    /// search relies on it to skip blocks that cannot win.
    Count macsPerCycle;
    /// The conv units that it needs. It is not tried on a target with fewer.
    Count convUnits = 0;
    /// Whether it is passed over, and not an error, if the registry has no such vertex.
    bool optional = false;
  };

  /// A field of the vertex and its value for a block: `{"rows", &Block::positions}`.
  struct BlockField {
    std::string name;
    std::function<Value(const Block&)> value;
  };

  /// It must be in the registry already.
  std::string family;
  /// The variants for a target, the type of the operands and that of the partial sums.
  std::function<std::vector<Variant>(const Target&, Type input, Type partials)> variants;
  std::vector<BlockField> fields{};
  /// The fields that are the same for every block.
  Fields fixedFields{};
  /// The shapes that it can compute; by default, those without `dims`.
  std::function<bool(const Shape&)> suits{};
  /// How many vertices with those fields make up a block; by default one.
  std::function<Count(const Block&)> copies{};
  /// Whether it writes the result's type, so that no cast of partial sums follows.
  bool writesResultType = false;
  /// Tells apart several methods of one family; by default, `family`.
  std::string name{};
};

} // namespace vcost::planner

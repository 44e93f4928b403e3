// Operators that keep every element, and arrange them anew.

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>

namespace vcost::model::shapes {
namespace {

/// Joins every `stride`th input from `first` on.
void joinInputs(const Operands& op, std::size_t first, std::size_t stride) {
  requireOfNode(op.has("axis"), "the attribute 'axis' is missing");
  const bool stacks = op.flag("new_axis");
  const std::size_t rank = op.shape(first).size();
  const std::size_t axis = dimensionOf(op.node().integer("axis", 0), stacks ? rank + 1 : rank);
  const auto partAt = [&](std::size_t input) {
    const Dims part = op.shape(input, rank);
    return stacks ? withAxis(part, axis, 1) : part;
  };
  Dims shape = partAt(first);
  std::vector<Dims> parts;
  Dims starts;
  std::int64_t total = 0;
  for (std::size_t input = first; input < op.node().inputs.size(); input += stride) {
    const Dims& part = parts.emplace_back(partAt(input));
    shape[axis] = part[axis];
    requireAgreement(part == shape, "the shapes to join", parts.front(), part);
    starts.push_back(total);
    total = plus(total, part[axis]);
  }
  shape[axis] = total;
  rearrange(op, shape, [&](Dims at) {
    const auto part = static_cast<std::size_t>(
        std::upper_bound(starts.begin(), starts.end(), at[axis]) - starts.begin() - 1);
    at[axis] -= starts[part];
    return Source{first + (part * stride), offsetOf(at, parts[part])};
  });
}

void repeatTo(const Operands& op, const Dims& shape) {
  const Dims from = op.shape(0);
  rearrange(op, shape, [&](const Dims& at) { return Source{0, offsetOf(at, from)}; });
}

} // namespace

void identity(const Operands& op) { reinterpret(op, op.shape(0)); }

void wrapOptional(const Operands& op) {
  if (op.has(0)) {
    identity(op);
  }
}

void reshape(const Operands& op) {
  Dims shape = op.integers(1);
  const Dims from = op.shape(0);
  requireOfNode(std::count(shape.begin(), shape.end(), -1) <= 1,
                "a new shape may hold only one -1");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && !op.flag("allowzero")) {
      requireOfNode(axis < from.size(), "a 0 in the new shape copies an axis that the input lacks");
      shape[axis] = from[axis];
    }
  }
  if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
    const std::int64_t rest = minus(0, product(shape));
    if (rest > 0 && product(from) % rest == 0) {
      *open = product(from) / rest;
    } else {
      requireAgreement(false, "the old and new shapes", from, shape);
    }
  }
  requireAgreement(product(from) == product(shape), "the old and new shapes", from, shape);
  reinterpret(op, shape);
}

void flatten(const Operands& op) {
  const Dims from = op.shape(0);
  const std::int64_t axis = op.node().integer("axis", 1);
  const std::size_t cut = axis == std::ssize(from) ? from.size() : dimensionOf(axis, from.size());
  reinterpret(op, {product(between(from, 0, cut)), product(between(from, cut, from.size()))});
}

void squeeze(const Operands& op) {
  const Dims axes = op.list("axes", 1);
  Dims shape = op.shape(0);
  for (const std::size_t axis : axesIn(axes, shape.size())) {
    requireOfNode(shape[axis] == 1, "an axis to squeeze must have an extent of 1");
    shape[axis] = -1;
  }
  std::erase(shape, axes.empty() ? 1 : -1);
  reinterpret(op, shape);
}

void unsqueeze(const Operands& op) {
  requireOfNode(op.has(1) || op.has("axes"), "the axes are missing");
  const Dims axes = op.list("axes", 1);
  const Dims from = op.shape(0);
  Dims shape(from.size() + axes.size());
  for (const std::size_t axis : axesIn(axes, shape.size())) {
    shape[axis] = 1;
  }
  auto kept = from.begin();
  for (std::int64_t& extent : shape) {
    extent = extent == 0 ? *kept++ : 1;
  }
  reinterpret(op, shape);
}

void transpose(const Operands& op) {
  const Dims from = op.shape(0);
  const Dims permutation = permutationOf(op);
  requireAgreement(permutation.size() == from.size(), "'perm' and the shape", permutation, from);
  const auto axes = axesIn(permutation, from.size());
  Dims shape;
  for (const std::size_t axis : axes) {
    shape.push_back(from[axis]);
  }
  rearrange(op, shape, [&](const Dims& at) {
    Dims source(at.size());
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      source[axes[axis]] = at[axis];
    }
    return Source{0, offsetOf(source, from)};
  });
}

void concat(const Operands& op) { joinInputs(op, 0, 1); }

/// The result's scale and zero point come first, and each part is followed by its own.
void quantisedConcat(const Operands& op) {
  op.copyType(2);
  joinInputs(op, 2, 3);
}

void splitAxis(const Operands& op) {
  const Dims from = op.shape(0);
  const std::size_t axis = dimensionOf(op.node().integer("axis", 0), from.size());
  const std::int64_t parts = std::ssize(op.node().outputs);
  Dims sizes = op.list("split", 1);
  if (sizes.empty()) {
    requireOfNode(op.node().integer("num_outputs", parts) == parts,
                  "'num_outputs' is not the number of outputs");
    requireOfNode(op.has("num_outputs") || from[axis] % parts == 0,
                  "the axis does not split evenly");
    const std::int64_t each = plus(from[axis], parts - 1) / parts;
    for (std::int64_t left = from[axis]; std::ssize(sizes) < parts; left -= sizes.back()) {
      sizes.push_back(std::min(each, left));
    }
  }
  requireOfNode(std::ssize(sizes) == parts, "there must be one size for each output");
  std::int64_t total = 0;
  for (const std::int64_t size : sizes) {
    requireOfNode(size >= 0, "the size of a part must not be negative");
    total = plus(total, size);
  }
  requireAgreement(total == from[axis], "the parts and the shape", sizes, from);
  std::int64_t start = 0;
  const auto sourceOf = [&](Dims at) {
    at[axis] += start;
    return Source{0, offsetOf(at, from)};
  };
  for (std::size_t output = 0; output < sizes.size(); ++output) {
    Dims shape = from;
    shape[axis] = sizes[output];
    rearrange(op, shape, sourceOf, output);
    if (op.node().integer("keepdims", 1) == 0 && sizes[output] == 1) {
      op.setShape(joined(between(from, 0, axis), between(from, axis + 1, from.size())), output);
    }
    start += sizes[output];
  }
}

void expand(const Operands& op) { repeatTo(op, broadcast(op.shape(0), op.integers(1))); }

void tile(const Operands& op) {
  Dims shape = op.shape(0);
  const Dims& repeats = op.integers(1);
  requireAgreement(repeats.size() == shape.size(), "the repeats and the shape", repeats, shape);
  std::transform(shape.begin(), shape.end(), repeats.begin(), shape.begin(), times);
  repeatTo(op, shape);
}

void depthToSpace(const Operands& op) {
  const std::int64_t block = op.positive("blocksize");
  const Dims x = op.shape(0, 4);
  requireAgreement(x.size() == 4 && x[1] % times(block, block) == 0, "the shape and the block", x,
                   {block, block});
  op.setShape({x[0], x[1] / block / block, times(x[2], block), times(x[3], block)});
}

void spaceToDepth(const Operands& op) {
  const std::int64_t block = op.positive("blocksize");
  const Dims x = op.shape(0, 4);
  requireAgreement(x.size() == 4 && x[2] % block == 0 && x[3] % block == 0,
                   "the shape and the block", x, {block, block});
  op.setShape({x[0], times(x[1], times(block, block)), x[2] / block, x[3] / block});
}

/// To and from NCHWc, the blocked layout of onnxruntime's CPU kernels.
void toBlocks(const Operands& op) { op.setShape(channelsFirst(op, op.shape(0, 3))); }

void fromBlocks(const Operands& op) {
  Dims shape = op.shape(0, 3);
  shape[1] = op.positive("channels");
  op.setShape(asStored(op, shape));
}

} // namespace vcost::model::shapes

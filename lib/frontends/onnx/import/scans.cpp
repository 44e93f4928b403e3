// A Scan runs its body for each slice of its inputs.

#include "frontends/onnx/import/iterations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace vcost::model {
namespace {

using shapes::Dims;
using shapes::Undetermined;

/// The slice `number` of each tensor, along its axis in `axes` or else the first.
TensorIds slicesAt(const Inlining& at, const TensorIds& tensors, Dims axes, TensorId number,
                   const std::string& name) {
  axes.resize(tensors.size());
  TensorIds slices;
  for (std::size_t index = 0; index != tensors.size(); ++index) {
    const Node pick{.name = fmt::format("{}/slice_{}", name, index),
                    .op = "Gather",
                    .opset = at.node.opset,
                    .inputs = {tensors[index], number},
                    .attributes = {{"axis", axes[index]}}};
    slices.emplace_back(at.importer.addInferred(pick).front());
  }
  return slices;
}

/// `inputs` are the first states, and then the tensors to scan.
TensorIds scan(const Inlining& at, const TensorIds& inputs, const std::string& name) {
  const onnx::GraphProto& body = at.graph("body");
  const auto count = static_cast<std::size_t>(at.inputs().positive("num_scan_inputs"));
  requireOfNode(count <= inputs.size(), "'num_scan_inputs' is more than its inputs");
  const TensorIds scanned = slice(inputs, inputs.size() - count, inputs.size());
  const Dims axes = at.node.integers("scan_input_axes");
  const auto add = [&](TensorId number, const TensorIds& carried, const std::string& prefix) {
    TensorIds arguments = carried;
    std::ranges::copy(slicesAt(at, scanned, axes, number, prefix), std::back_inserter(arguments));
    return iterationFrom(at.importer.addBody(body, arguments, prefix, at.scope), 0, carried.size());
  };
  const Node inner{.name = name,
                   .op = at.node.op,
                   .opset = at.node.opset,
                   .inputs = scanned,
                   .attributes = at.node.attributes};
  const Inlining within{at.importer, inner, at.stored, at.attributes, at.scope};
  const Dims shape = within.inputs().shape(0);
  const std::optional<Iteration> all = LoopBody{within, add}.repeat(
      slice(inputs, 0, inputs.size() - count),
      shape[dimensionOf(axes.empty() ? 0 : axes.front(), shape.size())]);
  if (!all) {
    throw Undetermined{fmt::format("the state of {} has no fixed shape", at.label())};
  }
  return resultsOf(*all);
}

} // namespace

TensorIds inlineScan(const Inlining& at) {
  if (at.node.opset >= 9) {
    return scan(at, at.node.inputs, at.node.name);
  }
  // In opset 8, the lengths of the sequences come first, and all else has a batch axis.
  const TensorIds batched = slice(at.node.inputs, 1, at.node.inputs.size());
  const auto addSequence = [&](TensorId number, const TensorIds& /*carried*/,
                               const std::string& name) {
    return Iteration{.scanOutputs = scan(at, slicesAt(at, batched, {}, number, name + "/batch"),
                                         name + "/batch")};
  };
  return resultsOf(
      LoopBody{at, addSequence}.repeat({}, at.inputs().shape(1, 1).front()).value_or(Iteration()));
}

} // namespace vcost::model

// The two steps of a B-spline convolution over the edges of a graph.

#include "common/agreement.hpp"
#include "popops/families.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

Count splineBasis(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  const Count perValue = type == Type::Float ? 60 : 30;
  return perValue * sum(v.list("basis"));
}

/// The one size of the rows of `edge`, which `scalar` repeats.
Count sizePerGraphEdge(const Vertex& v, const FieldKey& edge, const FieldKey& scalar) {
  const List rowSizes = v.list(edge);
  v.require(isUniform(rowSizes), edge.name(),
            "has rows that differ; give the same size for every graph edge");
  requireSize(v, scalar, rowSizes[0], "the size of one graph edge's row");
  return rowSizes[0];
}

Count splineWeighting(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  const Count perProduct = type == Type::Float ? 30 : 15;
  const Count channels = sizePerGraphEdge(v, "input", "numInCh");
  const Count splines = sizePerGraphEdge(v, "basis", "numSplines");
  requireSize(v, "basis", v.size("input"), "one row for each row of 'input'");
  return perProduct * channels * splines * sum(v.list("output"));
}

FieldSpec splineCount() {
  return field::number("numSplines", "Basis values for each graph edge").optional();
}

FieldSpec splineRowOffsets() {
  return field::list("offsets", "Where each row of results starts in the whole tensor").optional();
}

FieldSpec firstGraphEdge() {
  return field::number("edgeOffset", "The index of the vertex's first graph edge").optional();
}

} // namespace

void addSplines(Registry& registry) {
  registry.add({
      .name = "popops::SplineBasis",
      .summary = "Evaluates B-spline bases at the coordinates of graph edges, on one worker",
      .parameters = {"type", "degree"},
      .combinations = [] { return oneOf(Type::Half, Type::Float) * oneOf(1, 2, 3); },
      .fields =
          FieldSpecs{
              field::list("basis", "Basis values in each row of results"),
              field::extent("weightIndex", "The weight index of each value").sameAs("basis"),
              field::number("pseudo", "Coordinates of all graph edges").optional(),
              field::number("numDims", "Coordinates of one graph edge").optional(),
              field::number("kernelSize", "Kernel sizes, one for each dimension").sameAs("numDims"),
              field::number("isOpenSpline", "Flags, one for each dimension").sameAs("numDims"),
              splineCount(),
              splineRowOffsets(),
              firstGraphEdge(),
          },
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<splineBasis>(),
  });
  registry.add({
      .name = "popops::SplineWeighting",
      .summary = "Weights the features of graph edges by their B-spline bases, on one worker",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float); },
      .fields =
          FieldSpecs{
              field::list("input", "Input channels of each graph edge")
                  .nonEmpty()
                  .forExample({8, 8}),
              field::list("basis", "Basis values of each graph edge").nonEmpty().forExample({4, 4}),
              field::list("output", "Elements in each row of results").forExample({32}),
              field::extent("weightIndex", "The weight index of each basis value").sameAs("basis"),
              field::number("weight", "Elements in the weights").optional(),
              field::number("numInCh", "Input channels for each graph edge").optional(),
              field::number("numOutCh", "Output channels for each graph edge").optional(),
              splineCount(),
              splineRowOffsets(),
              firstGraphEdge(),
          },
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = {"input and basis are given as one row for each graph edge, although the vertex "
                "holds them as flat vectors."},
      .estimator = Estimator::of<splineWeighting>(),
  });
}

} // namespace vcost::popops

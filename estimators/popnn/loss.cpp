#include "common/loops.hpp"
#include "popnn/families.hpp"

namespace vcost::popnn {
namespace {

using namespace ipu;

/// A loss is computed one 32-bit word at a time.
struct LossCost {
  Count setup;
  Tail words;
  Count flopsPerElement;
  Count flopsOnce;
};

constexpr LossCost kSumSquared{
    .setup = 19, .words = {.perWord = 4, .halfWord = 6}, .flopsPerElement = 3, .flopsOnce = 0};
constexpr LossCost kCrossEntropy{
    .setup = 20, .words = {.perWord = 9, .halfWord = 11}, .flopsPerElement = 6, .flopsOnce = 2};

template <const LossCost& Cost>
Estimate lossTransform(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  constexpr Count kOddHalfTest = 3;
  const Count elements = v.number("probs");
  return {.cycles = Cost.setup + when(type == Type::Half, kOddHalfTest) +
                    Cost.words.cycles(elements, type),
          .flops = Cost.flopsOnce + Cost.flopsPerElement * elements};
}

Estimate calcAccuracy(const Vertex& v, const IpuTarget& /*ipu*/) {
  constexpr Count kSetup = 14;
  constexpr Count kPerSample = 4;
  return {.cycles = kSetup + kPerSample * v.number("maxPerBatch")};
}

Combinations lossTypes() { return oneOf(Type::Half, Type::Float); }

FieldSpecs lossFields() {
  return {field::number("probs", "Elements of the model's output"),
          field::number("expected", "Target values").sameAs("probs"),
          field::number("deltas", "Gradients").sameAs("probs"),
          field::number("transformed", "Terms of the loss").sameAs("probs"),
          field::number("size", "The stored element count").sameAs("probs")};
}

FieldSpecs crossEntropyFields() {
  FieldSpecs fields = lossFields();
  fields.push_back(field::real("deltasScale", "The factor applied to the gradients").optional());
  fields.push_back(
      field::real("modelOutputScaling", "The factor already in the model's output").optional());
  return fields;
}

} // namespace

void addLosses(Registry& registry) {
  registry.add({
      .name = "popnn::LossSumSquaredTransform",
      .summary = "Each element's squared error and its gradient, on one worker",
      .parameters = {"type"},
      .combinations = lossTypes,
      .fields = lossFields(),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<lossTransform<kSumSquared>>(),
  });
  registry.add({
      .name = "popnn::LossCrossEntropyTransform",
      .summary = "Each element's cross-entropy and its gradient, on one worker",
      .parameters = {"type"},
      .combinations = lossTypes,
      .fields = crossEntropyFields(),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<lossTransform<kCrossEntropy>>(),
  });
  registry.add({
      .name = "popnn::CalcAccuracy",
      .summary = "Counts the predicted labels that are correct, on one worker",
      .parameters = {"labelType"},
      .combinations = [] { return oneOf(Type::Int, Type::UnsignedInt); },
      .fields = FieldSpecs{field::number("maxPerBatch", "Predicted labels, one for each sample"),
                           field::number("expected", "True labels").sameAs("maxPerBatch"),
                           field::number("numCorrect", "The running count").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<calcAccuracy>(),
  });
}

} // namespace vcost::popnn

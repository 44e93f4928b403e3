// From a file to a cost, on networks whose work can be counted by hand.

#include "networks/networks.hpp"
#include "support/shell.hpp"
#include "vcost/model.hpp"

#include <random>

namespace vcost::testing {
namespace {

model::NetworkCost costInHalf(const networks::Model& network, const model::Bindings& bindings,
                              std::string_view target) {
  const TemporaryFolder folder;
  return model::costOf(model::loadOnnx(folder.file("network.onnx", network.bytes()), bindings),
                       builtins(), Target::named(target), {.element = vcost::Element::F16});
}

std::vector<std::uint64_t> macsOfEachProduct(const model::NetworkCost& cost) {
  std::vector<std::uint64_t> macs;
  for (const model::Layer& layer : cost.layers) {
    if (layer.macs != 0) {
      macs.push_back(layer.macs);
    }
  }
  return macs;
}

void checkWhollyModelled(const model::NetworkCost& cost) {
  for (const model::Layer& layer : cost.layers) {
    INFO(layer.name << ": " << layer.plan);
    CHECK(layer.status != model::Layer::Status::Unmodelled);
    CHECK((layer.cycles() != 0) == (layer.status == model::Layer::Status::Costed));
  }
  CHECK_FALSE(cost.isLowerBound());
  CHECK(cost.shareOfPeak() > 0);
  CHECK(cost.shareOfPeak() < 1);
}

TEST_CASE("ResNet-50 has its published work and weights, and every layer has a cost", "[network]") {
  constexpr std::uint64_t kImages = 2;
  const model::NetworkCost cost =
      costInHalf(networks::resnet50(), {.dims = {{"N", kImages}}}, GENERATE("ipu21", "h100"));
  checkWhollyModelled(cost);
  CHECK(cost.macs() == kImages * 4'089'184'256);

  const std::vector<std::uint64_t> macs = macsOfEachProduct(cost);
  REQUIRE(macs.size() == 1 + (16 * 3) + 4 + 1); // The stem, the blocks, their shortcuts, the head.
  CHECK(macs.front() == kImages * 112 * 112 * 64 * 7 * 7 * 3);
  CHECK(macs.back() == kImages * 2048 * 1000);
  CHECK(cost.layers.back().outputShape == model::Shape{kImages, 1000});

  // The normalisations, which may be folded away, are under 1% of the parameters.
  CHECK(static_cast<double>(cost.memory.weights) == Approx(2 * 25'557'032).epsilon(0.01));
  CHECK(cost.memory.fits());
  for (const model::Layer& layer : cost.layers) {
    if (layer.op == "BatchNormalization") {
      CHECK(layer.status == model::Layer::Status::Free);
    }
  }
}

TEST_CASE("BERT's shape arithmetic folds, and every layer has a cost", "[network]") {
  constexpr std::uint64_t kSequences = 2;
  constexpr std::uint64_t kTokens = 96;
  const model::NetworkCost cost =
      costInHalf(networks::bertBase(), {.dims = {{"batch", kSequences}, {"tokens", kTokens}}},
                 GENERATE("ipu21", "h100"));
  checkWhollyModelled(cost);
  CHECK(cost.layers.back().outputShape == model::Shape{kSequences, kTokens, 768});

  const std::uint64_t projection = kSequences * kTokens * 768 * 768;
  const std::uint64_t attention = kSequences * 12 * kTokens * kTokens * 64;
  std::vector<std::uint64_t> expected;
  for (int layer = 0; layer < 12; ++layer) {
    // Queries, keys, scores, values, their mix, the output, and the two wide layers.
    expected.insert(expected.end(), {projection, projection, attention, projection, attention,
                                     projection, 4 * projection, 4 * projection});
  }
  CHECK(macsOfEachProduct(cost) == expected);
}

TEST_CASE("No network passes the peak of a random GPU", "[network]") {
  const TemporaryFolder folder;
  const model::Network network = model::loadOnnx(
      folder.file("network.onnx", networks::resnet50().bytes()), {.dims = {{"N", 256}}});
  std::mt19937 random(16);
  const auto pick = [&]<typename T>(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  };
  for (int trial = 0; trial != 24; ++trial) {
    const Target target =
        Target::named(pick({"v100", "t4", "a100", "l4", "h100", "b300", "mi350"}))
            .with({{"sms", pick({8, 80, 400})}, {"memoryBytesPerSecond", pick({1e11, 1e14})}});
    const model::CostOptions options{.element = pick({vcost::Element::F32, vcost::Element::Bf16,
                                                      vcost::Element::F8, vcost::Element::S8}),
                                     .runtime = pick({"eager", "compiled", "tensorrt"})};
    const model::NetworkCost cost = model::costOf(network, builtins(), target, options);
    CAPTURE(trial, target.name());
    CHECK(cost.shareOfPeak() <= 1);
    CHECK_FALSE(cost.isLowerBound());
  }
}

TEST_CASE("The network generator lists what it can write", "[network]") {
  const Outcome outcome = shell("vcost_networks resnet network.onnx");
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "resnet50"));
}

} // namespace
} // namespace vcost::testing

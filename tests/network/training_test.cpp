#include "support/language_models.hpp"
#include "support/shell.hpp"
#include "vcost/planner.hpp"

#include <algorithm>
#include <map>

namespace vcost::testing::training {
namespace {

using namespace model;
using enum Training::Shard;

constexpr std::uint64_t kRows = 512;
constexpr std::uint64_t kWidth = 1024;
constexpr std::uint64_t kLayers = 8;
constexpr std::uint64_t kWeights = kLayers * 2 * kWidth * kWidth;
constexpr std::uint64_t kForward = kRows * kWeights;
constexpr std::uint64_t kActivation = kRows * kWidth * 2;

/// Layers of two products with a ReLU between.
Graph stack(bool isLoop = true) {
  Graph g;
  const auto layer = [&](TensorId x) {
    const TensorId inner = g.map("relu", {g.matmul(x, g.weight({kWidth, kWidth}, Element::Bf16))});
    return g.matmul(inner, g.weight({kWidth, kWidth}, Element::Bf16));
  };
  TensorId x = g.input({kRows, kWidth}, Element::Bf16);
  for (std::uint64_t index = 0; index != (isLoop ? 1 : kLayers); ++index) {
    x = isLoop ? g.loop(kLayers, x, layer) : layer(x);
  }
  g.output(x);
  return g;
}

NetworkCost train(const Graph& g, Training training = {}, CostOptions options = {},
                  const std::string& target = "h100") {
  options.training = training;
  options.keepsLaunches = true;
  return costOf(g, builtins(), builtins().target(target), options);
}

NetworkCost trainLlama(Training training, CostOptions options = {}, std::uint64_t batch = 8) {
  options.training = training;
  options.keepsLaunches = true;
  return costOf(publishedModel("llama2-7b"), {.batch = batch, .prompt = 4096}, builtins(),
                builtins().target("h100"), options);
}

TrainingTimes timesOf(const NetworkCost& cost) { return cost.training.value_or(TrainingTimes()); }

TEST_CASE("Each product has two gradients, but the input needs none", "[network]") {
  CHECK(train(stack(false)).macs() == (3 * kForward) - (kRows * kWidth * kWidth));
  CHECK(train(stack()).macs() == 3 * kForward);
  CHECK(train(stack(), {.recompute = Training::Recompute::All}).macs() == 4 * kForward);
  CHECK(train(stack(), {.batch = 6 * kRows}, {.devices = 2, .stages = 2, .replicas = 2}).macs() ==
        18 * kForward);

  Graph g;
  const TensorId first = g.conv(g.input({2, 3, 32, 32}, Element::F32),
                                g.weight({8, 3, 3, 3}, Element::F32), {.stride = {2, 2}});
  g.output(g.conv(first, g.weight({16, 2, 3, 3}, Element::F32)));
  CHECK(train(g).macs() == (2 * 2 * 15 * 15 * 8 * 27) + (3 * 2 * 13 * 13 * 16 * 18));
}

TEST_CASE("Memory has the weights, their gradients, the optimiser and what is saved", "[network]") {
  const Memory memory = train(stack()).memory;
  CHECK(memory.weights == 2 * kWeights);
  CHECK(memory.gradients == 2 * kWeights);
  CHECK(memory.optimizer == 12 * kWeights);
  // Each layer's input and its ReLU's result.
  CHECK(memory.savedActivations == 2 * kLayers * kActivation);
  CHECK(train(stack(), {.recompute = Training::Recompute::All}).memory.savedActivations ==
        kLayers * kActivation);
  CHECK(train(stack(false), {.recompute = Training::Recompute::All}).memory.savedActivations <=
        5 * kActivation);
  CHECK(train(stack(), {.optimizer = Training::Optimizer::Sgd}).memory.optimizer == 4 * kWeights);
  CHECK(train(stack(), {.optimizer = Training::Optimizer::None}).memory.optimizer == 0);
}

TEST_CASE("Replicas shard what they are asked to, and exchange it", "[network]") {
  const auto sharding = [](Training::Shard shard) {
    return train(stack(), {.batch = 12 * kRows, .shard = shard}, {.replicas = 4});
  };
  CHECK(sharding(None).collectiveBytes == 2 * kWeights);
  CHECK(sharding(Optimizer).collectiveBytes == 2 * 2 * kWeights);
  CHECK(sharding(Gradients).collectiveBytes == (3 + 1) * 2 * kWeights);
  CHECK(sharding(Weights).collectiveBytes == 3 * 3 * 2 * kWeights);
  CHECK(sharding(Optimizer).memory.optimizer == 3 * kWeights);
  CHECK(sharding(Optimizer).memory.gradients == 2 * kWeights);
  // A quarter, and the layer at work; of the weights, the next layer too.
  CHECK(sharding(Gradients).memory.gradients == 2 * kWeights * 3 / 8);
  CHECK(sharding(Weights).memory.weights == 2 * kWeights * 4 / 8);

  const NetworkCost beside = sharding(None);
  Runtime blocking = loadRuntime("compiled");
  blocking.overlapsReplicas = false;
  const NetworkCost after =
      train(stack(), {.batch = 12 * kRows}, {.runtime = blocking, .replicas = 4});
  CHECK(timesOf(beside).communicationSeconds < 0.75 * timesOf(after).communicationSeconds);
  CHECK(timesOf(beside).communicationSeconds >=
        0.99 * timesOf(after).communicationSeconds / kLayers);
  CHECK(beside.timeline.cycles == beside.cycles());
}

TEST_CASE("Tensor parallelism has Megatron's collectives", "[network]") {
  // Beside the layers', the embedding has one forwards and the head one backwards.
  CHECK(runsWith(trainLlama({}, {.devices = 4}, 1), "all-reduce") == (4 * 32) + 2);
  const NetworkCost split = trainLlama({.sequenceParallel = true}, {.devices = 4}, 1);
  CHECK(runsWith(split, "all-reduce") == 0);
  CHECK(runsWith(split, "reduce-scatter") == (4 * 32) + 2);
  CHECK(runsWith(split, "all-gather") == (6 * 32) + 3);
  // A token saves eight vectors of the model's width, and three of the MLP's, in two bytes each.
  const double saved = 32.0 * 4096 * ((16 * 4096) + (6 * 11008)) / 4;
  CHECK(static_cast<double>(split.memory.savedActivations) == Approx(saved).epsilon(0.01));
}

TEST_CASE("Megatron hides the replicas' traffic, and not that of a layer's devices", "[network]") {
  std::map<std::string, std::uint64_t> hidden;
  const NetworkCost both = trainLlama({}, {.devices = 2, .replicas = 2});
  for (const Launch& launch : both.timeline.launches) {
    hidden[launch.stream] += launch.hidden;
  }
  CHECK(hidden.at("link:data") > 0);
  const NetworkCost alone = trainLlama({}, {.devices = 2});
  CHECK(std::ranges::max(alone.timeline.launches, {}, &Launch::hidden).hidden == 0);
}

TEST_CASE("A pipeline's bubble shrinks with its micro-batches, and with interleaving",
          "[network]") {
  const auto bubble = [](std::uint64_t microBatches, std::uint64_t interleave) {
    const NetworkCost cost =
        train(stack(), {microBatches * kRows, 1, interleave},
              {.runtime = Runtime{.name = "own", .overlapsSends = true}, .stages = 4});
    CHECK(static_cast<double>(cost.timeline.cycles) == Approx(cost.cycles()).epsilon(1e-3));
    return timesOf(cost).bubbleSeconds / (cost.seconds() - timesOf(cost).optimizerSeconds);
  };
  // The loss makes the last stage a little slower, which adds to the others' waiting.
  CHECK(bubble(1, 1) == Approx(3.0 / 4).epsilon(0.02));
  CHECK(bubble(9, 1) == Approx(3.0 / 12).epsilon(0.05));
  CHECK(bubble(12, 2) == Approx(1.5 / 13.5).epsilon(0.15));
  const NetworkCost cost = train(stack(), {.batch = 8 * kRows}, {.stages = 4});
  CHECK(cost.stages.at(0).memory.savedActivations == 4 * 4 * kActivation);
  CHECK(cost.stages.at(2).memory.savedActivations == 2 * 4 * kActivation);
  CHECK(cost.stages.at(2).memory.weights == 2 * kWeights / 4);
}

TEST_CASE("Recomputation does not count towards the share of peak", "[network]") {
  const NetworkCost cost = train(stack(), {.recompute = Training::Recompute::All});
  CHECK(cost.shareOfPeak() ==
        Approx(2.0 * 3 * kForward / cost.peakFlopsPerSecond / cost.seconds()));
  CHECK(timesOf(cost).recomputationSeconds ==
        Approx(cost.seconds() - train(stack()).seconds()).epsilon(0.05));
}

TEST_CASE("On an IPU the planner's three passes price a product", "[network]") {
  Graph g;
  const TensorId x =
      g.map("multiply", {g.input({64, 256}, Element::F16), g.weight({256}, Element::F16)});
  g.output(g.named("product").barrier(g.matmul(x, g.weight({256, 512}, Element::F16))));
  using enum planner::Pass;
  const planner::Plan plan = planner::Planner(builtins(), builtins().target("ipu2"))
                                 .plan({.operation = planner::Matmul{64, 256, 512},
                                        .passes = {Forward, Backward, Update}});
  const NetworkCost cost = costOf(g, builtins(), builtins().target("ipu2"),
                                  {.keepsPrograms = true, .training = Training()});
  CHECK(cost.layers.at(1).partitions == plan.partitions());
}

TEST_CASE("An operator with no gradient is named, and one can be given", "[network]") {
  const auto costWith = [](const Gradient& gradient) {
    Registry registry = builtins();
    registry.addOperator(
        {.name = "acme.Twice",
         .shapes = [](const Site& site) { return std::vector{site.input()}; },
         .lowering = [](const Site& site) -> Work { return {work::Move{site.input().bytes()}}; },
         .gradient = gradient});
    Graph g(registry);
    const TensorId x = g.matmul(g.input({8, 8}, Element::F16), g.weight({8, 8}, Element::F16));
    g.output(g.apply("acme.Twice", {x}));
    return costOf(g, registry, registry.target("h100"), {.training = Training()});
  };
  const NetworkCost lacking = costWith({});
  CHECK(lacking.isLowerBound());
  CHECK(lacking.layers.at(1).status == Layer::Status::Costed);
  CHECK(lacking.layers.at(3).name == "gradient of Twice_1");
  CHECK(contains(lacking.layers.at(3).plan, "no rule for a gradient"));
  CHECK(lacking.macs() == 2 * 8 * 8 * 8);
  CHECK_FALSE(costWith([](const Site&, Builder& b, TensorId dy) -> TensorIds {
                return {b.apply("acme.Twice", {dy})};
              }).isLowerBound());
}

TEST_CASE("A graph's own collectives are mirrored", "[network]") {
  Graph g({{"t", 4}});
  const TensorId weights = g.collective("all-gather", g.weight({16, 64}, Element::Bf16), "t");
  g.output(g.collective("all-reduce", g.matmul(g.input({8, 64}, Element::Bf16), weights), "t"));
  const NetworkCost cost = train(g);
  CHECK(runsWith(cost, "all-reduce") == 2);
  CHECK(runsWith(cost, "reduce-scatter") == 1);
}

TEST_CASE("Weights are found in nested loops, and behind a product", "[network]") {
  Graph g;
  const auto layer = [&](TensorId x) {
    return g.matmul(x,
                    g.matmul(g.weight({64, 4}, Element::Bf16), g.weight({4, 64}, Element::Bf16)));
  };
  g.output(
      g.loop(2, g.input({8, 64}, Element::Bf16), [&](TensorId x) { return g.loop(4, x, layer); }));
  CHECK(train(g, {}, {.stages = 2}).memory.gradients == 4 * 2 * 64 * 4 * 2);
}

TEST_CASE("A short micro-batch does only its own work", "[network]") {
  const NetworkCost five = trainLlama({.microBatch = 4}, {}, 5);
  CHECK(five.macs() == 5 * trainLlama({}, {}, 1).macs());
  CHECK(five.shareOfPeak() == Approx(trainLlama({.microBatch = 4}).shareOfPeak() * 5 / 8));
}

TEST_CASE("Stages add up the gradients of tied embeddings", "[network]") {
  const NetworkCost cost = costOf(publishedModel("gpt2"), {}, builtins(), builtins().target("h100"),
                                  {.stages = 2, .training = Training()});
  CHECK(cost.collectiveBytes == 50257 * 768 * 4);
}

TEST_CASE("A step that does not fit is told what would", "[network]") {
  // 18 bytes for each of 6.7 billion weights are too many, but not with 12 of them shared by eight.
  const NetworkCost cost = trainLlama({}, {.replicas = 8});
  CHECK(contains(cost.misfit, "shard optimizer would fit"));
  CHECK(trainLlama({.shard = Optimizer}, {.replicas = 8}).memory.fits());
  CHECK(contains(trainLlama({}).misfit, "devices = 2"));
}

TEST_CASE("Options of training are refused by name", "[network]") {
  CHECK(errorOf([] { trainLlama({}, {.replicas = 3}); }).field() == "replicas");
  CHECK(errorOf([] { trainLlama({}, {.stages = 33}); }).field() == "stages");
  CHECK(errorOf([] { trainLlama({.interleave = 5}, {.stages = 8}); }).field() == "interleave");
  CHECK(errorOf([] { trainLlama({.microBatch = 16}); }).field() == "microBatch");
}

TEST_CASE("A sequence that the devices cannot share evenly is not split", "[network]") {
  const auto costOfOdd = [](Training training) {
    return costOf(publishedModel("llama2-7b"), {.batch = 1, .prompt = 32767}, builtins(),
                  builtins().target("h100"), {.devices = 4, .training = training});
  };
  CHECK(errorOf([&] { costOfOdd({.sequenceParallel = true}); }).field() == "sequenceParallel");
  CHECK(contains(costOfOdd({}).misfit, "recompute all would fit"));
  CHECK_FALSE(contains(costOfOdd({}).misfit, "sequence"));
}

TEST_CASE("A weight's gradient is aligned whatever the number of tokens", "[network]") {
  const auto secondsOf = [](std::uint64_t rows) {
    Graph g;
    g.output(g.matmul(g.input({rows, 4096}, Element::Bf16), g.weight({4096, 4096}, Element::Bf16)));
    return train(g).seconds();
  };
  CHECK(secondsOf(4095) == Approx(secondsOf(4096)).epsilon(0.01));
}

TEST_CASE("Experts under sequence parallelism need no all-reduce", "[network]") {
  const NetworkCost cost =
      costOf(publishedModel("mixtral-8x7b"), {.batch = 1, .prompt = 4096}, builtins(),
             builtins().target("h100"),
             {.devices = 4, .keepsLaunches = true, .training = Training{.sequenceParallel = true}});
  CHECK(runsWith(cost, "all-reduce") == 0);
  CHECK(runsWith(cost, "reduce-scatter") == (4 * 32) + 2);
}

TEST_CASE("The embedding and the head may each be a virtual stage", "[network]") {
  CHECK(trainLlama({.interleave = 17}, {.stages = 2}).macs() == trainLlama({}).macs());
}

TEST_CASE("A product of trained weights is computed in each step", "[network]") {
  Graph g;
  const TensorId weights =
      g.matmul(g.weight({64, 4}, Element::Bf16), g.weight({4, 64}, Element::Bf16));
  g.output(g.matmul(g.input({8, 64}, Element::Bf16), weights));
  CHECK(train(g).macs() == (2 * 8 * 64 * 64) + (3 * 64 * 4 * 64));
}

TEST_CASE("A graph's own axis of data is trained as replicas are", "[network]") {
  Graph g({{"batch", 4}});
  const auto layer = [&](TensorId x) {
    return g.matmul(x, g.weight({kWidth, kWidth}, Element::Bf16));
  };
  g.output(layer(layer(g.shard(g.input({4 * kRows, kWidth}, Element::Bf16), 0, "batch"))));
  constexpr std::uint64_t kBoth = 2 * kWidth * kWidth;
  CHECK(train(g).collectiveBytes == 2 * kBoth);
  CHECK(runsWith(train(g), "all-reduce") == 1);
  CHECK(train(g, {.shard = Optimizer}).memory.optimizer == 12 * kBoth / 4);
}

} // namespace
} // namespace vcost::testing::training

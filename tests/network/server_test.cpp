#include "support/language_models.hpp"
#include "support/shell.hpp"

#include <algorithm>

namespace vcost::testing::server {
namespace {

using namespace model;

/// With no time of the host's, and no waiting.
CostOptions ideal(CostOptions options = {}) {
  options.runtime = Runtime{.name = "ideal", .promptChunk = 8192};
  options.keepsLaunches = true;
  return options;
}

NetworkCost costOn(const Request& request, const CostOptions& options = ideal(),
                   const std::string& name = "llama2-7b") {
  return costOf(publishedModel(name), request, builtins(), builtins().target("h100"), options);
}

GenerationTimes timesOf(const NetworkCost& cost) {
  return cost.generation.value_or(GenerationTimes());
}

TEST_CASE("A later token waits for its share of the other clients' prompts", "[network]") {
  const double prompt = timesOf(costOn({.prompt = 1000, .generate = 1})).firstTokenSeconds;
  const double step = timesOf(costOn({.batch = 16, .prompt = 1100, .generate = 1})).secondsPerToken;
  const NetworkCost cost = costOn({.prompt = 1000, .generate = 201, .concurrency = 16});
  CHECK(timesOf(cost).firstTokenSeconds == Approx(prompt));
  CHECK(timesOf(cost).secondsPerToken == Approx(step + (15 * prompt / 200)));
  CHECK(cost.seconds() == Approx((16 * prompt) + (200 * step)));
  CHECK(timesOf(cost).tokensPerSecond == Approx(16 * 201 / cost.seconds()));
  double prefill = 0;
  for (const Layer& layer : cost.layers) {
    prefill += static_cast<double>(layer.prefill.cycles) / cost.target.clockHz();
  }
  CHECK(prefill == Approx(16 * prompt));
}

TEST_CASE("Clients beyond the cache's room queue, and gain nothing", "[network]") {
  const Request request{.prompt = 3584, .generate = 512, .concurrency = Request::kMostThatFit};
  const NetworkCost full = costOn(request);
  // Each request holds 2 GiB, and the server has 90% of 85 GB, less 13.5 GB of weights.
  CHECK(timesOf(full).running == 29);
  CHECK(full.memory.fits());
  const NetworkCost crowded = costOn({.prompt = 3584, .generate = 512, .concurrency = 87});
  CHECK(timesOf(crowded).running == 29);
  CHECK(crowded.memory.total() == full.memory.total());
  CHECK(timesOf(crowded).tokensPerSecond == Approx(timesOf(full).tokensPerSecond));
  CHECK(timesOf(crowded).secondsPerToken == Approx(timesOf(full).secondsPerToken));
  CHECK(crowded.seconds() == Approx(3 * full.seconds()));
}

TEST_CASE("Replicas share the clients, or the batch", "[network]") {
  const NetworkCost one = costOn({.concurrency = 8});
  const NetworkCost four = costOn({.concurrency = 32}, ideal({.replicas = 4}));
  CHECK(four.seconds() == one.seconds());
  CHECK(four.allDevices() == 4);
  CHECK(four.macs() == 4 * one.macs());
  CHECK(timesOf(four).tokensPerSecond == Approx(4 * timesOf(one).tokensPerSecond));
  CHECK(timesOf(four).tokensPerSecondPerDevice == Approx(timesOf(one).tokensPerSecondPerDevice));
  CHECK(costOn({.batch = 8}, ideal({.replicas = 4})).seconds() == costOn({.batch = 2}).seconds());
  CHECK(errorOf([] { costOn({.batch = 6}, {.replicas = 4}); }).field() == "replicas");
}

TEST_CASE("Replicas with one client more than the others are slower", "[network]") {
  const auto rateOf = [](std::uint64_t clients, std::uint64_t replicas) {
    return timesOf(costOn({.concurrency = clients}, ideal({.replicas = replicas}))).tokensPerSecond;
  };
  CHECK(rateOf(5, 4) == Approx((3 * rateOf(1, 1)) + rateOf(2, 1)));
  CHECK(rateOf(2, 4) == Approx(2 * rateOf(1, 1)));
  const auto stepOf = [](const Request& request) {
    return timesOf(costOn(request, ideal({.replicas = 8}), "mixtral-8x7b")).secondsPerToken;
  };
  CHECK(stepOf({.concurrency = 1, .expertDevices = 8}) ==
        Approx(stepOf({.batch = 8, .expertDevices = 8})).epsilon(0.01));
}

TEST_CASE("A full pipeline reads prompts at the pace of its slowest stage", "[network]") {
  const NetworkCost batch = costOn({.prompt = 8192, .generate = 1}, ideal({.stages = 4}));
  CHECK(costOn({.prompt = 8192, .generate = 1, .concurrency = 100}, ideal({.stages = 4}))
            .runsPerSecond() == Approx(batch.runsPerSecond()).epsilon(0.01));
}

TEST_CASE("A pipeline sends over the network only between hosts", "[network]") {
  const auto sendOf = [](std::uint64_t devices) {
    const NetworkCost cost =
        costOn({.prompt = 4096, .generate = 1}, ideal({.devices = devices, .stages = 2}));
    REQUIRE(runsWith(cost, "Collective<send>") == 1);
    CHECK(cost.timeline.cycles == cost.cycles());
    const auto send = std::ranges::find(cost.timeline.launches, "link:pipeline", &Launch::stream);
    return static_cast<double>(send->cycles()) / cost.target.clockHz();
  };
  constexpr double kBytes = 4096.0 * 4096 * 2;
  CHECK(sendOf(4) > kBytes / 450e9);
  CHECK(sendOf(4) < kBytes / 150e9);
  CHECK(sendOf(8) > kBytes / 50e9);
}

TEST_CASE("Experts are dealt out over a layer's devices, or over replicas", "[network]") {
  const auto mixtral = [](std::uint64_t over, std::uint64_t devices, std::uint64_t replicas) {
    return costOn({.batch = 8, .prompt = 512, .generate = 1, .expertDevices = over},
                  ideal({.devices = devices, .replicas = replicas}), "mixtral-8x7b");
  };
  const NetworkCost plain = mixtral(1, 2, 4);
  const NetworkCost dealt = mixtral(8, 2, 4);
  constexpr std::uint64_t kExperts = 32ULL * 8 * 3 * 4096 * 14336 * 2;
  CHECK(plain.memory.weights - dealt.memory.weights == (kExperts / 2) - (kExperts / 8));
  CHECK(dealt.macs() == plain.macs());
  CHECK(runsWith(dealt, "<dispatch>") == 32);
  CHECK(runsWith(dealt, "<combine>") == 32);
  CHECK(mixtral(2, 2, 4).memory.weights == plain.memory.weights);
  CHECK(runsWith(mixtral(2, 2, 4), "<dispatch>") == 0);
  CHECK(errorOf([&] { mixtral(8, 2, 2); }).field() == "expertDevices");
  CHECK(errorOf([] { costOn({.expertDevices = 2}, {.devices = 2}); }).field() == "expertDevices");
}

TEST_CASE("A server's options are refused by name", "[network]") {
  CHECK(errorOf([] { costOn({.concurrency = 0}); }).field() == "concurrency");
  CHECK(errorOf([] { costOn({.batch = 2, .concurrency = 2}); }).field() == "batch");
}

TEST_CASE("A lone client's prompt is the only one that shared experts get", "[network]") {
  const auto mixtral = [](Request request) {
    request.prompt = 4096;
    request.expertDevices = 8;
    return costOn(request, ideal({.replicas = 8}), "mixtral-8x7b");
  };
  const NetworkCost alone = mixtral({.concurrency = 1});
  const NetworkCost all = mixtral({.batch = 8});
  CHECK(timesOf(alone).firstTokenSeconds < 0.6 * timesOf(all).firstTokenSeconds);
  CHECK(alone.macs() == all.macs() / 8);
}

TEST_CASE("A full pipeline's cache fills the memory of its stages", "[network]") {
  const NetworkCost cost =
      costOn({.prompt = 3584, .generate = 512, .concurrency = Request::kMostThatFit},
             ideal({.stages = 8}));
  // Four layers take 256 MiB of each request, and at most 2.5 GB of 90% of 85 GB besides.
  CHECK(static_cast<double>(timesOf(cost).running) == Approx(74e9 / (256 << 20)).epsilon(0.04));
  CHECK(cost.memory.fits());
}

} // namespace
} // namespace vcost::testing::server

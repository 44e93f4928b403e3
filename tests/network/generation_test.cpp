#include "support/costing.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

using model::LanguageModel;

LanguageModel published(std::string_view name) {
  return LanguageModel::fromFile(fmt::format("{}/configs/{}.json", VCOST_TEST_DATA, name));
}

/// Two layers of 8 heads of 64, with `more` keys.
LanguageModel tinyLlama(std::string_view more = "") {
  const TemporaryFolder folder;
  static_cast<void>(
      folder.file("config.json", fmt::format(R"({{{} "model_type": "llama", "hidden_size": 512,
      "intermediate_size": 1024, "num_attention_heads": 8, "num_hidden_layers": 2, "vocab_size": 1000,
      "torch_dtype": "float16"}})",
                                             more)));
  return LanguageModel::fromFile(folder.path(""));
}

model::NetworkCost generate(const LanguageModel& language, const model::Request& request,
                            const model::CostOptions& options = {},
                            std::string_view target = "h100") {
  return model::costOf(language, request, builtins(), Target::named(target), options);
}

constexpr std::uint64_t kTinyMatrices = 2 * ((4 * 512 * 512) + (3 * 512 * 1024));
constexpr std::uint64_t kTinyRest = (2 * 1000 * 512) + (5 * 512);

TEST_CASE("A config gives the parameters that transformers builds", "[network]") {
  const auto [name, parameters] = GENERATE(table<std::string, double>({
      {"llama2-7b", 6'738'415'616},
      {"llama2-70b", 68'976'648'192},
      {"mistral-7b", 7'241'732'096},
      {"mixtral-8x7b", 46'702'792'704},
      {"qwen3-0.6b", 596'049'920},
      {"qwen3-30b-a3b", 30'532'122'624},
      {"gemma2-2b", 2'614'341'888},
      {"phi3-mini", 3'821'079'552},
      {"gpt2", 124'439'808},
  }));
  const LanguageModel language = published(name);
  const model::NetworkCost cost = generate(language, {.prompt = 16, .generate = 1});
  CHECK(static_cast<double>(cost.memory.weights) == Approx(parameters * 2).epsilon(0.001));
  CHECK_FALSE(cost.isLowerBound());
}

TEST_CASE("A request is its prompt, and a step for each further token", "[network]") {
  const model::NetworkCost cost =
      generate(tinyLlama(), {.batch = 3, .prompt = 100, .generate = 51});
  const model::GenerationTimes times = cost.generation.value_or(model::GenerationTimes());
  CHECK(cost.seconds() == Approx(times.firstTokenSeconds + (50 * times.secondsPerToken)));
  CHECK(times.tokensPerSecond == Approx(3 * 51 / cost.seconds()));
  CHECK(cost.memory.cache == 2 * 2 * 3 * 151 * 512 * 2);

  const std::uint64_t pairs = (100 * 100) + ((101 + 150) * 50 / 2);
  CHECK(cost.macs() ==
        3 * ((150 * kTinyMatrices) + (51ULL * 512 * 1000) + (2ULL * 2 * 512 * pairs)));
}

TEST_CASE("Grouped heads, a window and a narrow type each shrink the cache", "[network]") {
  const auto cache = [](std::string_view keys, std::optional<vcost::Element> type = {}) {
    return generate(tinyLlama(keys), {.prompt = 1000, .generate = 24, .cacheType = type})
        .memory.cache;
  };
  CHECK(cache(R"("num_key_value_heads": 2,)") == cache("") / 4);
  CHECK(cache(R"("head_dim": 128,)") == cache("") * 2);
  CHECK(cache(R"("sliding_window": 128,)") == cache("") / 8);
  CHECK(cache(R"("sliding_window": null,)", vcost::Element::F8) == cache("") / 2);
}

TEST_CASE("Quantised weights count with their scales and zero points", "[network]") {
  const LanguageModel gptq = tinyLlama(
      R"("quantization_config": {"quant_method": "gptq", "bits": 4, "group_size": 128},)");
  CHECK(generate(gptq, {}).memory.weights ==
        (kTinyMatrices / 2) + (kTinyMatrices / 128 * 5 / 2) + (2 * kTinyRest));
  CHECK(generate(tinyLlama(), {.weightType = vcost::Element::S8}).memory.weights ==
        kTinyMatrices + (2 * kTinyRest));
}

TEST_CASE("A small batch reads only the experts that it touches", "[network]") {
  const auto step = [](std::uint64_t batch) {
    const model::NetworkCost cost = generate(
        published("mixtral-8x7b"), {.batch = batch, .prompt = 8, .generate = 2}, {}, "h200");
    return cost.generation.value_or(model::GenerationTimes()).secondsPerToken;
  };
  // Of 93 GB, one token needs 26, and the memory delivers 4,800 a second.
  CHECK(step(1) > 26.0 / 4800);
  CHECK(step(1) < 93.0 / 4800);
  CHECK(step(32) > 93.0 / 4800);
}

TEST_CASE("Devices share the weights and the cache, and pay for collectives", "[network]") {
  const model::NetworkCost one = generate(published("llama2-70b"), {});
  const model::NetworkCost four = generate(published("llama2-70b"), {}, {.devices = 4});
  CHECK(static_cast<double>(four.memory.weights) == Approx(one.memory.weights / 4).epsilon(0.001));
  CHECK(four.memory.cache == one.memory.cache / 4);
  CHECK(four.macs() == one.macs());
  CHECK(four.phases().reduction > 0);
  CHECK(four.seconds() > one.seconds() / 4);
  CHECK(four.seconds() < one.seconds() / 2);
  CHECK(four.shareOfPeak() < one.shareOfPeak());
  CHECK(warningsWith(one, ".devices = 2 would fit") == 1);
  CHECK(warningsWith(four, "does not fit") == 0);
}

TEST_CASE("Any card can share layers, and is told how many devices would fit", "[network]") {
  const LanguageModel large = published("llama2-70b");
  CHECK_FALSE(generate(large, {}, {.devices = 2}, "t4").isLowerBound());
  // 138 GB of weights, on cards of 16.1; the devices must divide 64 heads.
  CHECK(warningsWith(generate(large, {}, {}, "t4"), ".devices = 16 would fit") == 1);
}

TEST_CASE("The largest batch that fits is the one that the warning gives", "[network]") {
  const auto cost = [](std::uint64_t batch) {
    return generate(published("llama2-7b"), {.batch = batch});
  };
  std::uint64_t largest = 64;
  while (cost(largest + 1).memory.fits()) {
    ++largest;
  }
  CHECK(warningsWith(cost(1000), fmt::format("a batch of {} would fit", largest)) == 1);
}

TEST_CASE("Stages hold their own layers of a language model", "[network]") {
  const model::NetworkCost cost = generate(published("llama2-70b"), {.generate = 2}, {.stages = 2});
  REQUIRE(cost.stages.size() == 2);
  CHECK(cost.memory.fits());
  CHECK(cost.stages[0].memory.weights + cost.stages[1].memory.weights == 2 * 68'976'648'192);
}

TEST_CASE("A bad config or request names its key", "[network]") {
  const auto fieldOf = [](const std::function<void()>& action) {
    return std::string(errorOf(action).field());
  };
  CHECK(fieldOf([] { static_cast<void>(generate(tinyLlama(), {.prompt = 0})); }) == "prompt");
  CHECK(fieldOf([] { static_cast<void>(generate(tinyLlama(), {.generate = 1ULL << 40U})); }) ==
        "generate");
  CHECK(fieldOf([] { static_cast<void>(generate(tinyLlama(), {}, {.devices = 3})); }) == "devices");
  CHECK(fieldOf([] { static_cast<void>(tinyLlama(R"("num_key_value_heads": 3,)")); }) ==
        "num_attention_heads");

  const TemporaryFolder folder;
  const auto read = [&](std::string_view text) {
    return LanguageModel::fromFile(folder.file("a.json", text));
  };
  CHECK(fieldOf([&] {
          static_cast<void>(read(R"({"model_type": "llama", "hidden_size": null})"));
        }) == "hidden_size");
  CHECK(fieldOf([&] { static_cast<void>(read(R"({"kind": "ipu"})")); }) == "model_type");
}

TEST_CASE("A server reads prompts in chunks, which changes neither MACs nor cache", "[network]") {
  const auto [batch, prompt] = GENERATE(std::pair(41U, 1000U), std::pair(3U, 30'000U));
  const model::Request request{.batch = batch, .prompt = prompt, .generate = 2};
  model::Runtime atOnce = model::loadRuntime("vllm");
  atOnce.promptChunk = 0;
  const model::NetworkCost whole = generate(tinyLlama(), request, {.runtime = atOnce});
  const model::NetworkCost chunked = generate(tinyLlama(), request);
  CHECK(chunked.runtime == "vllm");
  CHECK(chunked.macs() == whole.macs());
  // Two layers of keys and values, of 512 halves each.
  CHECK(chunked.memory.cache == std::uint64_t{batch} * (prompt + 2) * 2 * 2 * 512 * 2);
  CHECK(4 * chunked.memory.activations < whole.memory.activations);
}

TEST_CASE("A stage keeps the cache of every request in flight", "[network]") {
  const model::Request request{.batch = 4, .prompt = 100, .generate = 28};
  std::uint64_t cache = 0;
  for (const model::Stage& stage : generate(tinyLlama(), request, {.stages = 2}).stages) {
    cache += stage.memory.cache;
  }
  CHECK(cache == 2 * (4 * 128 * 2 * 2 * 512 * 2));
}

TEST_CASE("If neither a batch nor devices would fit alone, the hint has both", "[network]") {
  // A sequence has 4.3 GB of cache. Half of that fits beside half the weights, 6.7 GB, twice.
  const Target small = Target::named("h100").with({{"memoryBytes", 12e9}});
  const model::NetworkCost cost = model::costOf(
      published("llama2-7b"), {.batch = 4096, .prompt = 8000, .generate = 192}, builtins(), small);
  CHECK_THAT(cost.misfit, Catch::Contains("batch") && Catch::Contains("devices") &&
                              Catch::Contains("would fit"));
}

} // namespace
} // namespace vcost::testing

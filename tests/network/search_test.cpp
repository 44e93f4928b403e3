#include "vcost/search.hpp"

#include "support/language_models.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <array>

namespace vcost::testing::searching {
namespace {

using namespace model;

SearchResult searchFor(const LanguageModel& language, const Request& request, const Search& limits,
                       const CostOptions& options = {}) {
  return search(language, request, limits, builtins(), std::array{builtins().target("h100")},
                options);
}

/// Each way to make four devices.
std::vector<CostOptions> splitsOfFour(CostOptions options = {}) {
  std::vector<CostOptions> all;
  for (options.devices = 1; options.devices <= 4; options.devices *= 2) {
    for (options.stages = 1; options.devices * options.stages <= 4; options.stages *= 2) {
      options.replicas = 4 / options.devices / options.stages;
      all.push_back(options);
    }
  }
  return all;
}

TEST_CASE("The search for a server is no worse than an exhaustive grid", "[network]") {
  const auto [first, later] =
      GENERATE(table<double, double>({{0.3, 0.012}, {0.15, 0.05}, {30, 1}}));
  const LanguageModel language = publishedModel("llama2-7b");
  Request request{.prompt = 3800, .generate = 280};
  const Coster coster(builtins(), builtins().target("h100"));
  double best = 0;
  for (const CostOptions& options : splitsOfFour()) {
    for (request.concurrency = 1; request.concurrency <= 150;
         request.concurrency = request.concurrency.value_or(0) + 1) {
      const GenerationTimes times =
          coster.costOf(language, request, options).generation.value_or(GenerationTimes());
      if (times.firstTokenSeconds > 1.2 * first || times.secondsPerToken > 1.2 * later) {
        break;
      }
      const bool meets = times.firstTokenSeconds <= first && times.secondsPerToken <= later;
      best = std::max(best, meets ? times.tokensPerSecondPerDevice : 0);
    }
  }
  const SearchResult result = searchFor(language, request, {4, first, later});
  REQUIRE(best > 0);
  REQUIRE_FALSE(result.layouts.empty());
  const Deployment& found = result.layouts.front();
  const GenerationTimes again =
      coster.costOf(language, found.request, found.options).generation.value_or(GenerationTimes());
  CHECK(again.tokensPerSecondPerDevice >= best * (1 - 1e-9));
  CHECK(again.tokensPerSecond == found.generation.value_or(GenerationTimes()).tokensPerSecond);
  CHECK(again.firstTokenSeconds <= first);
  CHECK(again.secondsPerToken <= later);
}

TEST_CASE("The search for training is no worse than a grid", "[network]") {
  using enum Training::Shard;
  const LanguageModel language = publishedModel("llama2-7b");
  const Request request{.batch = 8, .prompt = 4096};
  const Coster coster(builtins(), builtins().target("h100"));
  double best = 1e9;
  for (CostOptions options : splitsOfFour()) {
    for (const Training training :
         {Training{.shard = Optimizer},
          Training{.microBatch = 2, .sequenceParallel = true, .shard = Weights},
          Training{.shard = Gradients, .recompute = Training::Recompute::All}}) {
      options.training = training;
      const NetworkCost cost = coster.costOf(language, request, options);
      best = cost.memory.fits() ? std::min(best, cost.seconds()) : best;
    }
  }
  const Deployment found =
      searchFor(language, request, {4}, {.training = Training()}).layouts.at(0);
  CHECK(found.memory.fits());
  CHECK(found.seconds <= best);
  CHECK(found.seconds == coster.costOf(language, found.request, found.options).seconds());
}

TEST_CASE("A search that finds nothing says why", "[network]") {
  const SearchResult slow = searchFor(publishedModel("llama2-7b"), {}, {2, 1, 1e-3});
  CHECK(slow.layouts.empty());
  CHECK(contains(slow.failure, "tokenSeconds is 0.001"));
  CHECK_FALSE(contains(slow.failure, "firstTokenSeconds"));
  CHECK(slow.nearest.value_or(Deployment()).options.devices == 2);
  CHECK(contains(searchFor(publishedModel("llama2-70b"), {}, {1}).failure, "fits in memory"));
  CHECK(errorOf([] {
          searchFor(publishedModel("llama2-7b"), {}, {.totalDevices = 6, .devices = 4});
        }).field() == "totalDevices");
}

} // namespace
} // namespace vcost::testing::searching

// Each test starts from objects that nothing has used, so that the threads race to fill whatever is
// worked out on first use.

#include "commands/batch.hpp"
#include "io/file.hpp"
#include "io/query.hpp"
#include "support/testing.hpp"
#include "vcost/builtin.hpp"
#include "vcost/planner.hpp"

#include <array>
#include <latch>
#include <thread>

namespace vcost::testing {
namespace {

constexpr std::size_t kThreads = 4;

/// Starts `work` on all threads at once, and checks that each gets `expected`.
template <typename Work, typename Answer>
void checkOnAllThreads(const Work& work, const Answer& expected) {
  std::array<Answer, kThreads> answers{};
  {
    std::latch start(kThreads);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (Answer& answer : answers) {
      threads.emplace_back([&] {
        start.arrive_and_wait();
        answer = work();
      });
    }
  }
  for (const Answer& answer : answers) {
    CHECK(answer == expected);
  }
}

TEST_CASE("Threads share a registry while it learns new spellings") {
  const Registry registry = builtinRegistry();
  constexpr std::size_t kSpellings = 300;
  checkOnAllThreads(
      [&] {
        std::vector<std::uint64_t> cycles;
        for (std::size_t spaces = 0; spaces != kSpellings; ++spaces) {
          const std::string name = std::string(spaces, ' ') + "NonLinearity1D<half,SWISH>";
          cycles.push_back(registry.estimate(name, {{"data", 1024}}, ipu2()).cycles);
        }
        return cycles;
      },
      std::vector<std::uint64_t>(kSpellings, 1467));
}

TEST_CASE("Threads share a bound estimator") {
  const BoundEstimator swish =
      builtinRegistry().bind("NonLinearity1D<half,SWISH>", ipu2(), {"data"});
  checkOnAllThreads([&] { return swish(1024).cycles; }, std::uint64_t{1467});
}

TEST_CASE("Threads share the GPU tables") {
  const auto loadedRegistry = [] {
    xla::Profiles profiles;
    static_cast<void>(profiles.load(VCOST_SOURCE "/examples/profiles/matmuls.txtpb"));
    static_cast<void>(profiles.load(VCOST_SOURCE "/examples/profiles/collectives.txtpb"));
    return builtinRegistry(profiles);
  };
  const auto ask = [h100 = Target::named("h100")](const Registry& registry) {
    return std::vector{
        registry.estimate("Op<divide,s8>", {}, h100),
        registry.estimate("Dot<bf16,bf16,bf16>", {{"m", 3000}, {"n", 2048}, {"k", 1500}}, h100),
        registry.estimate("Collective<all-reduce,f32>",
                          {{"bytes", 4'000'000}, {"devicesPerGroup", 8}}, h100)};
  };
  const Registry shared = loadedRegistry();
  checkOnAllThreads([&] { return ask(shared); }, ask(loadedRegistry()));
}

TEST_CASE("Threads share a planner") {
  const auto freshPlanner = [] {
    return planner::Planner(builtinRegistry(), ipu2().with({{"tiles", 32}}));
  };
  const auto ask = [](const planner::Planner& with) {
    const planner::Convolution convolution{
        .field = {14, 14}, .kernel = {3, 3}, .inChannels = 32, .outChannels = 16};
    return std::vector{with.plan({.operation = planner::Matmul{200, 300, 400}}).cycles(),
                       with.plan({.operation = convolution}).cycles()};
  };
  const planner::Planner shared = freshPlanner();
  checkOnAllThreads([&] { return ask(shared); }, ask(freshPlanner()));
}

TEST_CASE("The jobs of a batch share a registry, and keep the order") {
  const std::string cases = io::readText(VCOST_SOURCE "/tests/data/poplibs/popops-reduction.jsonl");
  const TemporaryFolder folder; // Enough blocks for every job.
  const std::string queries = folder.file("queries.jsonl", cases + cases + cases + cases + cases);
  const auto answers = [&](std::size_t jobs) {
    const Registry registry = builtinRegistry();
    const auto answerLine = [&, targets = io::TargetChooser(ipu2()),
                             asked = io::Query()](io::Json line, io::JsonWriter& result) mutable {
      io::readQuery(line, targets, asked);
      io::writeAnswer(result, io::answer(registry, asked, false), *asked.target);
    };
    io::LineReader input(queries);
    std::string output;
    commands::runBatch(input, answerLine, [&](std::string_view text) { output += text; }, jobs);
    return output;
  };
  const std::string inOrder = answers(1);
  CHECK(inOrder.find("popops::ContinuousReduce") != std::string::npos);
  CHECK(answers(kThreads) == inOrder);
}

} // namespace
} // namespace vcost::testing

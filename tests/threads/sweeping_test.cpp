// Sweeps and searches give on many threads what they give on one.

#include "commands/model/model_sweep.hpp"
#include "support/testing.hpp"
#include "vcost/search.hpp"
#include "vcost/work/rewriter.hpp"

#include <algorithm>
#include <thread>

namespace vcost::testing::sweeping {
namespace {

constexpr unsigned kManyThreads = 4;
constexpr const char* kConfig = VCOST_SOURCE "/tests/data/configs/gpt2.json";

commands::Axis axisOf(const char* name, std::initializer_list<std::uint64_t> values) {
  io::JsonBuilder list;
  list.key(name).beginArray();
  std::ranges::for_each(values, [&](std::uint64_t value) { list.value(value); });
  return commands::Axis(std::move(list.endArray()));
}

commands::ModelRequest sweepOfSizes() {
  return {.subjects = {commands::Subject::at(kConfig)},
          .targets = {Target::named("h100"), Target::named("a100")},
          .counts = {axisOf("batch", {1, 2, 3, 5, 8}), axisOf("prompt", {7, 300}),
                     axisOf("generate", {1, 20, 50}), axisOf("devices", {1, 2})},
          .options = {.threads = kManyThreads}};
}

TEST_CASE("Each row of a sweep is the cost of its own request") {
  const commands::ModelRequest request = sweepOfSizes();
  const commands::Sweep sweep = sweepModel(model::Coster(builtins(), request.targets[0]), request);
  const auto column = static_cast<std::size_t>(
      std::ranges::find(sweep.figures, "cycles", &commands::Figure::key) - sweep.figures.begin());
  const auto language = model::LanguageModel::fromFile(kConfig);
  REQUIRE(sweep.points.size() == 2UL * 2 * 3 * 2 * 5);
  for (std::size_t point = 0; point != sweep.points.size(); ++point) {
    const std::vector<std::size_t> at = commands::coordinatesOf(point, sweep.axes);
    const auto count = [&](std::size_t axis) { return sweep.axes[axis].value(at[axis]).count(); };
    const model::NetworkCost alone =
        costOf(language, {.batch = count(4), .prompt = count(3), .generate = count(2)}, builtins(),
               request.targets[at[0]], {.devices = count(1)});
    CHECK(std::get<std::uint64_t>(sweep.points[point].cells.at(column)) == alone.cycles());
  }
}

TEST_CASE("A sweep ends with the error of the first point that has one") {
  Registry registry = builtins();
  registry.addModule("fussy", [](Registry& into) {
    into.addPass({"count", [](const model::Rewriter& graph) {
                    for (const model::Operation* operation : graph.operations()) {
                      if (operation->is("attention") && graph.shapeOf(operation->input())[0] >= 3) {
                        throw Error(ErrorCode::BadInput, "too many");
                      }
                    }
                  }});
  });
  const commands::ModelRequest request = sweepOfSizes();
  const Error error = errorOf(
      [&] { static_cast<void>(sweepModel(model::Coster(registry, request.targets[0]), request)); });
  CAPTURE(error.what());
  CHECK(std::string_view(error.what())
            .starts_with("at target=h100 devices=1 generate=1 prompt=7 batch=3: "));
}

TEST_CASE("A sweep reports progress on the caller's thread, and ends if that throws") {
  struct Stop {};
  commands::ModelRequest request = sweepOfSizes();
  std::vector<std::thread::id> callers;
  request.progress = [&](std::size_t done, std::size_t /*total*/) {
    callers.push_back(std::this_thread::get_id());
    if (done >= 10) {
      throw Stop();
    }
  };
  CHECK_THROWS_AS(sweepModel(model::Coster(builtins(), request.targets[0]), request), Stop);
  CHECK(std::ranges::count(callers, std::this_thread::get_id()) == std::ssize(callers));
}

TEST_CASE("A search for training lists the same layouts on any number of threads") {
  const auto secondsOn = [](unsigned threads) {
    std::vector<double> seconds;
    for (const model::Deployment& layout :
         model::search(model::LanguageModel::fromFile(kConfig), {.batch = 4, .prompt = 64},
                       {.totalDevices = 4}, builtins(), std::vector{Target::named("h100")},
                       {.threads = threads, .training = model::Training()})
             .layouts) {
      seconds.push_back(layout.seconds);
    }
    return seconds;
  };
  const std::vector<double> onOne = secondsOn(1);
  CHECK(onOne.size() == 6); // The ways to write 4 as a product of three counts.
  CHECK(secondsOn(kManyThreads) == onOne);
}

} // namespace
} // namespace vcost::testing::sweeping

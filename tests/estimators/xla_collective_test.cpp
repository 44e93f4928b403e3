#include "support/testing.hpp"
#include "xla/collective.hpp"

#include <random>
#include <thread>

namespace vcost::testing {
namespace {

/// A table under construction, and queries on it. The clock is 1 MHz, so cycles are microseconds.
class Collectives {
public:
  /// What the next rows are for.
  xla::CollectiveRow next{.device = "sm_90",
                          .opcode = "all-reduce",
                          .type = "f32",
                          .devicesPerGroup = 8,
                          .pattern = ""};
  Target gpu = Target::named("h100").with({{"clockHz", 1e6}});

  void add(std::initializer_list<std::pair<std::uint64_t, double>> microsecondsByBytes) {
    for (const auto& [bytes, microseconds] : microsecondsByBytes) {
      next.bytes = bytes;
      next.bytesPerSecond = static_cast<double>(bytes) / microseconds * 1e6;
      tables_.collectives.push_back(next);
    }
  }

  [[nodiscard]] Registry registry() const {
    Registry made;
    made.add(xla::collectiveFamily(std::make_shared<xla::Tables>(tables_)));
    return made;
  }

  Result ask(const std::string& arguments, const Fields& fields) {
    explanation = {};
    return registry().resolve("Collective<" + arguments + ">").estimate(fields, gpu, &explanation);
  }
  Result allReduce(std::uint64_t bytes, std::uint64_t devices = 8) {
    return ask("all-reduce,f32", {{"bytes", bytes}, {"devicesPerGroup", devices}});
  }

  Explanation explanation;

private:
  xla::Tables tables_;
};

Result lasting(std::uint64_t microseconds, Fidelity fidelity) {
  return {.cycles = microseconds,
          .runsOn = RunsOn::Device,
          .fidelity = fidelity,
          .doubtful = fidelity == Fidelity::Rough};
}

bool anySays(const std::vector<std::string>& lines, std::string_view text) {
  return std::any_of(lines.begin(), lines.end(),
                     [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

TEST_CASE_METHOD(Collectives, "A collective is measured on a row and fitted elsewhere",
                 "[estimators]") {
  add({{9000, 100}, {1000, 20}, {1ULL << 33, 5000}});
  CHECK(allReduce(1000) == lasting(20, Fidelity::Measured));
  CHECK(allReduce(1ULL << 33) == lasting(5000, Fidelity::Measured));
  CHECK(allReduce(3000) == lasting(40, Fidelity::Fitted));
  CHECK(allReduce(0) == lasting(20, Fidelity::Fitted));
  CHECK(allReduce(3ULL << 33) == lasting(15000, Fidelity::Fitted));
  CHECK(explanation.warnings.empty());

  add({{1000, 30}});
  CHECK(allReduce(1000) == lasting(30, Fidelity::Measured));
}

TEST_CASE_METHOD(Collectives, "A collective's outlier spoils only its own row", "[estimators]") {
  add({{100, 190}, {200, 20}, {400, 21}, {800, 22}, {1600, 22}, {3200, 40}});
  CHECK(allReduce(100).cycles == 190);
  CHECK(allReduce(50).cycles == 21); // The median of the first three.
  CHECK(allReduce(150).cycles == 21);
  CHECK(allReduce(2400).cycles == 31);
}

TEST_CASE_METHOD(Collectives, "A fitted collective never gets faster with size", "[estimators]") {
  std::mt19937_64 random(Catch::rngSeed());
  for (int row = 0; row != 30; ++row) {
    add({{2 + 2 * (random() % 500), static_cast<double>(10 + random() % 1000)}});
  }
  const auto bound =
      registry().bind("Collective<all-reduce,f32>", gpu, {"bytes", "devicesPerGroup"});
  std::vector<std::uint64_t> times;
  for (std::uint64_t bytes = 1; bytes < 1200; bytes += 2) {
    times.push_back(bound(bytes, 8).cycles);
  }
  CHECK(std::is_sorted(times.begin(), times.end()));
  CHECK(times.front() >= 10);
}

TEST_CASE_METHOD(Collectives, "Consecutive devices count, or else the slowest pattern",
                 "[estimators]") {
  next.pattern = "strided";
  add({{1000, 50}, {2000, 60}});
  next.pattern = "blocked";
  add({{1000, 40}, {2000, 70}});
  CHECK(allReduce(1000).cycles == 50);
  CHECK(allReduce(2000).cycles == 70);
  CHECK(anySays(explanation.notes, "slowest pattern counts: blocked; strided"));

  next.pattern = "";
  add({{1000, 10}});
  CHECK(allReduce(2000) == lasting(20, Fidelity::Fitted));
  CHECK(anySays(explanation.notes, "not those for: blocked; strided"));
}

TEST_CASE_METHOD(Collectives, "Rows of another type, shape or card stand in, with a warning",
                 "[estimators]") {
  add({{8, 10}, {8000, 700}});

  SECTION("type") {
    CHECK(ask("all-reduce,half", {{"bytes", 8000}, {"devicesPerGroup", 8}}) ==
          lasting(700, Fidelity::Rough));
    CHECK(anySays(explanation.warnings, "no f16 rows"));
  }
  SECTION("shape") {
    // A ring of 16 sends 15/16 of the data where one of 8 sends 7/8.
    CHECK(allReduce(8000, 16) == lasting(750, Fidelity::Rough));
    CHECK(anySays(explanation.warnings, "no rows for 1x16 devices, so those for 1x8"));
    CHECK(allReduce(8000, 1) == lasting(10, Fidelity::Rough));
    next.devicesPerGroup = 2;
    add({{8000, 300}});
    CHECK(allReduce(8000, 3).cycles == 400); // 2/3 against 1/2.
  }
  SECTION("card") {
    next.device = "sm_100_B200";
    add({{8000, 90}});
    gpu = gpu.with({{"architecture", "sm_100"}, {"card", "B200"}});
    CHECK(allReduce(8000) == lasting(90, Fidelity::Measured));
    gpu = gpu.with({{"card", "GB200"}});
    CHECK(allReduce(8000) == lasting(90, Fidelity::Rough));
    CHECK(anySays(explanation.warnings, "sm_100_B200"));
  }
}

TEST_CASE_METHOD(Collectives, "A collective without rows names the file it needs", "[estimators]") {
  const auto says = [&](std::string_view cause) {
    const Error error = errorOf([&] { allReduce(64); });
    return mentions(error, cause) && mentions(error, "default_collective_perf_table.txtpb");
  };
  CHECK(says("no collective table is loaded"));
  next.device = "gfx950";
  add({{64, 10}});
  CHECK(says("rows only for gfx950"));
  next.device = "sm_90";
  next.opcode = "all-gather";
  add({{64, 10}});
  CHECK(says("sm_90 has only all-gather"));

  const Fields fields{{"bytes", 64}, {"devicesPerGroup", 8}};
  CHECK(mentions(errorOf("Collective<all-reduce,f32>", fields, gpu), "the option profiles"));
  CHECK(errorOf("Collective<all-reduce,f32>", fields).code() == ErrorCode::WrongTarget);
}

TEST_CASE_METHOD(Collectives, "Threads share a collective's index, and queries allocate nothing",
                 "[estimators]") {
  add({{1000, 20}, {9000, 100}});
  const auto bound =
      registry().bind("Collective<all-reduce,f32>", gpu, {"bytes", "devicesPerGroup"});
  std::vector<std::uint64_t> answers(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (std::uint64_t& answer : answers) {
      threads.emplace_back([&] { answer = bound(3000, 8).cycles; });
    }
  }
  CHECK(answers == std::vector<std::uint64_t>(4, 40));
  CHECK(allocationsDuring([&] { answers[0] = bound(3000, 16).cycles; }) == 0);
}

} // namespace
} // namespace vcost::testing

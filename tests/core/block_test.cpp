// A column call that goes through Blocks must say just what the queries would say one by one.

#include "commands/describe/example.hpp"
#include "core/column_call.hpp"
#include "support/testing.hpp"
#include "vcost/column_block.hpp"
#include "vcost/fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>

namespace vcost::testing {
namespace {

using Numbers = std::vector<std::uint64_t>;

/// Candidates that `bound` accepts, with what it says of each alone.
struct Sample {
  std::vector<Numbers> columns;
  std::vector<Result> results;
};

/// Mostly sizes as people have them: powers of two, small numbers, and anything below 2^14.
std::uint64_t drawNumber(const FieldSpec& spec, std::mt19937_64& random) {
  const std::uint64_t bits = random() % 200 == 0 ? 40 + random() % 24 : random() % 15;
  const std::uint64_t power = std::uint64_t{1} << bits;
  const std::uint64_t drawn = random() % 2 == 0 ? power : random() % power;
  return spec.kind == FieldKind::Boolean ? random() % 2
                                         : std::clamp(drawn, spec.minimum, spec.maximum);
}

Sample sampleOf(const BoundEstimator& bound, const FieldSpecs& varying, std::mt19937_64& random) {
  const int tries = random() % 20 == 0 ? 2500 : 100; // Some fill more than one block.
  Sample sample{std::vector<Numbers>(varying.size()), {}};
  for (int i = 0; i != tries; ++i) {
    std::vector<ValueView> values;
    for (const FieldSpec& spec : varying) {
      values.emplace_back(drawNumber(spec, random));
    }
    try {
      sample.results.push_back(detail::ColumnCall::one(bound, values));
    } catch (const Error&) {
      continue;
    }
    for (std::size_t field = 0; field != values.size(); ++field) {
      sample.columns[field].push_back(values[field].size());
    }
  }
  return sample;
}

void checkAgainstLoneQueries(const BoundEstimator& bound, const Sample& sample) {
  const std::vector<BoundEstimator::Column> columns(sample.columns.begin(), sample.columns.end());
  detail::ColumnCall call(bound, columns, sample.results.size());
  Numbers expected;
  Fidelity worst = Fidelity::Measured;
  std::optional<std::size_t> mostDoubtful;
  std::size_t differing = 0;
  for (const Result& alone : sample.results) {
    const Result together = call.next();
    differing += together == alone ? 0U : 1U;
    if (alone.cycles != kInfeasible) {
      if (alone.doubtful && (!mostDoubtful || alone.fidelity > worst)) {
        mostDoubtful = expected.size();
      }
      worst = std::max(worst, alone.fidelity);
    }
    expected.push_back(alone.cycles);
  }
  CHECK(differing == 0);
  Numbers cycles(expected.size());
  const ColumnResult all = bound.column(columns, cycles);
  CHECK(cycles == expected);
  CHECK(all.doubtful == mostDoubtful);
  CHECK(all.infeasible == static_cast<std::size_t>(std::ranges::count(expected, kInfeasible)));
  CHECK((all.infeasible == expected.size() || all.fidelity == worst));
}

/// Varies a random few of the vertex's fields, and returns how many candidates were compared.
std::size_t compareColumns(const VertexType& vertex, const Target& target,
                           std::mt19937_64& random) {
  Fields fixed = commands::exampleQueries(vertex).front();
  FieldSpecs varying;
  std::vector<std::string> names;
  for (const FieldSpec& spec : *vertex.fields()) {
    const bool isNumber = spec.kind == FieldKind::Number || spec.kind == FieldKind::Boolean;
    if (isNumber && random() % (spec.required ? 4 : 10) >= (spec.required ? 1 : 8)) {
      std::erase_if(fixed, [&](const Field& field) { return field.name() == spec.name; });
      varying.push_back(spec);
      names.push_back(spec.name);
    }
  }
  CAPTURE(vertex.name(), target.name(), names);
  const BoundEstimator bound = vertex.bind(target, names, fixed);
  const Sample sample = sampleOf(bound, varying, random);
  checkAgainstLoneQueries(bound, sample);
  return sample.results.size();
}

TEST_CASE("Columns of a card's and a TPU's vertices give what lone queries give", "[core]") {
  std::mt19937_64 random(31); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const std::vector<std::string> cards{"h100", "a100_80", "b200", "v100", "l40s", "mi300x"};
  for (const std::string& family : builtins().families()) {
    const bool isOfCard = family.starts_with("gpu::");
    if (!isOfCard && !family.starts_with("tpu::")) {
      continue;
    }
    const std::vector<std::string> vertices = builtins().vertices(family);
    std::size_t compared = 0;
    for (int trial = 0; trial != (isOfCard ? 60 : 8); ++trial) {
      const Target target =
          builtins().target(isOfCard ? cards[random() % cards.size()] : "tpu_v5p");
      compared +=
          compareColumns(builtins().resolve(vertices[random() % vertices.size()]), target, random);
    }
    CAPTURE(family);
    CHECK(compared > 200);
  }
}

TEST_CASE("Columns of a file's formulas give what lone queries give", "[core]") {
  const std::string members =
      GENERATE(R"x("cycles": "40 + 18*ceil(a/24) + floor(b/3)*workerContexts", "flops": "2*a*b")x",
               R"x("cycles": "ceil(log2(a + 1)) + floor(pow(b, 0.5)) + sqrt(a) - b/(a - 8)")x",
               R"x("cycles": "if(a < b, min(a, 70), if(a = 4, 9, max(b, 100)))")x",
               R"x("cycles": "a + b", "ranges": {"a": [2, 500]}, "limits": {"a*b": "100000"})x");
  Registry registry;
  const TemporaryFolder folder;
  fit::loadEstimators(
      registry,
      folder.file("mine.json", R"({"estimators": [{"vertex": "acme::K", )" + members + "}]}"));
  std::mt19937_64 random(32); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::size_t compared = 0;
  for (int trial = 0; trial != 20; ++trial) {
    compared += compareColumns(registry.resolve("acme::K"), ipu2(), random);
  }
  CHECK(compared > 1000);
}

TEST_CASE("An estimator may answer some of a block, and is asked for the others", "[core]") {
  int loneQueries = 0;
  Registry registry;
  registry.add({
      .name = "acme::Blocks",
      .fields = FieldSpecs{field::number("n", "Elements"), field::number("setup", "Cycles")},
      .fidelity = Fidelity::Detailed,
      .estimator = [&](const Vertex& v, const Target&) -> Count {
        ++loneQueries;
        if (ColumnBlock* block = v.block()) {
          CHECK(block->column("setup").empty());
          for (std::size_t i = 0; i != block->size(); ++i) {
            const std::uint64_t n = block->column("n")[i];
            block->cycles.at(i) = 2 * n + v.number("setup").value();
            block->outcomes.at(i) =
                n == 1500 ? ColumnBlock::Outcome::Unanswered : ColumnBlock::Outcome::Usual;
          }
        }
        return 2 * v.number("n") + v.number("setup");
      },
  });
  Numbers sizes(2000);
  std::iota(sizes.begin(), sizes.end(), 0);
  Numbers cycles(sizes.size());
  const ColumnResult all =
      registry.bind("Blocks", ipu2(), {"n"}, {{"setup", 7}}).column({sizes}, cycles);
  CHECK(std::ranges::equal(cycles, sizes, {}, {}, [](std::uint64_t n) { return 2 * n + 7; }));
  CHECK(all.fidelity == Fidelity::Detailed);
  CHECK(loneQueries < 10);
}

TEST_CASE("A fault within a block names its candidate", "[core]") {
  Numbers heads(100, 16);
  heads[70] = 12;
  Numbers cycles(heads.size());
  const BoundEstimator bound =
      builtins().bind("gpu::Attention<bf16>", Target::named("h100"), {"heads"},
                      {{"queries", 1}, {"keys", 900}, {"kvHeads", 8}, {"headSize", 64}});
  const Error error = errorOf([&] { bound.column({heads}, cycles); });
  CHECK(mentions(error, "element 70"));
  CHECK(mentions(error, "must be a multiple of 'kvHeads'"));
}

} // namespace
} // namespace vcost::testing

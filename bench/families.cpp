// Every family as a bound query, against its estimator alone. It lists those that lose most to the
// checks around the formula, and those whose formulas take longest for the numbers that they read.

#include "cases.hpp"
#include "commands/describe/example.hpp"
#include "core/instance.hpp"
#include "render/table.hpp"
#include "vcost/builtin.hpp"
#include "vcost/error.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <map>
#include <memory>

namespace vcost::bench {
namespace {

constexpr std::size_t kCasesOfFamily = 8;
constexpr std::size_t kFamiliesListed = 10;

/// One query, ready to be asked in both ways. All of its fields vary.
class PreparedQuery {
public:
  PreparedQuery(const VertexType& vertex, Case query)
      : case_(std::move(query)), vertex_(vertex), instance_(&detail::Instance::of(vertex)),
        bound_(bindAll()), filled_(std::make_unique<detail::Query>(
                               instance_->frame, instance_->schema->table(), nullptr)) {
    instance_->schema->fill(case_.fields, *filled_);
    for (const Field& field : case_.fields) {
      if (field.view().kind() != ValueView::Kind::Absent) {
        values_.push_back(field.view());
      }
    }
  }

  [[nodiscard]] Result bound() const { return bound_.apply(values_); }
  [[nodiscard]] Result alone() const { return instance_->run(*filled_, case_.target); }

  [[nodiscard]] std::size_t numbers() const {
    std::size_t count = 0;
    for (const ValueView& value : values_) {
      count += 1 + value.list().size();
      for (const List row : value.rows()) {
        count += row.size();
      }
    }
    return count;
  }

private:
  [[nodiscard]] BoundEstimator bindAll() const {
    std::vector<std::string> names;
    Fields layouts;
    for (const Field& field : case_.fields) {
      if (field.view().kind() != ValueView::Kind::Absent) {
        names.push_back(field.name());
      }
      layouts.emplace_back(field.name(), Value(), field.view().layouts());
    }
    return vertex_.bind(case_.target, names, layouts);
  }

  Case case_;
  VertexType vertex_;
  const detail::Instance* instance_;
  BoundEstimator bound_;
  std::unique_ptr<detail::Query> filled_;
  std::vector<ValueView> values_;
};

/// The fastest passes through the queries of one family, in nanoseconds a query.
struct FamilyTimes {
  std::string name;
  std::vector<PreparedQuery> queries{};
  double bound = std::numeric_limits<double>::infinity();
  double alone = std::numeric_limits<double>::infinity();

  template <auto Ask> [[nodiscard]] double time() const {
    constexpr int kRepeats = 50;
    const auto start = std::chrono::steady_clock::now();
    for (const PreparedQuery& query : queries) {
      for (int i = 0; i != kRepeats; ++i) {
        benchmark::DoNotOptimize((query.*Ask)());
      }
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / kRepeats / static_cast<double>(queries.size());
  }

  [[nodiscard]] double numbers() const {
    std::size_t count = 0;
    for (const PreparedQuery& query : queries) {
      count += query.numbers();
    }
    return std::max(1.0, static_cast<double>(count) / static_cast<double>(queries.size()));
  }
  [[nodiscard]] double overFormula() const { return bound / alone; }
  [[nodiscard]] double perNumber() const { return bound / numbers(); }
};

/// A family's examples stand in where PopLibs' cases have none.
std::vector<Case> exampleCases(const Registry& registry, const std::string& family) {
  const VertexType vertex = registry.resolve(registry.vertices(family).front());
  const std::string machine = commands::exampleTarget(registry, vertex);
  const Target target = registry.target(machine.empty() ? "ipu2" : machine);
  std::vector<Case> cases;
  for (Fields& fields : commands::exampleQueries(vertex)) {
    try {
      static_cast<void>(vertex.estimate(fields, target));
      cases.push_back({vertex.name(), std::move(fields), target});
    } catch (const Error& error) {
      fmt::print(stderr, "Skipping {}\n", error.what());
    }
  }
  return cases;
}

std::vector<FamilyTimes> everyFamily(const Registry& registry) {
  std::map<std::string, std::vector<Case>> byFamily;
  for (Case& each : poplibsCases()) {
    byFamily[registry.resolve(each.vertex).family().name].push_back(std::move(each));
  }
  std::vector<FamilyTimes> families;
  for (const std::string& name : registry.families()) {
    const std::vector<Case> cases =
        byFamily.contains(name) ? byFamily.at(name) : exampleCases(registry, name);
    FamilyTimes family{name};
    const std::size_t taken = std::min(cases.size(), kCasesOfFamily);
    for (std::size_t i = 0; i != taken; ++i) {
      const Case& each = cases[i * cases.size() / taken];
      family.queries.emplace_back(registry.resolve(each.vertex), each);
    }
    if (taken != 0) {
      families.push_back(std::move(family));
    }
  }
  return families;
}

std::string slowestBy(double (FamilyTimes::*measure)() const, std::string_view title,
                      std::vector<FamilyTimes>& families) {
  std::ranges::sort(families, std::greater(), measure);
  render::Table table("lrrrrr", 2);
  table.add({"family", "bound, ns", "estimator alone, ns", "ratio", "numbers", "ns a number"});
  for (std::size_t i = 0; i != std::min(families.size(), kFamiliesListed); ++i) {
    const FamilyTimes& family = families[i];
    table.add({family.name, fmt::format("{:.1f}", family.bound),
               fmt::format("{:.1f}", family.alone), fmt::format("{:.2f}", family.overFormula()),
               fmt::format("{:.0f}", family.numbers()), fmt::format("{:.1f}", family.perNumber())});
  }
  return fmt::format("The slowest {}; the median of all {} is {:.2f}\n{}", title, families.size(),
                     (families[families.size() / 2].*measure)(), table.text());
}

void timeEveryFamily(benchmark::State& state) {
  const Registry registry = builtinRegistry();
  std::vector<FamilyTimes> families = everyFamily(registry);
  for ([[maybe_unused]] auto _ : state) {
    for (FamilyTimes& family : families) {
      family.bound = std::min(family.bound, family.time<&PreparedQuery::bound>());
      family.alone = std::min(family.alone, family.time<&PreparedQuery::alone>());
    }
  }
  const std::string byChecks =
      slowestBy(&FamilyTimes::overFormula, "over their formulas", families);
  state.SetLabel(byChecks + slowestBy(&FamilyTimes::perNumber, "for each number", families));
}
BENCHMARK(timeEveryFamily)->Name("Families/one pass")->Iterations(200)->Repetitions(1);

} // namespace
} // namespace vcost::bench

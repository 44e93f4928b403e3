// Saved plans and programs, through the public API and the command.

#include "support/shell.hpp"
#include "vcost/graph.hpp"
#include "vcost/plan_file.hpp"
#include "vcost/program_file.hpp"

#include <algorithm>

namespace vcost::testing {
namespace {

planner::PlanFile planOnWideBow() {
  const Target target = Target::named("bow").with({{"tiles", 8}, {"exchangeBytesPerCycle", 16}});
  return {planner::Planner(builtins(), target).plan({planner::Matmul{64, 64, 64}}), target};
}

/// As release 0.1.0 saved it, under this name of a target.
planner::PlanFile readWithoutKeys(const planner::PlanFile& file, const std::string& name) {
  std::string text = planner::PlanFile{file.plan, file.target.with({{"name", name}})}.json();
  text.replace(text.find("targetKeys"), 10, "ignored");
  return planner::PlanFile::fromJson(text, builtins());
}

bool warnsOf(const planner::PlanFile& file, std::string_view text) {
  return std::ranges::any_of(file.plan.warnings,
                             [&](const std::string& warning) { return contains(warning, text); });
}

TEST_CASE("A saved plan keeps its whole target", "[machines]") {
  const planner::PlanFile made = planOnWideBow();
  const TemporaryFolder folder;
  made.save(folder.path("p.json"));
  CHECK(planner::PlanFile::fromFile(folder.path("p.json"), builtins()).json() == made.json());

  const planner::PlanFile moved = planner::PlanFile::fromJson(made.json(), builtins(), ipu2());
  CHECK(moved.target.name() == "ipu2");
  CHECK(moved.plan.phases().exchange > made.plan.phases().exchange);

  const auto report = [&](const std::string& flags) {
    return shell(folder, "vcost plan cost p.json " + flags).out;
  };
  CHECK(report("").starts_with(std::to_string(made.plan.cycles()) + " cycles"));
  CHECK(report("--target ipu2").starts_with(std::to_string(moved.plan.cycles()) + " cycles"));
  CHECK(report("--set exchangeBytesPerCycle=4") == report("--target bow --set tiles=8"));
  CHECK(
      contains(shell(folder, "sed '0,/bow/s//ipu1/' p.json | vcost plan cost -").err, "--target"));
}

TEST_CASE("A plan that holds only the name of its target uses it, or warns", "[machines]") {
  const Target bow = Target::named("bow");
  const planner::PlanFile changed = planOnWideBow();
  const planner::PlanFile plain = planner::PlanFile::fromJson(changed.json(), builtins(), bow);
  CHECK(readWithoutKeys(plain, "bow").json() == plain.json());
  CHECK(warnsOf(readWithoutKeys(changed, "bow"), std::to_string(changed.plan.cycles())));
  CHECK(warnsOf(readWithoutKeys(plain, "mine"), "'mine', which is not built in"));
}

TEST_CASE("A saved program is read on its own target or another", "[machines]") {
  const planner::PlanFile made = planOnWideBow();
  const TemporaryFolder folder;
  graph::ProgramFile{planner::Planner(builtins(), made.target).lower(made.plan), made.target}.save(
      folder.path("p.json"));
  const auto read = graph::ProgramFile::fromFile(folder.path("p.json"), builtins());
  CHECK(graph::costOf(read.program, builtins(), read.target).cycles == made.plan.cycles());

  const std::string text = R"({"target":"ipu1","steps":[{"copy":[{"tiles":"all","bytes":8}]}]})";
  const auto tilesOn = [&](const std::optional<Target>& instead) {
    const auto file = graph::ProgramFile::fromJson(text, builtins(), instead);
    return std::get<graph::Copy>(file.program.at(0)).copies.at(0).tiles.count;
  };
  CHECK(tilesOn({}) == 1216);
  CHECK(tilesOn(made.target) == 8);
}

} // namespace
} // namespace vcost::testing

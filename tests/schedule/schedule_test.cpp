#include "schedule/schedule.hpp"

#include "support/testing.hpp"

#include <list>

namespace vcost::testing::schedules {
namespace {

using namespace model;

/// A schedule, with the launches that it refers to.
struct Planned : Schedule {
  using Schedule::Schedule;

  Timeline finished() {
    finish();
    return timeline();
  }

  std::list<Launch> launches;
};

void add(Planned& schedule, const char* stream, std::uint64_t cycles,
         const std::vector<std::size_t>& after = {}) {
  schedule.launches.push_back({.stream = stream, .phases = {.compute = cycles}});
  schedule.add({&schedule.launches.back(), 1}, after);
}

/// A kernel of 10, whose result is sent for 50 while a kernel of 30 runs, and then one that needs
/// both.
void addDiamond(Planned& schedule, std::size_t first = 0) {
  add(schedule, "compute", 10);
  add(schedule, "link:a", 50, {first});
  add(schedule, "compute", 30, {first});
  add(schedule, "compute", 5, {first + 1, first + 2});
}

std::uint64_t exposedCycles(const Timeline& timeline) {
  std::uint64_t cycles = 0;
  for (const Launch& launch : timeline.launches) {
    cycles += exposedPhases(launch).total();
  }
  return cycles;
}

TEST_CASE("A collective runs beside what does not need it, if the runtime overlaps", "[schedule]") {
  const bool overlaps = GENERATE(true, false);
  Planned schedule(overlaps, 4);
  addDiamond(schedule);
  CHECK(schedule.runningWith(1) == std::pair<std::size_t, std::size_t>(1, overlaps ? 2 : 1));
  const Timeline timeline = schedule.finished();
  CHECK(timeline.cycles == (overlaps ? 10 + 50 + 5 : 10 + 50 + 30 + 5));
  CHECK(timeline.launches[1].hidden == (overlaps ? 30 : 0));
  CHECK(timeline.launches[3].waitsFor == std::vector<std::size_t>{1, 2});
  CHECK(exposedCycles(timeline) == timeline.cycles);
}

TEST_CASE("Each link takes its collectives in turn, beside the other links", "[schedule]") {
  Planned schedule(true, 3);
  add(schedule, "link:a", 20);
  add(schedule, "link:a", 20);
  add(schedule, "link:b", 30);
  const Timeline timeline = schedule.finished();
  CHECK(timeline.cycles == 40);
  CHECK(timeline.launches[2].start == 0);
  CHECK(exposedCycles(timeline) == 40);
}

TEST_CASE("A loop repeats the schedule of its body, and so does a whole timeline", "[schedule]") {
  Planned schedule(true, 6);
  add(schedule, "link:a", 7);
  schedule.beginLoop(3);
  addDiamond(schedule, 1);
  schedule.endLoop();
  add(schedule, "compute", 1);
  const Timeline once = schedule.finished();
  CHECK(once.cycles == 7 + (3 * 65) + 1);
  CHECK(once.launches[2].runs == 3);
  CHECK(once.launches.back().start == 7 + (3 * 65));

  Timeline all;
  append(all, once, 1);
  append(all, once, 10);
  CHECK(all.cycles == 11 * once.cycles);
  CHECK(exposedCycles(all) == all.cycles);
  CHECK(all.launches[6].start == once.cycles);
}

} // namespace
} // namespace vcost::testing::schedules

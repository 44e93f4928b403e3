#include "poplin/conv_work.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::poplin {

void rejectWorklists(std::string_view problem) {
  throw Error(ErrorCode::BadField,
              fmt::format("field 'worklists' {}; or give 'outputPositions' instead", problem),
              "worklists");
}

void rejectPartialRun(const RunFormat& format, std::size_t numbers) {
  rejectWorklists(fmt::format("has a row of {} numbers, but needs {} for each run ({})", numbers,
                              format.numbers, format.contents));
}

void rejectWorklistRows(std::size_t rows, Count kernelPositions, Count workers) {
  rejectWorklists(
      fmt::format("has {} rows, but needs one for each of the {} workers{}", rows, workers.value(),
                  kernelPositions == 1
                      ? ""
                      : fmt::format(" at each of {} kernel positions", kernelPositions.value())));
}

void rejectSingleRuns(const RunFormat& format, std::size_t numbers, Count workers) {
  rejectWorklists(fmt::format("has {} numbers, but needs {} ({}) for each of the {} workers",
                              numbers, format.numbers, format.contents, workers.value()));
}

} // namespace vcost::poplin

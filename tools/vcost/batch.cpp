#include "commands/batch.hpp"

#include "console.hpp"
#include "io/query.hpp"
#include "shared_options.hpp"

#include <fmt/core.h>

#include <atomic>

namespace vcost::cli {
namespace {

Exit batch(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);

  const bool strict = invocation.has("--strict");
  std::atomic<std::size_t> warned = 0;
  const auto answerLine = [&, targets = chosenTargets(invocation, registry),
                           query = io::Query()](io::Json line, io::JsonWriter& result) mutable {
    io::readQuery(line, targets, query);
    const io::Answer answer = io::answer(registry, query, strict);
    io::writeAnswer(result, answer, *query.target);
    if (!answer.warnings.empty()) {
      ++warned;
    }
  };
  io::LineReader input(invocation.one("file"));
  const commands::BatchTotals totals =
      commands::runBatch(input, answerLine, print, invocation.count("--jobs", 1));
  if (warned != 0) {
    printMessage("warning",
                 fmt::format("{} of {} results have warnings", warned.load(), totals.lines));
  }
  return reportBatch(totals);
}

} // namespace

Command batchCommand() {
  return {"batch", "Answer one JSON query a line", batchOptions() + sharedOptions(), batch};
}

} // namespace vcost::cli

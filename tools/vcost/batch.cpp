#include "query/batch.hpp"

#include "console.hpp"
#include "query/query.hpp"
#include "shared_options.hpp"

#include <fmt/core.h>

namespace vcost::cli {
namespace {

Exit batch(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  query::TargetChooser targets = chosenTargets(invocation);
  const bool strict = invocation.has("--strict");
  query::Query query;
  std::size_t warned = 0;
  const auto answerLine = [&](io::Json line, io::JsonWriter& result) {
    query::readQuery(line, targets, query);
    const query::Answer answer = query::answer(registry, query, strict);
    query::writeAnswer(result, answer, *query.target);
    warned += answer.warnings.empty() ? 0U : 1U;
  };
  io::LineReader input(invocation.one("file"));
  const query::BatchTotals totals = query::runBatch(input, answerLine, print);
  if (warned != 0) {
    printMessage("warning", fmt::format("{} of {} results have warnings", warned, totals.lines));
  }
  return reportBatch(totals);
}

} // namespace

Command batchCommand() {
  const Options own{{"file", Takes::OneRequired, "", "JSON Lines; - is standard input"}};
  return {"batch", "Answer one JSON query a line", own + sharedOptions(), batch};
}

} // namespace vcost::cli

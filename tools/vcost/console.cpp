#include "console.hpp"

#include "core/text.hpp"
#include "io/file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace vcost::cli {

void print(std::string_view text) { io::writeAll(STDOUT_FILENO, text, "standard output"); }

void present(const Invocation& invocation, const std::vector<Output>& outputs,
             const std::function<std::string()>& summary) {
  bool printed = false;
  for (const auto& [flag, contents] : outputs) {
    if (invocation.one(flag) == "-") {
      print(contents());
      printed = true;
    } else if (invocation.has(flag)) {
      io::writeFile(invocation.one(flag), contents());
    }
  }
  if (!printed) {
    print(summary());
  }
}

void printMessage(std::string_view kind, std::string_view message) {
  printVerbatim(kind, printable(message));
}

void printWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    printMessage("warning", warning);
  }
}

void printVerbatim(std::string_view kind, std::string_view message) noexcept {
  // Not fmt, which allocates: this also reports running out of memory.
  std::fprintf(stderr, "vcost: %.*s: %.*s\n", static_cast<int>(kind.size()), kind.data(),
               static_cast<int>(message.size()), message.data());
}

void showProgress(std::string_view activity, std::size_t done, std::size_t total) {
  if (isatty(STDERR_FILENO) != 0) {
    // The cursor goes back to the margin, so that an error overwrites the count.
    fmt::print(stderr, "\x1b[K{}\r",
               done == total ? "" : fmt::format("{} {} of {}", activity, done, total));
  }
}

Exit reportBatch(commands::BatchTotals totals) {
  if (totals.failed == 0) {
    return Exit::Success;
  }
  printMessage("error", fmt::format("{} of {} lines failed", totals.failed, totals.lines));
  return Exit::BadInput;
}

} // namespace vcost::cli

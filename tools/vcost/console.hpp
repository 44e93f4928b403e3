#pragma once

#include "command.hpp"
#include "commands/batch.hpp"

#include <string_view>

namespace vcost::cli {

/// Writes to standard output at once. Throws Io if that fails.
void print(std::string_view text);

/// What a flag such as `--html FILE` saves.
struct Output {
  std::string flag;
  std::function<std::string()> contents;
};

/// Saves each output that was asked for, then prints `summary`. An output whose path is "-" is
/// printed in its place.
void present(const Invocation& invocation, const std::vector<Output>& outputs,
             const std::function<std::string()>& summary);

/// Writes "vcost: `kind`: `message`" to standard error, made `printable`.
void printMessage(std::string_view kind, std::string_view message);
/// The same for each warning.
void printWarnings(const std::vector<std::string>& warnings);
/// The same for a message that holds no text of the user's. It allocates nothing.
void printVerbatim(std::string_view kind, std::string_view message) noexcept;

/// Keeps a count on one line of standard error, if that is a terminal, and clears it at the end.
void showProgress(std::string_view activity, std::size_t done, std::size_t total);

/// Says how many lines failed, if any did.
[[nodiscard]] Exit reportBatch(commands::BatchTotals totals);

} // namespace vcost::cli

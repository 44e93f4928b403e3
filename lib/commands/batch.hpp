#pragma once

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "io/line_reader.hpp"

#include <cstddef>
#include <functional>
#include <string_view>

namespace vcost::commands {

/// Writes the members of the result object for one line. It may throw an Error before it writes.
using LineHandler = std::function<void(io::Json line, io::JsonWriter& result)>;

struct BatchTotals {
  std::size_t lines = 0;
  std::size_t failed = 0;
};

/// Answers JSON Lines with JSON Lines, in order: a result or an error for each line that is not
/// blank, with the line's "id". `write` gets the results of all input so far before more is
/// awaited. Each thread calls its own copy of `handle`. There are `jobs` of them, or as many as the
/// limits of the process leave room for.
BatchTotals runBatch(io::LineReader& input, const LineHandler& handle,
                     const std::function<void(std::string_view)>& write, std::size_t jobs = 1);

} // namespace vcost::commands

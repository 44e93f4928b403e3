#pragma once

// Planning problems as JSON. Failures throw BadInput and name the key.

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/planner.hpp"

#include <string>
#include <vector>

namespace vcost::planner {

/// A list, or a single number that stands for the same along each of `dims` dimensions.
[[nodiscard]] std::vector<std::uint64_t> readExtents(io::Json json, std::size_t dims);

/// Also allows the keys that belong to a line of a batch: "target", "id", "expect" and "note".
[[nodiscard]] Problem readProblem(io::Json json);

/// The JSON of a problem that is given as "key=value", where a list needs no brackets.
[[nodiscard]] std::string problemJsonFrom(std::string_view operation,
                                          const std::vector<std::string>& assignments);

void writeProblem(io::JsonWriter& json, const Problem& problem);

} // namespace vcost::planner

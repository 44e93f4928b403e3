#pragma once

// Planning problems as JSON. Failures throw BadInput and name the key.

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/planner.hpp"

#include <vector>

namespace vcost::planner {

/// A list, or a single number that stands for the same along each of `dims` dimensions.
[[nodiscard]] std::vector<std::uint64_t> readExtents(io::Json json, std::size_t dims);

/// Whether one value of this key of a problem may be a list.
[[nodiscard]] bool takesList(std::string_view key);

/// Also allows the keys that belong to a line of a batch: "target", "id", "expect" and "note".
[[nodiscard]] Problem readProblem(io::Json json);

void writeProblem(io::JsonWriter& json, const Problem& problem);

} // namespace vcost::planner

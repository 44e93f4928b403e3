#pragma once

#include "core/answer.hpp"
#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "io/target_chooser.hpp"
#include "vcost/registry.hpp"

#include <string_view>

namespace vcost::io {

struct Query {
  std::string_view vertex;
  const Target* target = nullptr;
  Fields fields;
};

/// Whether a line of JSON Lines is a comment, or the fence around a pasted block.
[[nodiscard]] bool isRemarkLine(std::string_view line);

/// Reads a query object into `query`, which refers to `json` and to `targets`.
void readQuery(Json json, TargetChooser& targets, Query& query);

using vcost::Answer;

[[nodiscard]] Answer answer(const Registry& registry, const Query& query, bool strict);

/// Per cycle of the target's clock.
[[nodiscard]] double flopsPerCycle(const Result& result, const Target& target);

/// Writes the members of a result object.
void writeAnswer(JsonWriter& json, const Answer& answer, const Target& target);

/// Writes the "error" member. A `line` of zero is left out.
void writeError(JsonWriter& json, const Error& error, std::size_t line, Speller speller);

} // namespace vcost::io

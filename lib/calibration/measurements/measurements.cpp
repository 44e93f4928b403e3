#include "calibration/measurements/measurements.hpp"

#include "calibration/measurements/measurement_table.hpp"
#include "calibration/measurements/vertex_speller.hpp"
#include "core/text.hpp"
#include "io/csv_reader.hpp"
#include "io/line_reader.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::calibration {
namespace {

bool looksLikeJson(std::string_view text) {
  while (io::isRemarkLine(text)) {
    text = trimmed(text);
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
  const std::size_t first = text.find_first_not_of(" \t\r\n[");
  return first != std::string_view::npos && text[first] == '{';
}

io::LineBlock asLines(std::string_view text) {
  io::checkLineLengths(text);
  io::LineBlock block;
  block.text.reserve(text.size() + 1);
  for (std::size_t i = 0; i != text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) {
      block.text += text[i] == '\r' ? '\n' : text[i];
    }
  }
  block.text += '\n';
  return block;
}

/// As many as a table may have.
std::size_t countQueries(const io::LineBlock& lines) {
  std::size_t count = 0;
  io::forEachLine(lines, [&](std::string_view line, std::size_t /*number*/) {
    if (!io::isRemarkLine(line) && ++count > io::CsvTable::kMostRows) {
      throw Error(ErrorCode::Limit,
                  fmt::format("a file may have at most {} measurements", io::CsvTable::kMostRows));
    }
  });
  return count;
}

double expectedCycles(io::Json query) {
  const std::optional<io::Json> expect = query.find("expect");
  const std::optional<io::Json> cycles = expect ? expect->object().find("cycles") : std::nullopt;
  if (!cycles) {
    throw Error(ErrorCode::BadInput,
                R"(the query has no measured cycles; add "expect":{"cycles":1234})", "expect");
  }
  if (!isMeasurable(cycles->real())) {
    cycles->reject(kMeasurableCycles);
  }
  return cycles->real();
}

std::vector<Measurement> readMeasuredQueries(std::string_view text, VertexSpeller& vertices,
                                             io::TargetChooser& targets) {
  if (trimmed(text).starts_with('[')) {
    throw Error(ErrorCode::BadInput, "it is a JSON list, but it must have one query to a line; "
                                     "convert it with jq -c '.[]'");
  }
  const io::LineBlock lines = asLines(text);
  std::vector<Measurement> measurements;
  measurements.reserve(countQueries(lines));
  io::JsonParser parser;
  io::forEachLine(lines, [&](std::string_view line, std::size_t number) {
    if (io::isRemarkLine(line)) {
      return;
    }
    try {
      const io::Json json = parser.parse(line);
      io::Query query;
      io::readQuery(json, targets, query);
      measurements.push_back({vertices.spell(query.vertex).name, std::move(query.fields),
                              *query.target, expectedCycles(json), number});
    } catch (const Error& error) {
      throw error.within(fmt::format("line {}", number));
    }
  });
  return measurements;
}

} // namespace

std::vector<Measurement> readMeasurements(const std::string& path, const Registry& registry,
                                          io::TargetChooser& targets,
                                          std::vector<std::string>* warnings) {
  const std::string text = io::readText(path);
  const std::string source = sourceName(path);
  VertexSpeller vertices(registry);
  std::vector<Measurement> measurements;
  std::vector<std::string> leftOut;
  try {
    measurements = looksLikeJson(text) ? readMeasuredQueries(text, vertices, targets)
                                       : readMeasurementTable(text, vertices, targets, leftOut);
  } catch (const Error& error) {
    throw error.within(source);
  }
  if (measurements.empty()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("{}: the table has a header but no measurements{}", source,
                            leftOut.empty() ? "" : "; " + leftOut.front()));
  }
  if (warnings != nullptr) {
    for (const std::string& reason : leftOut) {
      warnings->push_back(fmt::format("{}: {}", source, reason));
    }
  }
  return measurements;
}

std::string sourceName(const std::string& path) {
  return path == "-" ? "standard input" : printable(path);
}

} // namespace vcost::calibration

#include "calibration/measurements/measurements.hpp"

#include "calibration/measurements/measured_time.hpp"
#include "calibration/measurements/measurement_table.hpp"
#include "calibration/measurements/vertex_speller.hpp"
#include "calibration/trace/trace.hpp"
#include "core/text.hpp"
#include "io/csv_reader.hpp"
#include "io/line_reader.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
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

void readExpected(io::Json query, const SpelledVertex& vertex, Measurement& measurement) {
  const std::optional<io::Json> expect = query.find("expect");
  for (const auto& [key, unit] :
       {std::pair("cycles", TimeUnit::Cycles), std::pair("seconds", TimeUnit::Seconds)}) {
    if (const std::optional<io::Json> time = expect ? expect->object().find(key) : std::nullopt) {
      if (!setTime(measurement, vertex, time->real(), unit)) {
        time->reject(measurableTime(unit));
      }
      return;
    }
  }
  throw Error(ErrorCode::BadInput,
              R"(the query has no measured cycles or seconds; add "expect":{"cycles":1234})",
              "expect");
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
      const SpelledVertex& vertex = vertices.spell(query.vertex);
      measurements.push_back({vertex.name, std::move(query.fields), *query.target, 0, number});
      readExpected(json, vertex, measurements.back());
    } catch (const Error& error) {
      throw error.within(fmt::format("line {}", number));
    }
  });
  return measurements;
}

/// `read` takes a list for the reasons why it leaves rows out.
template <typename Read>
std::vector<Measurement> readSource(const std::string& source, std::vector<std::string>* warnings,
                                    const Read& read) {
  std::vector<Measurement> measurements;
  std::vector<std::string> leftOut;
  try {
    measurements = read(leftOut);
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
  for (Measurement& measurement : measurements) {
    measurement.file = source;
  }
  return measurements;
}

} // namespace

std::string Measurement::place() const {
  return fmt::format("{}{}line {}", file, file.empty() ? "" : ": ", line);
}

std::vector<Measurement> readMeasurements(const std::vector<std::string>& paths,
                                          const Registry& registry, io::TargetChooser& targets,
                                          std::vector<std::string>* warnings,
                                          std::vector<trace::Summary>* traces,
                                          std::string_view text) {
  VertexSpeller vertices(registry);
  std::vector<Measurement> all;
  const auto readText = [&](std::string_view rows, std::vector<std::string>& leftOut) {
    return looksLikeJson(rows) ? readMeasuredQueries(rows, vertices, targets)
                               : readMeasurementTable(rows, vertices, targets, leftOut);
  };
  if (!text.empty()) {
    all = readSource("the rows", warnings, [&](auto& leftOut) { return readText(text, leftOut); });
  }
  for (const std::string& path : paths) {
    UnpackedFile file(path, trace::kLookahead);
    const std::string source = path == "-" ? "standard input" : printable(path);
    std::vector<Measurement> more = readSource(source, warnings, [&](auto& leftOut) {
      if (!trace::looksLikeTrace(file.start())) {
        file.limitTo(io::kLargestTextFile);
        return readText(file.whole(), leftOut);
      }
      trace::Summary summary{.file = source};
      std::vector<Measurement> rows = trace::readTrace(file, registry, targets, summary, leftOut);
      if (traces != nullptr) {
        traces->push_back(std::move(summary));
      }
      return rows;
    });
    std::move(more.begin(), more.end(), std::back_inserter(all));
  }
  if (all.empty()) {
    throw Error(ErrorCode::BadInput, "no file of measurements is given");
  }
  return all;
}

std::vector<Measurement> readCalibrationRows(const std::vector<std::string>& paths,
                                             const Registry& registry, io::TargetChooser& targets,
                                             std::vector<std::string>& warnings,
                                             std::vector<trace::Summary>& traces,
                                             std::string_view text) {
  std::vector<Measurement> rows =
      readMeasurements(paths, registry, targets, &warnings, &traces, text);
  const std::size_t slow =
      std::erase_if(rows, [](const Measurement& row) { return !row.calibrates; });
  const std::string reason =
      fmt::format("element-wise kernels that PyTorch does not vectorise say "
                  "little of the card, so they are left out of the fit: {} of {} rows",
                  slow, slow + rows.size());
  if (rows.empty()) {
    throw Error(ErrorCode::BadInput, reason);
  }
  if (slow != 0) {
    warnings.push_back(reason);
  }
  return rows;
}

} // namespace vcost::calibration

#include "commands/profiler_report.hpp"

#include "core/text.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {
namespace {

namespace profiler = calibration::trace;

/// The name of a kernel may fill a page.
std::string briefName(std::string_view name) {
  constexpr std::size_t kLongest = 48;
  name.remove_prefix(name.starts_with("void ") ? 5 : 0);
  std::size_t length = 0;
  while (length < std::min(name.size(), kLongest)) {
    length += firstCharacter(name.substr(length)).length;
  }
  return std::string(name.substr(0, length)) + (length < name.size() ? "..." : "");
}

std::string slowestKernelsText(const profiler::Summary& trace) {
  constexpr std::size_t kShown = 10;
  render::Table table("rrrrrll", 2);
  table.add({"ratio", "measured", "estimated", "runs", "share", "operator", "query"});
  std::size_t shown = 0;
  for (const profiler::TracedKernel& kernel : trace.kernels) {
    if (kernel.slowdown() <= 1 || shown == kShown) {
      break;
    }
    ++shown;
    std::string query = kernel.vertex;
    for (const Field& field : kernel.fields) {
      query += fmt::format(" {}={}", field.name(), field.view().text());
    }
    table.add({fmt::format("{:.2f}", kernel.slowdown()),
               render::withPrefix(kernel.medianSeconds, "s"),
               render::withPrefix(kernel.estimatedSeconds, "s"), std::to_string(kernel.runs),
               render::percent(kernel.totalSeconds / trace.kernelSeconds),
               briefName(kernel.operatorName), query});
  }
  return shown == 0 ? "" : "\nSlowest against their estimates\n" + table.text();
}

std::string uncoveredText(const profiler::Summary& trace) {
  constexpr std::size_t kShown = 5;
  render::Table table("rrrll", 2);
  table.add({"time", "runs", "share", "operator", "reason"});
  for (const profiler::Uncovered& each :
       std::span(trace.uncovered).first(std::min(kShown, trace.uncovered.size()))) {
    table.add({render::withPrefix(each.seconds, "s"), std::to_string(each.runs),
               render::percent(each.seconds / trace.kernelSeconds), briefName(each.name),
               each.reason});
  }
  return trace.uncovered.empty() ? "" : "\nLongest of those not covered\n" + table.text();
}

void writeTracedKernel(io::JsonWriter& json, const profiler::TracedKernel& kernel) {
  json.beginObject().member("vertex", kernel.vertex).member("fields", kernel.fields);
  json.member("operator", kernel.operatorName).member("kernel", kernel.kernelName);
  json.member("line", kernel.line).member("runs", kernel.runs);
  json.member("totalSeconds", kernel.totalSeconds).member("measuredSeconds", kernel.medianSeconds);
  json.member("estimatedSeconds", kernel.estimatedSeconds).member("ratio", kernel.slowdown());
  json.member("calibrates", kernel.calibrates).endObject();
}

} // namespace

std::string profilerText(std::span<const profiler::Summary> traces) {
  std::string text;
  for (const profiler::Summary& trace : traces) {
    text += fmt::format("\n{}: {}, estimated as {}\nThe measurements cover {} of {} in kernels.\n",
                        trace.file, trace.device.empty() ? "a GPU" : printable(trace.device),
                        printable(trace.target),
                        render::percent(trace.coveredSeconds / trace.kernelSeconds),
                        render::withPrefix(trace.kernelSeconds, "s"));
    text += slowestKernelsText(trace) + uncoveredText(trace);
  }
  return text;
}

void writeProfilerTraces(io::JsonWriter& json, std::span<const profiler::Summary> traces) {
  if (traces.empty()) {
    return;
  }
  json.key("traces").beginArray();
  for (const profiler::Summary& trace : traces) {
    json.beginObject().member("file", trace.file).member("device", trace.device);
    json.member("target", trace.target).member("kernelSeconds", trace.kernelSeconds);
    json.member("coveredSeconds", trace.coveredSeconds);
    json.member("coveredPercent", 100 * trace.coveredSeconds / trace.kernelSeconds);
    json.key("kernels").beginArray();
    for (const profiler::TracedKernel& kernel : trace.kernels) {
      writeTracedKernel(json, kernel);
    }
    json.endArray().key("uncovered").beginArray();
    for (const profiler::Uncovered& each : trace.uncovered) {
      json.beginObject().member("operator", each.name).member("reason", each.reason);
      json.member("runs", each.runs).member("seconds", each.seconds).endObject();
    }
    json.endArray().endObject();
  }
  json.endArray();
}

} // namespace vcost::commands

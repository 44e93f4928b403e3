#include "calibration/trace/trace.hpp"

#include "calibration/measurements/measured_time.hpp"
#include "calibration/numbers.hpp"
#include "calibration/trace/operators.hpp"
#include "core/text.hpp"
#include "io/csv_reader.hpp"
#include "io/json_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace vcost::calibration::trace {
namespace {

void checkRecording(const Events& events) {
  constexpr std::string_view kHow = "record it with torch.profiler.profile(activities="
                                    "[ProfilerActivity.CPU, ProfilerActivity.CUDA], "
                                    "record_shapes=True)";
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) {
      throw Error(ErrorCode::BadInput, fmt::format("the trace has no {}; {}", what, kHow));
    }
  };
  require(!events.kernels.empty(), "GPU kernels");
  require(!events.operators.empty(), "operators");
  // Collectives have arguments even without shapes, and old traces have empty lists.
  const auto hasShapes = [](const Event& op) {
    return op.arguments != nullptr && op.arguments->starts_with(R"({"Input Dims":[[)");
  };
  require(std::ranges::any_of(events.operators, hasShapes), "shapes");
}

/// ROCm counts the CPUs too when it numbers a kernel's device, which may then not be listed.
Device deviceOf(const Events& events, std::uint32_t id) {
  if (events.devices.empty()) {
    return {};
  }
  const auto found = events.devices.find(id);
  return (found == events.devices.end() ? events.devices.begin() : found)->second;
}

Device busiestDevice(const Events& events) {
  std::map<std::uint32_t, double> busy;
  for (const Event& kernel : events.kernels) {
    busy[kernel.device] += kernel.duration;
  }
  return deviceOf(events,
                  std::ranges::max_element(busy, {}, &decltype(busy)::value_type::second)->first);
}

Target targetFor(const Device& device, io::TargetChooser& targets) {
  targets.turnTo("gpu::Matmul<f16>");
  if (targets.isFallbackGiven()) {
    targets.fallback().requireKind("gpu");
    return targets.fallback();
  }
  const std::optional<std::string> card = builtinCard(device);
  if (!card) {
    throw Error(ErrorCode::BadTarget,
                fmt::format("{}; give --target a target file, which `python -m vcost.measure` "
                            "writes when it is run on that card, or the nearest of `vcost targets`",
                            device.name.empty()
                                ? "the trace does not name its card"
                                : fmt::format("its card, {} with {} SMs, is no built-in target",
                                              inQuotes(device.name), device.sms)));
  }
  return targets.choose(io::JsonBuilder().text(*card).root());
}

/// Gathers the runs of each query, and those that have none.
class Tally {
public:
  Tally(const Events& events, Summary& summary) : events_(&events), summary_(&summary) {}

  void add(const Run& run) {
    summary_->kernelSeconds += run.seconds();
    try {
      Query query = queryOf(run, *events_);
      if (run.isOverlapped) {
        leaveOut("it overlaps a kernel of another stream");
      }
      if (deviceOf(*events_, run.kernels.front()->device).name != summary_->device) {
        leaveOut("it ran on another kind of card");
      }
      keep(run, std::move(query));
    } catch (const Error& error) {
      miss(*run.owner->name, error.what(), 1, run.seconds());
    }
    if (groups_.size() > io::CsvTable::kMostRows) {
      throw Error(ErrorCode::Limit,
                  fmt::format("a file may have at most {} measurements", io::CsvTable::kMostRows));
    }
  }

  /// Completes the summary.
  std::vector<Measurement> measurements(const Registry& registry, const Target& target) {
    std::vector<Measurement> rows;
    rows.reserve(groups_.size());
    summary_->kernels.reserve(groups_.size());
    while (!groups_.empty()) { // Each is freed in turn, as there may be very many.
      Group group = std::move(groups_.extract(groups_.begin()).mapped());
      TracedKernel& kernel = group.kernel;
      kernel.medianSeconds = medianOf(std::move(group.seconds));
      try {
        const VertexType type = registry.resolve(kernel.vertex);
        kernel.estimatedSeconds = type.estimate(kernel.fields, target).seconds(target);
        Measurement row{type.name(), kernel.fields, target, 0, kernel.line};
        row.calibrates = kernel.calibrates;
        if (!setTime(row, {type.name(), type}, kernel.medianSeconds, TimeUnit::Seconds)) {
          leaveOut("the trace gives it no measurable time");
        }
        rows.push_back(std::move(row));
        summary_->coveredSeconds += kernel.totalSeconds;
        summary_->kernels.push_back(std::move(kernel));
      } catch (const Error& error) {
        miss(kernel.operatorName, error.what(), kernel.runs, kernel.totalSeconds);
      }
    }
    for (auto& [key, each] : missed_) {
      summary_->uncovered.push_back(std::move(each));
    }
    std::ranges::stable_sort(summary_->kernels, std::greater(), &TracedKernel::slowdown);
    std::ranges::stable_sort(summary_->uncovered, std::greater(), &Uncovered::seconds);
    std::ranges::stable_sort(rows, {}, &Measurement::line);
    return rows;
  }

  [[nodiscard]] const std::set<std::string_view>& assumptions() const { return assumptions_; }

private:
  struct Group {
    TracedKernel kernel;
    std::vector<double> seconds;
  };

  void keep(const Run& run, Query query) {
    std::string key = fmt::format("{} {}", query.vertex, query.calibrates);
    for (const Field& field : query.fields) {
      key += fmt::format(" {}={}", field.name(), field.view().text());
    }
    if (!query.assumption.empty()) {
      assumptions_.insert(query.assumption);
    }
    Group& group = groups_[key];
    if (group.seconds.empty()) {
      group.kernel = {std::move(query.vertex),   std::move(query.fields), *run.owner->name,
                      *run.longestKernel().name, run.owner->line,         query.calibrates};
    }
    group.seconds.push_back(run.seconds());
    ++group.kernel.runs;
    group.kernel.totalSeconds += run.seconds();
  }

  void miss(const std::string& name, const std::string& reason, std::size_t runs, double seconds) {
    Uncovered& each = missed_.try_emplace({name, reason}, Uncovered{name, reason}).first->second;
    each.runs += runs;
    each.seconds += seconds;
  }

  const Events* events_;
  Summary* summary_;
  std::map<std::string, Group> groups_;
  std::map<std::pair<std::string, std::string>, Uncovered> missed_;
  std::set<std::string_view> assumptions_;
};

} // namespace

bool looksLikeTrace(std::string_view start) {
  const auto hasKey = [&](std::string_view key) {
    const std::size_t at = start.find(key);
    return at != std::string_view::npos && trimmed(start.substr(at + key.size())).starts_with(':');
  };
  const bool startsAsJson = trimmed(start).find_first_of("{/") == 0; // Or with a comment.
  return startsAsJson && (hasKey(R"("traceEvents")") || hasKey(R"("deviceProperties")"));
}

std::vector<Measurement> readTrace(UnpackedFile& file, const Registry& registry,
                                   io::TargetChooser& targets, Summary& summary,
                                   std::vector<std::string>& warnings) {
  file.limitTo(kLargestTrace);
  const Events events(file);
  checkRecording(events);
  const Device device = busiestDevice(events);
  const Target target = targetFor(device, targets);
  summary.device = device.name;
  summary.target = target.name();

  Tally tally(events, summary);
  for (const Run& run : runsOf(events)) {
    tally.add(run);
  }
  std::vector<Measurement> rows = tally.measurements(registry, target);
  if (rows.empty()) {
    const Uncovered& longest = summary.uncovered.front();
    throw Error(ErrorCode::BadInput,
                fmt::format("none of the trace's kernels gives a measurement. The longest is {}: "
                            "{}. Record eager PyTorch, without CUDA graphs",
                            inQuotes(longest.name), longest.reason));
  }
  warnings.insert(warnings.end(), tally.assumptions().begin(), tally.assumptions().end());
  return rows;
}

} // namespace vcost::calibration::trace

#include "commands/calibrate_runtime.hpp"

#include "commands/calibrate.hpp"
#include "commands/model/reporter.hpp"
#include "core/text.hpp"
#include "io/line_reader.hpp"
#include "io/query.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "work/runtime_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace vcost::commands {
namespace {

using calibration::ErrorStatistics;
using calibration::TimedRun;

/// One command, which can be repeated under other runtimes.
class Rerun {
public:
  Rerun(ModelRequest request, const Registry& registry)
      : request_(std::move(request)), coster_(registry, request_.targets.front()),
        reporter_(request_, request_.subjects.front(), coster_) {
    checkRequest(request_);
    if (request_.isSweep() || request_.subjects.size() * request_.targets.size() != 1) {
      throw Error(ErrorCode::BadInput, "a run is of one file on one target, and is no sweep");
    }
    request_.strict = true; // Or the fit would absorb the time of unmodelled nodes.
  }

  /// A rate counts as the time of one token.
  double secondsUnder(const model::Runtime& runtime, std::string_view figure) {
    if (const std::string file = runtimeFile(runtime, {}); std::exchange(latest_, file) != file) {
      request_.options.runtime = runtime;
      const Grid grid = request_.grid();
      std::vector<std::string> warnings;
      const NetworkReport report =
          reporter_.report(grid.firstTargets(warnings), grid.firstValues());
      const model::NetworkCost& cost = report.costs.front();
      const model::GenerationTimes times = cost.generation.value_or(model::GenerationTimes());
      const double rate = cost.training ? cost.training->tokensPerSecond : times.tokensPerSecond;
      seconds_ = {cost.seconds(), times.firstTokenSeconds, times.secondsPerToken,
                  rate == 0 ? 0 : 1 / rate};
    }
    const double seconds = seconds_.at(
        static_cast<std::size_t>(std::ranges::find(kTimedFigures, figure) - kTimedFigures.begin()));
    if (seconds == 0 && figure != "seconds") {
      throw Error(ErrorCode::BadInput, "its result has no " + inQuotes(figure));
    }
    return seconds;
  }

private:
  ModelRequest request_;
  model::Coster coster_;
  Reporter reporter_;
  /// The runtime that was last tried, and its figures.
  std::string latest_;
  std::array<double, kTimedFigures.size()> seconds_{};
};

std::vector<TimedRun> runsOf(io::Json row, const std::filesystem::path& folder,
                             const model::Runtime& runtime, const ModelReader& read) {
  const io::Json measured = row.object().find("expect").value_or(row).object();
  Figures figures;
  for (const std::string_view key : kTimedFigures) {
    if (const std::optional<io::Json> figure = measured.find(key)) {
      if (figure->real() <= 0) {
        figure->reject("above zero");
      }
      figures.emplace_back(key, figure->real());
    }
  }
  if (figures.empty()) {
    static_cast<void>(measured.at("seconds")); // Throws, and names the missing key.
  }
  std::vector<std::string> words{(folder / row.at("file").string()).string()};
  if (const std::optional<io::Json> args = row.find("args")) {
    for (const io::Json word : args->array()) {
      words.emplace_back(word.is(io::JsonKind::Number) ? word.literal() : word.string());
    }
  }
  auto [request, registry] = read(words);
  return timedRuns(words.front(), std::move(request), registry, figures, runtime);
}

std::vector<std::pair<const char*, ErrorStatistics>> errorsOf(const calibration::RuntimeFit& fit) {
  std::vector all{std::pair("before", fit.before), std::pair("fitted", fit.fitted)};
  if (fit.leftOut) {
    all.emplace_back("leftOut", *fit.leftOut);
  }
  return all;
}

std::vector<model::RuntimeNumber> fittedNumbers(calibration::RuntimeFit& fit) {
  std::vector<model::RuntimeNumber> numbers = numbersOf(fit.runtime);
  std::erase_if(numbers, [&](const auto& n) { return std::ranges::count(fit.keys, n.key) == 0; });
  return numbers;
}

} // namespace

std::vector<TimedRun> timedRuns(const std::string& network, ModelRequest request,
                                const Registry& registry, const Figures& figures,
                                const model::Runtime& runtime) {
  if (const auto* own = std::get_if<std::string>(&request.options.runtime);
      own == nullptr || (!own->empty() && model::loadRuntime(*own).name != runtime.name)) {
    return {};
  }
  const auto rerun = std::make_shared<Rerun>(std::move(request), registry);
  std::vector<TimedRun> runs;
  for (const auto& [key, value] : figures) {
    static_cast<void>(rerun->secondsUnder(runtime, key)); // So that an error names its line.
    runs.push_back({network,
                    {},
                    key == "tokensPerSecond" ? 1 / value : value,
                    [rerun, figure = key](const model::Runtime& tried) {
                      return rerun->secondsUnder(tried, figure);
                    }});
  }
  return runs;
}

calibration::RuntimeFit calibrateRuntime(const model::Runtime& start,
                                         std::span<const TimedRun> runs,
                                         std::span<const std::string> keys) {
  calibration::RuntimeFit fit = calibration::fitRuntime(start, runs, keys);
  if (fit.fitted.median > kMostPlausibleError) {
    throw Error(
        ErrorCode::BadInput,
        "no runtime explains these times; check that they are in seconds, and their targets");
  }
  return fit;
}

calibration::RuntimeFit calibrateRuntime(const std::string& runtime,
                                         std::span<const std::string> files,
                                         std::span<const std::string> keys,
                                         const ModelReader& read) {
  const model::Runtime start = model::loadRuntime(runtime);
  std::vector<TimedRun> runs;
  for (const std::string& path : files) {
    const auto addRuns = [&](std::string_view line, std::size_t number) {
      const std::string place = fmt::format("{}:{}", path, number);
      if (trimmed(line).starts_with('[')) {
        throw Error(ErrorCode::BadInput, path + " is a list, but must have an object on each line");
      }
      if (io::isRemarkLine(line)) {
        return;
      }
      try {
        for (TimedRun& run : runsOf(io::JsonParser().parse(line),
                                    std::filesystem::path(path).parent_path(), start, read)) {
          run.place = place;
          runs.push_back(std::move(run));
        }
      } catch (const Error& error) {
        throw error.within(place);
      }
    };
    io::LineReader reader(path);
    for (io::LineBlock block; reader.next(block);) {
      if (block.tooLong) {
        throw io::lineTooLong().within(fmt::format("{}:{}", path, block.firstLine));
      }
      io::forEachLine(block, addRuns);
    }
  }
  return calibrateRuntime(start, runs, keys);
}

std::string runtimeFitText(calibration::RuntimeFit fit) {
  render::Table numbers("lr");
  for (const model::RuntimeNumber& number : fittedNumbers(fit)) {
    numbers.add({number.key, fmt::format("{}", *number.value)});
  }
  render::Table errors("lrr");
  errors.add({fmt::format("errors of {} runs", fit.before.count), "median", "90th percentile"});
  for (const auto& [name, each] : errorsOf(fit)) {
    errors.add({name == std::string_view("leftOut") ? "each network left out" : name,
                render::percent(each.median), render::percent(each.percentile90)});
  }
  return numbers.text() + '\n' + errors.text();
}

std::string runtimeFitJson(calibration::RuntimeFit fit) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject().member("runtime", fit.runtime.name).member("runs", fit.before.count);
    json.key("numbers").beginObject();
    for (const model::RuntimeNumber& number : fittedNumbers(fit)) {
      json.member(number.key, *number.value);
    }
    json.endObject();
    for (const auto& [name, each] : errorsOf(fit)) {
      writeErrors(json, name, each);
    }
    json.endObject();
  });
}

std::string runtimeFile(const model::Runtime& runtime, const std::string& note) {
  return io::indented([&](io::JsonWriter& json) { writeRuntime(json, runtime, note); });
}

} // namespace vcost::commands

#include "commands/model/search.hpp"

#include "commands/model/html.hpp"
#include "commands/model/summary.hpp"
#include "commands/spellers.hpp"
#include "core/literals.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "render/chart.hpp"
#include "render/units.hpp"
#include "vcost/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>

namespace vcost::commands {
namespace {

using model::Deployment;
using Words = std::vector<std::string>;

/// What the search chose for an option: a count, a flag or a word.
struct Choice {
  std::string option;
  ValueView value;
  std::string_view word{};

  [[nodiscard]] bool isFlag() const { return value.kind() == ValueView::Kind::Boolean; }
  [[nodiscard]] std::string text() const { return word.empty() ? value.text() : std::string(word); }
};

std::vector<Choice> choicesOf(const Deployment& layout) {
  const model::CostOptions& options = layout.options;
  std::vector<Choice> all{
      {"devices", options.devices}, {"stages", options.stages}, {"replicas", options.replicas}};
  if (const std::optional<model::Training>& training = options.training) {
    all.insert(all.end(),
               {{"microBatch", training->microBatch},
                {"interleave", training->interleave},
                {"sequenceParallel", training->sequenceParallel},
                {"shard", {}, kShards.at(static_cast<std::size_t>(training->shard))},
                {"recompute", {}, kRecomputes.at(static_cast<std::size_t>(training->recompute))}});
  } else {
    all.insert(all.end(), {{"expertDevices", layout.request.expertDevices},
                           {"concurrency", layout.request.concurrency.value_or(1)}});
  }
  return all;
}

std::string flagFor(const std::string& option) { return spellAsFlags(std::array{Hint{option}}); }

/// A search, with its answer.
class Found {
public:
  Found(SearchRequest request, std::vector<Target> targets, model::SearchResult result)
      : request_(std::move(request)), targets_(std::move(targets)), result_(std::move(result)) {}

  [[nodiscard]] const Deployment* first() const {
    return result_.nearest ? &*result_.nearest : result_.layouts.data();
  }

  [[nodiscard]] Words warnings() const {
    Words all = result_.warnings;
    std::ranges::copy(first()->warnings, std::back_inserter(all));
    return all;
  }

  [[nodiscard]] std::string text() const {
    constexpr std::size_t kMostRows = 6;
    std::string commands;
    for (const Deployment& layout : shown().first(std::min(kMostRows, shown().size()))) {
      commands += '\n' + printable(commandOf(layout));
    }
    return fmt::format("{}: {}\n{}{}{}\n", printable(name()), join(facts(), ", "),
                       result_.failure.empty() ? "" : '\n' + result_.failure + '\n',
                       listing(kMostRows).text(), commands);
  }

  [[nodiscard]] std::string json() const {
    return io::jsonLine([&](io::JsonWriter& json) {
      json.beginObject().member("network", name()).array("warnings", warnings());
      json.member("totalDevices", request_.totalDevices).key("layouts").beginArray();
      std::ranges::for_each(result_.layouts, [&](const Deployment& each) { write(json, each); });
      json.endArray();
      if (result_.nearest) {
        write(json.member("failure", result_.failure).key("nearest"), *result_.nearest);
      }
      json.endObject();
    });
  }

  [[nodiscard]] std::string page() const {
    Listing commands{"ll", {{"layout", "command"}}};
    for (const Deployment& layout : shown()) {
      commands.rows.push_back({std::to_string(commands.rows.size()), commandOf(layout)});
    }
    return html::page(
        {name(), facts(), warnings()},
        html::panel("No layout will do",
                    result_.failure.empty() ? "" : html::note(result_.failure)) +
            html::panel("Throughput against speed",
                        result_.points.empty() ? "" : "<figure>" + plot() + "</figure>") +
            html::panel("Layouts", html::table(listing(shown().size()))) +
            html::panel("Commands", html::table(commands)));
  }

private:
  [[nodiscard]] std::span<const Deployment> shown() const {
    return {first(), std::max<std::size_t>(result_.layouts.size(), 1)};
  }
  [[nodiscard]] const std::string& name() const {
    return std::get<model::LanguageModel>(request_.model.subjects.front().contents).name;
  }

  [[nodiscard]] Words facts() const {
    const model::Request& asked = first()->request;
    Words facts{
        fmt::format("{} device{}", request_.totalDevices, request_.totalDevices == 1 ? "" : "s"),
        fmt::format("prompt {}", asked.prompt),
        request_.model.trains ? fmt::format("training a batch of {}", asked.batch)
                              : fmt::format("generate {}", asked.generate)};
    if (request_.firstTokenSeconds) {
      facts.push_back("first token within " + timeText(*request_.firstTokenSeconds));
    }
    if (request_.tokenSeconds) {
      facts.push_back("later ones within " + timeText(*request_.tokenSeconds));
    }
    return facts;
  }

  [[nodiscard]] Words argsOf(const Deployment& layout) const {
    const ModelRequest& given = request_.model;
    Words words{"--target", request_.targetWords.at(layout.target)};
    const auto add = [&](const std::string& option, std::string_view value) {
      if (!value.empty()) {
        words.insert(words.end(), {flagFor(option), std::string(value)});
      }
    };
    for (const Axis& axis : given.settings) {
      add("settings", axis.name() + '=' + axis.label(0));
    }
    for (const auto& [option, type] : {std::pair("type", given.options.element),
                                       {"weightType", given.weightType},
                                       {"cacheType", given.cacheType}}) {
      add(option, type ? spelling(*type) : "");
    }
    const auto* runtime = std::get_if<std::string>(&given.options.runtime);
    add("runtime", runtime == nullptr ? "" : *runtime);
    add("like", given.family.like);
    add("family", given.family.file);
    words.insert(words.end(), request_.moreWords.begin(), request_.moreWords.end());
    add("prompt", std::to_string(layout.request.prompt));
    if (given.trains) {
      words.emplace_back("--train");
      add("batch", std::to_string(layout.request.batch));
      add("optimizer",
          given.optimizer ? kOptimizers.at(static_cast<std::size_t>(*given.optimizer)) : "");
    } else {
      add("generate", std::to_string(layout.request.generate));
    }
    for (const Choice& choice : choicesOf(layout)) {
      const bool isUsual = (choice.option == "expertDevices" || choice.option == "interleave") &&
                           choice.value.size() == 1;
      if (!choice.isFlag()) {
        add(choice.option, isUsual ? "" : choice.text());
      } else if (choice.value.size() != 0) {
        words.push_back(flagFor(choice.option));
      }
    }
    return words;
  }

  [[nodiscard]] std::string commandOf(const Deployment& layout) const {
    std::string command = "vcost model " + shellWord(request_.model.subjects.front().path);
    std::ranges::for_each(argsOf(layout),
                          [&](const std::string& word) { command += ' ' + shellWord(word); });
    return command;
  }

  void write(io::JsonWriter& json, const Deployment& layout) const {
    json.beginObject().member("target", targets_[layout.target].name());
    json.member("targetIndex", layout.target).member("seconds", layout.seconds);
    writeTimes(json, layout.generation, layout.training);
    for (const auto& [option, value, word] : choicesOf(layout)) {
      if (!word.empty()) {
        json.member(option, word);
      } else if (option != "concurrency") { // It is among the times.
        json.member(option, value);
      }
    }
    writeMemory(json.member("fidelity", spelling(layout.fidelity)).key("memory"), layout.memory);
    json.array("warnings", layout.warnings).array("args", argsOf(layout)).endObject();
  }

  [[nodiscard]] Listing listing(std::size_t most) const {
    Listing table{"l", {{"target", "devices", "stages", "replicas"}}};
    const Words more =
        request_.model.trains
            ? Words{"micro-batch", "interleave", "sequence",        "shard",
                    "recompute",   "step",       "tokens/s/device", "MFU"}
            : Words{"experts", "clients", "first token", "later token", "tokens/s/device"};
    table.rows.front().insert(table.rows.front().end(), more.begin(), more.end());
    table.rows.front().insert(table.rows.front().end(), {"memory", "fidelity"});
    for (const Deployment& layout : shown().first(std::min(most, shown().size()))) {
      Words& row = table.rows.emplace_back(Words{targets_[layout.target].name()});
      for (const Choice& choice : choicesOf(layout)) {
        const char* flag = choice.value.size() != 0 ? "split" : "whole";
        row.push_back(choice.isFlag() ? flag : choice.text());
      }
      if (const auto& times = layout.training) {
        row.insert(row.end(), {timeText(layout.seconds), rateText(times->tokensPerSecondPerDevice),
                               render::percent(times->modelShareOfPeak)});
      } else if (const auto& served = layout.generation) {
        row.insert(row.end(),
                   {timeText(served->firstTokenSeconds), timeText(served->secondsPerToken),
                    rateText(served->tokensPerSecondPerDevice)});
      }
      row.insert(row.end(),
                 {bytesText(layout.memory.total()), std::string(spelling(layout.fidelity))});
    }
    return table;
  }

  /// The frontier has the points that no other beats for both a user and a device.
  [[nodiscard]] std::string plot() const {
    using Point = model::SearchResult::Point;
    std::vector<Point> points = result_.points;
    std::ranges::sort(points, std::greater(), [](const Point& each) {
      return std::pair(each.times.tokensPerSecondPerUser, each.times.tokensPerSecondPerDevice);
    });
    render::Chart::Series frontier{"frontier"};
    render::Chart::Series within{"within the limits", {}, false};
    render::Chart::Series beyond{"beyond them", {}, false};
    for (const Point& each : points) {
      const render::Chart::Point point{
          each.times.tokensPerSecondPerUser, each.times.tokensPerSecondPerDevice,
          fmt::format("{}, {} devices, {} stages, experts over {}, {} clients: first token {}",
                      targets_[each.target].name(), each.devices, each.stages, each.expertDevices,
                      each.times.concurrency, timeText(each.times.firstTokenSeconds))};
      if (frontier.points.empty() || point.y > frontier.points.back().y) {
        frontier.points.push_back(point);
      }
      (each.meetsLimits ? within : beyond).points.push_back(point);
    }
    std::ranges::reverse(frontier.points);
    std::vector series{within, beyond, frontier};
    std::erase_if(series, [](const auto& each) { return each.points.empty(); });
    return render::renderSvg({.title = name(),
                              .subtitle = "Each point is a layout under a load",
                              .x = {"tokens a second for a user"},
                              .y = {"tokens a second for a device"},
                              .series = std::move(series)});
  }

  SearchRequest request_;
  std::vector<Target> targets_;
  model::SearchResult result_;
};

} // namespace

ModelResult runSearch(const Registry& registry, const SearchRequest& request) {
  const ModelRequest& given = request.model;
  checkRequest(given);
  const Subject& subject = given.subjects.front();
  if (given.subjects.size() != 1 || !subject.generates()) {
    throw Error(ErrorCode::BadInput, "a search is for one config.json of a language model");
  }
  const Grid grid = given.grid();
  if (grid.size() != given.targets.size()) {
    throw Error(ErrorCode::BadInput,
                "a search takes one value for each option, and tries those that are left out");
  }
  if (given.trains && given.count("batch") == nullptr) {
    throw Error(ErrorCode::BadInput,
                Message{"a search for training needs ", Hint{"batch"}, ", the samples of a step"},
                "batch");
  }
  std::vector<std::string> warnings;
  std::vector<Target> targets = grid.firstTargets(warnings);
  auto [asked, options] = given.at(grid.firstValues());
  asked.batch = given.count("batch") == nullptr ? 1 : asked.batch;
  const model::Training training = options.training.value_or(model::Training());
  const auto fixed = [&](std::string_view name, std::uint64_t count) {
    return given.count(name) == nullptr ? std::nullopt : std::optional(count);
  };
  const model::Search search{request.totalDevices,
                             request.firstTokenSeconds,
                             request.tokenSeconds,
                             fixed("devices", options.devices),
                             fixed("stages", options.stages),
                             fixed("replicas", options.replicas),
                             fixed("expertDevices", asked.expertDevices),
                             asked.concurrency,
                             fixed("microBatch", training.microBatch),
                             fixed("interleave", training.interleave),
                             given.sequenceParallel ? std::optional(true) : std::nullopt,
                             given.shard,
                             given.recompute};
  model::SearchResult result = model::search(std::get<model::LanguageModel>(subject.contents),
                                             asked, search, registry, targets, options);
  const auto found = std::make_shared<const Found>(request, std::move(targets), std::move(result));
  std::ranges::copy(found->warnings(), std::back_inserter(warnings));
  return {warnings, [=] { return found->text(); }, [=] { return found->json(); }, nullptr,
          [=] { return found->page(); }};
}

} // namespace vcost::commands

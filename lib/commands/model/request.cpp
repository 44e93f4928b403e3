#include "commands/model/request.hpp"

#include "core/text.hpp"
#include "network/options.hpp"
#include "vcost/error.hpp"
#include "vcost/hlo.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace vcost::commands {
namespace {

/// Refuses the first of `options` that is given. They are `forWhat`.
void refuseGiven(const ModelRequest& request,
                 std::initializer_list<std::pair<const char*, bool>> options,
                 std::string_view forWhat) {
  constexpr std::array kKinds{"taken for an ONNX file, which has its own types and dimensions",
                              "a graph, which has its own types and shapes",
                              "a language model, whose sizes are batch, prompt and generate"};
  const Subject& subject = request.subjects.front();
  for (const auto& [option, isGiven] : options) {
    if (isGiven) {
      throw Error(ErrorCode::BadInput,
                  Message{Hint{option},
                          fmt::format(" is for {}, but {} is {}", forWhat, inQuotes(subject.path),
                                      kKinds.at(subject.contents.index()))},
                  option);
    }
  }
}

void checkTrainingOptions(const ModelRequest& request) {
  for (const auto& [option, isGiven] :
       {std::pair("microBatch", request.count("microBatch") != nullptr),
        {"interleave", request.count("interleave") != nullptr},
        {"sequenceParallel", request.sequenceParallel},
        {"shard", request.shard.has_value()},
        {"recompute", request.recompute.has_value()},
        {"optimizer", request.optimizer.has_value()}}) {
    if (isGiven && !request.trains) {
      throw Error(ErrorCode::BadInput,
                  Message{Hint{option}, " is for training, so it needs ", Hint{"train"}}, option);
    }
  }
  if (request.trains && request.count("generate") != nullptr) {
    model::refuseOption("generate", "is for serving, and not for training");
  }
}

std::uint64_t countIn(io::Json value) {
  if (value.key() != "concurrency" || !value.is(io::JsonKind::String)) {
    model::checkCount(value.key(), value.count());
    return value.count();
  }
  if (!equalsIgnoringCase(value.string(), "max")) {
    value.reject("a whole number, or max");
  }
  return model::Request::kMostThatFit;
}

void checkOptionsApply(const ModelRequest& request) {
  const auto hasCount = [&](std::string_view name) { return request.count(name) != nullptr; };
  checkTrainingOptions(request);
  if (hasCount("batch") && hasCount("concurrency")) {
    throw Error(ErrorCode::BadInput,
                Message{Hint{"batch"}, " is a fixed batch, and ", Hint{"concurrency"},
                        " the clients of a server; give only one"},
                "batch");
  }
  if (std::ranges::none_of(request.subjects, &Subject::generates)) {
    refuseGiven(request,
                {{"batch", hasCount("batch") && !request.trains},
                 {"concurrency", hasCount("concurrency")},
                 {"expertDevices", hasCount("expertDevices")},
                 {"microBatch", hasCount("microBatch")},
                 {"prompt", hasCount("prompt")},
                 {"generate", hasCount("generate")},
                 {"weightType", request.weightType.has_value()},
                 {"cacheType", request.cacheType.has_value()},
                 {"like", !request.family.like.empty()},
                 {"family", !request.family.file.empty()}},
                "the config.json of a language model");
  }
  if (std::ranges::none_of(request.subjects, &Subject::isOnnx)) {
    refuseGiven(request,
                {{"dims", !request.dims.empty()},
                 {"inputs", !request.bindings.inputs.empty()},
                 {"values", !request.bindings.values.empty()}},
                "an ONNX file");
  }
  if (request.writesXlaProfile) {
    const auto* network = std::get_if<model::Network>(&request.subjects.front().contents);
    if (network == nullptr || !model::isCompiledHlo(*network) || request.isSweep() ||
        request.subjects.size() * request.targets.size() != 1) {
      throw Error(ErrorCode::BadInput,
                  Message{Hint{"xlaProfile"}, " is for one HLO module on one target, as XLA has "
                                              "compiled it: its scheduler knows only those names"},
                  "xlaProfile");
    }
  }
  if (request.isSweep() && (request.options.keepsLaunches || request.options.keepsGraphs)) {
    throw Error(ErrorCode::BadInput,
                "launches, a trace and a graph are those of one run, but this is a sweep");
  }
}

/// Poplar's spellings, such as poplar::HALF, count too.
std::optional<Element> elementNamed(std::string_view name) {
  const std::optional<Type> type = parseType(name);
  return parseElement(type && isFloating(*type) ? spelling(*type) : name);
}

} // namespace

Grid ModelRequest::grid() const {
  Grid all{targets, settings, dims, kMostPoints, progress};
  all.axes.insert(all.axes.end(), counts.begin(), counts.end());
  return all;
}

bool ModelRequest::isSweep() const {
  return sweeps || plots || !metric.empty() || grid().size() != targets.size();
}

bool ModelRequest::generates() const { return std::ranges::all_of(subjects, &Subject::generates); }

const Axis* ModelRequest::count(std::string_view name) const {
  const auto found = std::ranges::find(counts, name, &Axis::name);
  return found == counts.end() ? nullptr : &*found;
}

std::pair<model::Request, model::CostOptions>
ModelRequest::at(std::span<const io::Json> values) const {
  const auto given = [&](std::string_view name) {
    const auto found = std::ranges::find(values, name, &io::Json::key);
    return found == values.end() ? std::nullopt : std::optional(countIn(*found));
  };
  model::CostOptions chosen = options;
  chosen.devices = given("devices").value_or(chosen.devices);
  chosen.stages = given("stages").value_or(chosen.stages);
  chosen.replicas = given("replicas").value_or(chosen.replicas);
  model::Request request{
      .weightType = weightType, .cacheType = cacheType, .concurrency = given("concurrency")};
  request.prompt = given("prompt").value_or(request.prompt);
  request.generate = given("generate").value_or(request.generate);
  request.expertDevices = given("expertDevices").value_or(1);
  // By default each replica runs once.
  const std::uint64_t microBatch = given("microBatch").value_or(1);
  request.batch = given("batch").value_or(request.concurrency ? 1 : microBatch * chosen.replicas);
  if (trains) {
    const model::Training usual;
    chosen.training = {given("batch"),
                       microBatch,
                       given("interleave").value_or(1),
                       sequenceParallel,
                       shard.value_or(usual.shard),
                       recompute.value_or(usual.recompute),
                       optimizer.value_or(usual.optimizer)};
  }
  return {request, chosen};
}

void readTrainingChoices(ModelRequest& request,
                         const std::function<std::optional<std::string>(const char*)>& given) {
  const auto read = [&]<typename Choice>(const char* option,
                                         std::span<const std::string_view> names,
                                         std::optional<Choice>& choice) {
    if (const std::optional<std::string> text = given(option)) {
      const auto found = std::ranges::find(names, lowercase(*text));
      if (found == names.end()) {
        model::refuseOption(option, fmt::format("is {}, but it must be one of {}", inQuotes(*text),
                                                fmt::join(names, ", ")));
      }
      choice = static_cast<Choice>(found - names.begin());
    }
  };
  read("shard", kShards, request.shard);
  read("recompute", kRecomputes, request.recompute);
  read("optimizer", kOptimizers, request.optimizer);
}

void checkRequest(const ModelRequest& request) {
  if (request.subjects.empty() || request.subjects.size() > 2) {
    throw Error(ErrorCode::BadInput, fmt::format("{} files are given; give one, or two to compare",
                                                 request.subjects.size()));
  }
  checkSweepSize(request.grid().size() * request.subjects.size(), ModelRequest::kMostPoints);
  checkOptionsApply(request);
  for (const Axis& axis : request.dims) {
    for (std::size_t i = 0; i != axis.size(); ++i) {
      static_cast<void>(axis.value(i).count());
    }
  }
  for (const Axis& axis : request.counts) {
    for (std::size_t i = 0; i != axis.size(); ++i) {
      static_cast<void>(countIn(axis.value(i)));
    }
  }
}

void rejectOption(std::string_view option, std::string_view text, std::string_view expected) {
  throw Error(ErrorCode::BadInput,
              fmt::format("{} is {}, but it must be {}", option, inQuotes(text), expected));
}

Element networkTypeNamed(std::string_view option, std::string_view name) {
  using enum Element;
  for (const Element element : {F32, F16, Bf16, F8, F4, S8}) {
    if (elementNamed(name) == element) {
      return element;
    }
  }
  rejectOption(option, name, "float, half, bf16, fp8, fp4 or int8");
}

Element storedTypeNamed(std::string_view option, std::string_view name) {
  using enum Element;
  for (const Element element : {F32, F16, Bf16, F8, F4, S8, S4, S2}) {
    if (elementNamed(name) == element) {
      return element;
    }
  }
  rejectOption(option, name, "float, half, bf16, fp8, fp4, int8, int4 or int2");
}

Element floatingTypeNamed(std::string_view option, std::string_view name) {
  const std::optional<Element> type = elementNamed(name);
  if (!type || !isFloating(*type)) {
    rejectOption(option, name, "a floating-point type, such as half or float");
  }
  return *type;
}

} // namespace vcost::commands

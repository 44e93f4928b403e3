#include "commands/model/request.hpp"

#include "core/text.hpp"
#include "network/costing.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {
namespace {

struct GivenOption {
  std::string_view flag;
  std::string_view keyword;
  bool isGiven;
};

/// Refuses the first of `options` that is given. They are `forWhat`, and the file is `what`.
void refuseGiven(const ModelRequest& request, std::initializer_list<GivenOption> options,
                 std::string_view forWhat, std::string_view what) {
  for (const GivenOption& option : options) {
    if (option.isGiven) {
      const bool byFlag = request.dialect == ModelRequest::Dialect::Flags;
      throw Error(ErrorCode::BadInput,
                  fmt::format("{} is for {}, but {} is {}", byFlag ? option.flag : option.keyword,
                              forWhat, inQuotes(request.paths.front()), what),
                  option.keyword);
    }
  }
}

void checkOptionsApply(const ModelRequest& request) {
  const auto hasCount = [&](std::string_view name) {
    return std::ranges::count(request.counts, name, &Axis::name) != 0;
  };
  if (std::ranges::none_of(request.paths, model::transformer::isConfig)) {
    refuseGiven(request,
                {{"--batch", "batch", hasCount("batch")},
                 {"--prompt", "prompt", hasCount("prompt")},
                 {"--generate", "generate", hasCount("generate")},
                 {"--weight-type", "weight_type", request.weightType.has_value()},
                 {"--cache-type", "cache_type", request.cacheType.has_value()}},
                "the config.json of a language model",
                "taken for an ONNX file, which has its own types and dimensions");
  }
  if (std::ranges::all_of(request.paths, model::transformer::isConfig)) {
    refuseGiven(request,
                {{"--dim", "dims", !request.dims.empty()},
                 {"--input", "inputs", !request.bindings.inputs.empty()},
                 {"--value", "values", !request.bindings.values.empty()}},
                "an ONNX file", "a language model, whose sizes are batch, prompt and generate");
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

void checkRequest(const ModelRequest& request) {
  if (request.paths.empty() || request.paths.size() > 2) {
    throw Error(ErrorCode::BadInput, fmt::format("{} files are given; give one, or two to compare",
                                                 request.paths.size()));
  }
  checkSweepSize(request.grid().size() * request.paths.size(), ModelRequest::kMostPoints);
  checkOptionsApply(request);
  for (const Axis& axis : request.dims) {
    for (std::size_t i = 0; i != axis.size(); ++i) {
      static_cast<void>(axis.value(i).count());
    }
  }
  for (const Axis& axis : request.counts) {
    for (std::size_t i = 0; i != axis.size(); ++i) {
      model::checkCount(axis.name(), axis.value(i).count());
    }
  }
}

void rejectOption(std::string_view option, std::string_view text, std::string_view expected) {
  throw Error(ErrorCode::BadInput,
              fmt::format("{} is {}, but it must be {}", option, inQuotes(text), expected));
}

Element networkTypeNamed(std::string_view option, std::string_view name) {
  using enum Element;
  for (const Element element : {F32, F16, Bf16, F8, S8}) {
    if (elementNamed(name) == element) {
      return element;
    }
  }
  rejectOption(option, name, "float, half, bf16, fp8 or int8");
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

Type floatingTypeNamed(std::string_view option, std::string_view name) {
  const std::optional<Type> type = parseType(name);
  if (!type || !isFloating(*type)) {
    rejectOption(option, name, "a floating-point type, such as half or float");
  }
  return *type;
}

} // namespace vcost::commands

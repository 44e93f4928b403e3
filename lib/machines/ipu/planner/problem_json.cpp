#include "machines/ipu/planner/problem_json.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace vcost::planner {
namespace {

using io::Json;
using Extents = std::vector<std::uint64_t>;

constexpr std::array<std::pair<std::string_view, Extents Convolution::*>, 7> kConvolutionLists{{
    {"field", &Convolution::field},
    {"kernel", &Convolution::kernel},
    {"stride", &Convolution::stride},
    {"paddingLower", &Convolution::paddingLower},
    {"paddingUpper", &Convolution::paddingUpper},
    {"dilation", &Convolution::dilation},
    {"inputDilation", &Convolution::inputDilation},
}};

Type readType(Json json) {
  const std::optional<Type> type = parseType(json.string());
  if (!type) {
    json.reject("half, float or quarter");
  }
  return *type;
}

Pass readPass(Json json) {
  for (const Pass pass : {Pass::Forward, Pass::Backward, Pass::Update}) {
    if (equalsIgnoringCase(trimmed(json.string()), spelling(pass))) {
      return pass;
    }
  }
  json.reject("forward, backward or update");
}

Matmul readMatmul(Json json) {
  json.allowOnly({"op", "m", "k", "n", "groups", "type", "partialsType", "memoryProportion",
                  "passes", "accumulate", "target", "id", "expect", "note"});
  return {json.at("m").count(), json.at("k").count(), json.at("n").count(),
          json.countOr("groups", 1)};
}

Convolution readConvolution(Json json) {
  json.allowOnly({"op",           "batch",        "field",
                  "kernel",       "stride",       "paddingLower",
                  "paddingUpper", "dilation",     "inputDilation",
                  "groups",       "inChannels",   "outChannels",
                  "type",         "partialsType", "memoryProportion",
                  "passes",       "accumulate",   "target",
                  "id",           "expect",       "note"});
  Convolution conv{.batch = json.countOr("batch", 1),
                   .field = readExtents(json.at("field"), 1),
                   .groups = json.countOr("groups", 1),
                   .inChannels = json.at("inChannels").count(),
                   .outChannels = json.at("outChannels").count()};
  conv.kernel = readExtents(json.at("kernel"), conv.field.size());
  for (const auto& [key, list] : kConvolutionLists) {
    if (const std::optional<Json> given = json.find(key)) {
      conv.*list = readExtents(*given, conv.field.size());
    }
  }
  return conv;
}

} // namespace

Extents readExtents(Json json, std::size_t dims) {
  if (!json.is(io::JsonKind::Array)) {
    Extents repeated(dims, json.count());
    return repeated;
  }
  Extents extents;
  for (const Json element : json) {
    extents.push_back(element.count());
  }
  return extents;
}

bool takesList(std::string_view key) {
  return key == "passes" || std::any_of(kConvolutionLists.begin(), kConvolutionLists.end(),
                                        [&](const auto& list) { return list.first == key; });
}

Problem readProblem(Json json) {
  const Json operation = json.at("op");
  const std::string name = lowercase(trimmed(operation.string()));
  Problem problem;
  if (name == "matmul") {
    problem.operation = readMatmul(json);
  } else if (name == "conv") {
    problem.operation = readConvolution(json);
  } else {
    operation.reject("matmul or conv");
  }
  if (const auto type = json.find("type")) {
    problem.type = readType(*type);
  }
  if (const auto type = json.find("partialsType")) {
    problem.partialsType = readType(*type);
  }
  if (const auto proportion = json.find("memoryProportion")) {
    problem.memoryProportion = proportion->real();
  }
  if (const auto accumulate = json.find("accumulate")) {
    problem.accumulate = accumulate->boolean();
  }
  if (const auto passes = json.find("passes"); passes && passes->is(io::JsonKind::Array)) {
    problem.passes.clear();
    for (const Json pass : *passes) {
      problem.passes.push_back(readPass(pass));
    }
  } else if (passes) {
    problem.passes = {readPass(*passes)};
  }
  return problem;
}

void writeProblem(io::JsonWriter& json, const Problem& problem) {
  json.beginObject();
  if (const auto* matmul = std::get_if<Matmul>(&problem.operation)) {
    json.member("op", "matmul")
        .member("m", matmul->m)
        .member("k", matmul->k)
        .member("n", matmul->n);
    json.member("groups", matmul->groups);
  } else {
    const auto& conv = std::get<Convolution>(problem.operation);
    json.member("op", "conv").member("batch", conv.batch);
    for (const auto& [key, list] : kConvolutionLists) {
      if (key == "kernel" || !(conv.*list).empty()) {
        json.array(key, conv.*list);
      }
    }
    json.member("groups", conv.groups).member("inChannels", conv.inChannels);
    json.member("outChannels", conv.outChannels);
  }
  json.member("type", spelling(problem.type));
  if (problem.partialsType) {
    json.member("partialsType", spelling(*problem.partialsType));
  }
  json.member("memoryProportion", problem.memoryProportion)
      .member("accumulate", problem.accumulate);
  json.key("passes").beginArray();
  for (const Pass pass : problem.passes) {
    json.value(spelling(pass));
  }
  json.endArray().endObject();
}

} // namespace vcost::planner

#include "work/runtime_file.hpp"

#include "core/text.hpp"
#include "io/json.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>

namespace vcost::model {
namespace {

using io::Json;

constexpr std::uint64_t kRuntimeFormatVersion = 1;

struct EmbeddedRuntime {
  std::string_view name;
  std::string_view text;
};

constexpr auto kBuiltinRuntimes = std::to_array<EmbeddedRuntime>({
#include "builtin_runtimes.inc"
});

template <typename Owner, typename Kind> struct Key {
  std::string_view name;
  Kind Owner::* member;
  /// Of a number, as in a RuntimeNumber.
  double unit = 0;
  double most = 1e6;
};

constexpr auto kFusionKeys = std::to_array<Key<Fusions, bool>>({
    {"bias", &Fusions::bias},
    {"epilogues", &Fusions::epilogues},
    {"chains", &Fusions::chains},
    {"siblings", &Fusions::siblings},
    {"concatenations", &Fusions::concatenations},
    {"quantisation", &Fusions::quantisation},
    {"attention", &Fusions::attention},
    {"accumulation", &Fusions::accumulation},
    {"dequantisation", &Fusions::dequantisation},
});

constexpr auto kOverlapKeys = std::to_array<Key<Runtime, bool>>({
    {"collectives", &Runtime::overlapsCollectives},
    {"transfers", &Runtime::overlapsTransfers},
    {"replicas", &Runtime::overlapsReplicas},
    {"sends", &Runtime::overlapsSends},
});

/// Those that stand in no group.
constexpr auto kFlagKeys = std::to_array<Key<Runtime, bool>>({
    {"channelsFirst", &Runtime::keepsChannelsFirst},
    {"ownAllReduce", &Runtime::hasOwnAllReduce},
    {"floatGradients", &Runtime::hasFloatGradients},
    {"balancesStages", &Runtime::balancesStages},
    {"regathers", &Runtime::regathers},
});
constexpr auto kShareKeys = std::to_array<Key<Runtime, double>>({
    {"pipelinedShare", &Runtime::pipelinedShare, 0.3, 1},
    {"contention", &Runtime::contention, 0.3, 1},
});

constexpr auto kTf32Keys = std::to_array<Key<Runtime, bool>>({
    {"matmul", &Runtime::tf32Matmuls},
    {"convolution", &Runtime::tf32Convolutions},
});

constexpr auto kEfficiencyKeys = std::to_array<Key<Runtime::Efficiency, double>>({
    {"matmul", &Runtime::Efficiency::matmul},
    {"convolution", &Runtime::Efficiency::convolution},
    {"groupedConvolution", &Runtime::Efficiency::groupedConvolution},
    {"depthwiseConvolution", &Runtime::Efficiency::depthwiseConvolution},
    {"convolutionGradient", &Runtime::Efficiency::convolutionGradient},
    {"normalisation", &Runtime::Efficiency::normalisation},
    {"attention", &Runtime::Efficiency::attention},
    {"experts", &Runtime::Efficiency::experts},
    {"collective", &Runtime::Efficiency::collective},
    {"network", &Runtime::Efficiency::network},
    {"other", &Runtime::Efficiency::other},
});

constexpr auto kHostKeys = std::to_array<Key<Runtime::HostTime, double>>({
    {"kernel", &Runtime::HostTime::kernel, 20},
    {"step", &Runtime::HostTime::step, 1000},
    {"sequence", &Runtime::HostTime::sequence, 1000},
    {"devices", &Runtime::HostTime::devices, 1000},
    {"promptLayer", &Runtime::HostTime::promptLayer, 1000},
    {"request", &Runtime::HostTime::request, 20'000},
    {"queuedKernel", &Runtime::HostTime::queuedKernel, 50},
    {"queuedCollective", &Runtime::HostTime::queuedCollective, 200},
});

constexpr auto kServingKeys = std::to_array<Key<Runtime::Serving, double>>({
    {"memoryShare", &Runtime::Serving::memoryShare, 0.1, 1},
    {"waitedSteps", &Runtime::Serving::waitedSteps, 5, 1000},
    {"waitedPrompts", &Runtime::Serving::waitedPrompts, 0.1, 1},
});

/// Reads the members of the object `group`, each with `read`.
template <typename Keys, typename Owner, typename Read>
void readGroup(Json document, std::string_view group, const Keys& keys, Owner& into, Read read) {
  const std::optional<Json> object = document.find(group);
  if (!object) {
    return;
  }
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const auto& key : keys) {
    names.emplace_back(key.name);
    if (const std::optional<Json> given = object->object().find(key.name)) {
      into.*key.member = read(*given, key);
    }
  }
  for (const Json member : *object) {
    if (std::ranges::count(names, member.key()) == 0) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("'{}' has no key {}; {}", group, inQuotes(member.key()),
                              suggest(member.key(), "keys", names)),
                  member.key());
    }
  }
}

double between(Json number, double least, double most) {
  if (number.real() < least || number.real() > most) {
    number.reject(fmt::format("from {} to {}", least, most));
  }
  return number.real();
}

Runtime parseRuntime(Json document, std::string name, Runtime runtime) {
  io::checkVersion(document, kRuntimeFormatVersion);
  document.allowOnly({"version", "base", "note", "fuses", "overlaps", "tf32", "channelsFirst",
                      "ownAllReduce", "floatGradients", "balancesStages", "promptChunk",
                      "attentionRate", "regathers", "pipelinedShare", "contention", "efficiency",
                      "hostMicroseconds", "serving"});
  const auto flag = [](Json given, const auto& /*key*/) { return given.boolean(); };
  const auto amount = [](Json given, const auto& key) { return between(given, 0, key.most); };
  runtime.name = std::move(name);
  readGroup(document, "fuses", kFusionKeys, runtime.fusions, flag);
  readGroup(document, "overlaps", kOverlapKeys, runtime, flag);
  readGroup(document, "tf32", kTf32Keys, runtime, flag);
  for (const auto& key : kFlagKeys) {
    if (const std::optional<Json> given = document.find(key.name)) {
      runtime.*key.member = given->boolean();
    }
  }
  for (const auto& key : kShareKeys) {
    if (const std::optional<Json> given = document.find(key.name)) {
      runtime.*key.member = amount(*given, key);
    }
  }
  if (const std::optional<Json> given = document.find("promptChunk")) {
    runtime.promptChunk = given->count();
  }
  if (const std::optional<Json> given = document.find("attentionRate")) {
    runtime.attentionRate = given->count();
  }
  // `other` speaks for these two unless they are given as well.
  const std::optional<Json> efficiency = document.find("efficiency");
  if (const auto other = efficiency ? efficiency->object().find("other") : std::nullopt) {
    runtime.efficiency.depthwiseConvolution = runtime.efficiency.normalisation = other->real();
  }
  readGroup(document, "efficiency", kEfficiencyKeys, runtime.efficiency,
            [](Json given, const auto& /*key*/) { return between(given, 0.01, 10); });
  readGroup(document, "hostMicroseconds", kHostKeys, runtime.host, amount);
  readGroup(document, "serving", kServingKeys, runtime.serving, amount);
  return runtime;
}

const Runtime& builtinRuntime(std::string_view name) {
  static const std::vector<Runtime> kRuntimes = [] {
    std::vector<Runtime> all;
    all.reserve(kBuiltinRuntimes.size());
    for (const EmbeddedRuntime& each : kBuiltinRuntimes) {
      all.push_back(parseRuntime(io::JsonParser().parse(each.text), std::string(each.name), {}));
    }
    return all;
  }();
  for (const Runtime& each : kRuntimes) {
    if (each.name == name || equalsIgnoringCase(each.name, trimmed(name))) {
      return each;
    }
  }
  std::vector<std::string> names;
  std::ranges::transform(kRuntimes, std::back_inserter(names), &Runtime::name);
  throw Error(ErrorCode::BadInput,
              fmt::format("unknown runtime {}; {}", inQuotes(name),
                          suggest(name, "built-in runtimes", names)),
              "runtime");
}

} // namespace

Runtime readRuntime(Json document, std::string name) {
  const std::optional<Json> base = document.object().find("base");
  return parseRuntime(document, std::move(name), base ? builtinRuntime(base->string()) : Runtime());
}

std::vector<RuntimeNumber> numbersOf(Runtime& runtime) {
  std::vector<RuntimeNumber> numbers;
  const auto add = [&](std::string_view group, const auto& keys, auto& owner) {
    for (const auto& key : keys) {
      numbers.push_back(
          {fmt::format("{}{}", group, key.name), &(owner.*key.member), key.unit, key.most});
    }
  };
  add("efficiency.", kEfficiencyKeys, runtime.efficiency);
  add("hostMicroseconds.", kHostKeys, runtime.host);
  add("serving.", kServingKeys | std::views::drop(1), runtime.serving);
  add("", kShareKeys, runtime);
  return numbers;
}

void writeRuntime(io::JsonWriter& json, const Runtime& runtime, std::string_view note) {
  const auto writeGroup = [&]<typename Owner>(std::string_view group, const auto& keys,
                                              const Owner& owner, bool writesAll = false) {
    const auto isStated = [&](const auto& key) {
      return writesAll || owner.*key.member != Owner{}.*key.member;
    };
    if (std::ranges::any_of(keys, isStated)) {
      json.key(group).beginObject();
      for (const auto& key : keys | std::views::filter(isStated)) {
        json.member(key.name, owner.*key.member);
      }
      json.endObject();
    }
  };
  json.beginObject().member("version", kRuntimeFormatVersion).member("note", note);
  writeGroup("fuses", kFusionKeys, runtime.fusions);
  writeGroup("overlaps", kOverlapKeys, runtime);
  writeGroup("tf32", kTf32Keys, runtime);
  const auto writeLoose = [&](const auto& keys) {
    for (const auto& key : keys) {
      if (runtime.*key.member != Runtime{}.*key.member) {
        json.member(key.name, runtime.*key.member);
      }
    }
  };
  writeLoose(kFlagKeys);
  writeLoose(kShareKeys);
  if (runtime.promptChunk != 0) {
    json.member("promptChunk", runtime.promptChunk);
  }
  if (runtime.attentionRate != 0) {
    json.member("attentionRate", runtime.attentionRate);
  }
  writeGroup("efficiency", kEfficiencyKeys, runtime.efficiency, runtime.efficiency.other != 1);
  writeGroup("hostMicroseconds", kHostKeys, runtime.host);
  writeGroup("serving", kServingKeys, runtime.serving);
  json.endObject();
}

bool isBuiltin(const Runtime& runtime) {
  return std::ranges::count(kBuiltinRuntimes, runtime.name, &EmbeddedRuntime::name) != 0 &&
         std::ranges::all_of(kEfficiencyKeys, [&](const auto& key) {
           return runtime.efficiency.*key.member ==
                  builtinRuntime(runtime.name).efficiency.*key.member;
         });
}

Runtime loadRuntime(const std::string& nameOrPath) {
  if (!io::looksLikePath(nameOrPath)) {
    return builtinRuntime(nameOrPath);
  }
  Runtime runtime;
  io::readJsonFile(nameOrPath, [&](Json document) {
    runtime = readRuntime(document, std::filesystem::path(nameOrPath).stem().string());
  });
  return runtime;
}

} // namespace vcost::model

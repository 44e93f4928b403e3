#include "work/runtime_file.hpp"

#include "core/text.hpp"
#include "io/json.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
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
};

constexpr auto kFusionKeys = std::to_array<Key<Fusions, bool>>({
    {"bias", &Fusions::bias},
    {"epilogues", &Fusions::epilogues},
    {"chains", &Fusions::chains},
    {"siblings", &Fusions::siblings},
    {"concatenations", &Fusions::concatenations},
    {"quantisation", &Fusions::quantisation},
    {"attention", &Fusions::attention},
});

constexpr auto kOverlapKeys = std::to_array<Key<Runtime, bool>>({
    {"collectives", &Runtime::overlapsCollectives},
    {"transfers", &Runtime::overlapsTransfers},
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
    {"other", &Runtime::Efficiency::other},
});

constexpr auto kHostKeys = std::to_array<Key<Runtime::HostTime, double>>({
    {"kernel", &Runtime::HostTime::kernel},
    {"step", &Runtime::HostTime::step},
    {"sequence", &Runtime::HostTime::sequence},
    {"devices", &Runtime::HostTime::devices},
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
      into.*key.member = read(*given);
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

auto between(double least, double most) {
  return [=](Json number) {
    if (number.real() < least || number.real() > most) {
      number.reject(fmt::format("from {} to {}", least, most));
    }
    return number.real();
  };
}

Runtime parseRuntime(Json document, std::string name, Runtime runtime) {
  io::checkVersion(document, kRuntimeFormatVersion);
  document.allowOnly({"version", "base", "note", "fuses", "overlaps", "tf32", "channelsFirst",
                      "promptChunk", "efficiency", "hostMicroseconds"});
  runtime.name = std::move(name);
  readGroup(document, "fuses", kFusionKeys, runtime.fusions, std::mem_fn(&Json::boolean));
  readGroup(document, "overlaps", kOverlapKeys, runtime, std::mem_fn(&Json::boolean));
  readGroup(document, "tf32", kTf32Keys, runtime, std::mem_fn(&Json::boolean));
  if (const std::optional<Json> given = document.find("channelsFirst")) {
    runtime.keepsChannelsFirst = given->boolean();
  }
  if (const std::optional<Json> given = document.find("promptChunk")) {
    runtime.promptChunk = given->count();
  }
  // `other` speaks for these two unless they are given as well.
  const std::optional<Json> efficiency = document.find("efficiency");
  if (const auto other = efficiency ? efficiency->object().find("other") : std::nullopt) {
    runtime.efficiency.depthwiseConvolution = runtime.efficiency.normalisation = other->real();
  }
  readGroup(document, "efficiency", kEfficiencyKeys, runtime.efficiency, between(0.01, 10));
  readGroup(document, "hostMicroseconds", kHostKeys, runtime.host, between(0, 1e6));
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
  numbers.reserve(kEfficiencyKeys.size() + kHostKeys.size());
  for (const auto& [name, member] : kEfficiencyKeys) {
    numbers.push_back({fmt::format("efficiency.{}", name), &(runtime.efficiency.*member), true});
  }
  for (const auto& [name, member] : kHostKeys) {
    numbers.push_back({fmt::format("hostMicroseconds.{}", name), &(runtime.host.*member), false});
  }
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
  if (runtime.keepsChannelsFirst) {
    json.member("channelsFirst", true);
  }
  if (runtime.promptChunk != 0) {
    json.member("promptChunk", runtime.promptChunk);
  }
  writeGroup("efficiency", kEfficiencyKeys, runtime.efficiency, runtime.efficiency.other != 1);
  writeGroup("hostMicroseconds", kHostKeys, runtime.host);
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

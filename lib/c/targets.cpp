#include "c/handles.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

namespace vcost::c {
namespace {

VcostTarget* newTarget(Target target) {
  return reinterpret_cast<VcostTarget*>(new Target(std::move(target)));
}

template <typename Number>
Setting listSetting(const std::string& key, const Number* numbers, std::size_t count) {
  Settings items;
  for (const Number number : spanOf(numbers, count, key)) {
    items.emplace_back("", number);
  }
  return {key, std::move(items)};
}

Setting settingOf(const std::string& key, const VcostValue& value) {
  switch (value.kind) {
  case VCOST_NUMBER:
    return {key, value.as.number};
  case VCOST_SIGNED:
    return {key, value.as.signedNumber};
  case VCOST_REAL:
    return {key, value.as.real};
  case VCOST_BOOLEAN:
    return {key, value.as.number != 0};
  case VCOST_TEXT:
    return {key, textOf(value.as.text, key)};
  case VCOST_LIST:
    return listSetting(key, value.as.list, value.count);
  case VCOST_SIGNED_LIST:
    return listSetting(key, value.as.signedList, value.count);
  case VCOST_REAL_LIST:
    return listSetting(key, value.as.realList, value.count);
  default:
    reject(key, "has a kind of value that no key takes");
  }
}

[[noreturn]] void rejectKey(const Target& target, std::string_view key, std::string_view sort) {
  throw Error(ErrorCode::BadTarget,
              fmt::format("{} has no {} under the key {}", target.name(), sort, inQuotes(key)),
              key);
}

} // namespace
} // namespace vcost::c

using namespace vcost::c;

VcostError* vcostTargetLoad(const VcostRegistry* registry, const char* nameOrPath,
                            VcostTarget** target) {
  return making(target, "target", [&] {
    return newTarget(need(registry, "registry").target(textOf(nameOrPath, "nameOrPath")));
  });
}

VcostError* vcostTargetFromJson(const char* json, VcostTarget** target) {
  return making(target, "target",
                [&] { return newTarget(vcost::Target::fromJson(textOf(json, "json"))); });
}

VcostError* vcostTargetWith(const VcostTarget* target, const VcostField* keys, size_t count,
                            VcostTarget** changed) {
  return making(changed, "changed", [&] {
    vcost::Settings settings;
    for (const auto& [key, value] : spanOf(keys, count, "keys")) {
      settings.push_back(settingOf(textOf(key, "name"), value));
    }
    return newTarget(targetOf(target).with(settings));
  });
}

void vcostTargetFree(VcostTarget* target) { delete reinterpret_cast<vcost::Target*>(target); }

VcostError* vcostTargetNumber(const VcostTarget* target, const char* key, double* number) {
  return guarded([&] {
    const std::optional<double> found = targetOf(target).number(&need(key, "key"));
    if (!found) {
      rejectKey(targetOf(target), key, "number");
    }
    need(number, "number") = *found;
  });
}

VcostError* vcostTargetText(const VcostTarget* target, const char* key, const char** text) {
  return guarded([&] {
    const vcost::Setting* found = targetOf(target).setting(&need(key, "key"));
    if (found == nullptr || found->kind != vcost::Setting::Kind::Text) {
      rejectKey(targetOf(target), key, "text");
    }
    need(text, "text") = found->text.c_str();
  });
}

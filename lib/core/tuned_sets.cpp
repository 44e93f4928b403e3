#include "core/tuned_sets.hpp"

#include "core/target_keys.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::detail {
namespace {

constexpr std::string_view kTimedVertices = "timedVertices";
constexpr std::string_view kTimedKeys = "timedKeys";

/// "extra.lanes=64", for each key that may bear on a kernel's time and that no Coverage records.
std::vector<std::string> ownFiguresOf(const Target& target) {
  static const std::vector<TargetKey> kCommon = targetKeys("undeclared");
  std::vector<std::string> figures;
  for (const Setting& each : target.settings()) {
    const TargetKey* common = findKey(kCommon, each.key);
    const bool bears = common == nullptr
                           ? !each.key.starts_with("calibration.")
                           : common->name == "extra." || common->name == kMatrixRateGroup ||
                                 common->name == "launchNanoseconds";
    if (bears && each.kind != Setting::Kind::List) {
      figures.push_back(fmt::format("{}={}", each.key, valueText(each)));
    }
  }
  return figures;
}

Setting listOfTexts(std::string_view set, std::string_view word,
                    const std::vector<std::string>& texts) {
  Settings items;
  items.reserve(texts.size());
  for (const std::string& text : texts) {
    items.emplace_back(word, text);
  }
  return {fmt::format("{}.{}", set, word), std::move(items)};
}

std::vector<std::string> recordedTexts(const Target& target, std::string_view set,
                                       std::string_view word) {
  const std::string key = fmt::format("{}.{}", set, word);
  const Setting* list = target.setting(key);
  if (list == nullptr || list->kind != Setting::Kind::List) {
    rejectKey(key, "must be a list of texts, as `vcost calibrate` writes it");
  }
  std::vector<std::string> texts(list->items.size());
  std::ranges::transform(list->items, texts.begin(), &Setting::text);
  return texts;
}

void readRecordOf(HeldSet& held, const Target& target) {
  const std::string set = std::string(kTunedGroup) + held.name;
  held.coverage = Coverage::read(target, set);
  if (!held.coverage) {
    return;
  }
  held.timedVertices = recordedTexts(target, set, kTimedVertices);
  const Coverage::Machine now = Coverage::Machine::of(target);
  const std::vector<std::string> figures = ownFiguresOf(target);
  const auto isKept = [&](const std::string& timed) {
    return std::ranges::count(figures, timed) != 0;
  };
  held.isOfOtherMachine = held.coverage->machine.device != now.device ||
                          !std::ranges::all_of(recordedTexts(target, set, kTimedKeys), isKept);
  held.isOfOtherLink = held.coverage->machine.linkBytesPerSecond != now.linkBytesPerSecond;
}

} // namespace

HeldSets::HeldSets(const Target& target) {
  for (const Setting& setting : target.settings()) {
    if (!setting.key.starts_with(kTunedGroup)) {
      continue;
    }
    const std::vector<std::string_view> words = split(setting.key, '.');
    if (words.size() != 3) {
      rejectKey(setting.key, "must be of the form tuned.SET.NUMBER");
    }
    auto held = std::ranges::find(sets, words[1], &HeldSet::name);
    if (held == sets.end()) {
      held = sets.insert(held, HeldSet{std::string(words[1])});
    }
    if (!isWordOfRecord(words[2])) {
      held->numbers.emplace_back(setting).key = words[2];
    }
  }
  for (HeldSet& held : sets) {
    readRecordOf(held, target);
  }
}

bool isWordOfRecord(std::string_view word) {
  return std::ranges::count(Coverage::kKeys, word) != 0 || word == kTimedVertices ||
         word == kTimedKeys;
}

Settings recordOfTuned(const Target& target, std::string_view set,
                       const std::vector<std::string>& vertices) {
  return {listOfTexts(set, kTimedVertices, vertices),
          listOfTexts(set, kTimedKeys, ownFiguresOf(target))};
}

} // namespace vcost::detail

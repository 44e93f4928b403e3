#include "vcost/coverage.hpp"

#include "core/target_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace vcost {
namespace {

std::string recordKey(std::string_view set, std::string_view word) {
  return fmt::format("{}.{}", set, word);
}

std::vector<double> recordedNumbers(const Target& target, const std::string& key,
                                    std::size_t count) {
  const Setting* list = target.setting(key);
  const auto isSound = [](const Setting& item) {
    return item.kind == Setting::Kind::Number && item.number >= 0;
  };
  if (list == nullptr || list->items.size() != count ||
      !std::ranges::all_of(list->items, isSound)) {
    rejectKey(key,
              fmt::format("must be a list of {} numbers, as `vcost calibrate` writes it", count));
  }
  std::vector<double> numbers(count);
  std::ranges::transform(list->items, numbers.begin(), &Setting::number);
  return numbers;
}

Coverage::Range recordedRange(const Target& target, const std::string& key) {
  const std::vector<double> ends = recordedNumbers(target, key, 2);
  if (ends[0] > ends[1]) {
    rejectKey(key, "must give the least value first");
  }
  return {ends[0], ends[1]};
}

Setting recordedList(const std::string& key, const std::vector<double>& numbers) {
  Settings items;
  items.reserve(numbers.size());
  for (const double number : numbers) {
    items.emplace_back(key, number);
  }
  return {key, std::move(items)};
}

} // namespace

Coverage::Machine Coverage::Machine::of(const Target& target) {
  const auto stated = [&](std::string_view key) { return target.number(key).value_or(0); };
  return {{target.clockHz(), stated("vectorFlopsPerSecond"), target.peakRate(Element::F16),
           stated("memoryBytesPerSecond"), stated("l2Bytes")},
          stated("linkBytesPerSecond")};
}

std::optional<Coverage> Coverage::read(const Target& target, std::string_view set) {
  const auto isGiven = [&](std::string_view word) {
    return target.setting(recordKey(set, word)) != nullptr;
  };
  if (std::ranges::none_of(kKeys, isGiven)) {
    return std::nullopt;
  }
  const auto& [times, rates, timedOn] = kKeys;
  Coverage coverage{.seconds = recordedRange(target, recordKey(set, times)),
                    .flopsPerSecond = recordedRange(target, recordKey(set, rates))};
  auto& [device, link] = coverage.machine;
  const std::vector<double> figures =
      recordedNumbers(target, recordKey(set, timedOn), device.size() + 1);
  std::copy(figures.begin(), figures.end() - 1, device.begin());
  link = figures.back();
  return coverage;
}

Settings Coverage::settings(std::string_view set) const {
  const auto& [times, rates, timedOn] = kKeys;
  std::vector<double> figures(machine.device.begin(), machine.device.end());
  figures.push_back(machine.linkBytesPerSecond);
  return {recordedList(recordKey(set, times), {seconds.least, seconds.most}),
          recordedList(recordKey(set, rates), {flopsPerSecond.least, flopsPerSecond.most}),
          recordedList(recordKey(set, timedOn), figures)};
}

} // namespace vcost

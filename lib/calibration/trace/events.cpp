#include "calibration/trace/events.hpp"

#include "calibration/trace/call.hpp"
#include "calibration/trace/json_stream.hpp"
#include "core/text.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

namespace vcost::calibration::trace {
namespace {

using Parsed = boost::json::value;

constexpr std::size_t kMostEvents = std::size_t{1} << 23;
constexpr std::uint64_t kMostDevices = 4096;

const Parsed* memberOf(const Parsed* object, std::string_view key) {
  return object != nullptr && object->is_object() ? object->get_object().if_contains(key) : nullptr;
}

std::string_view textIn(const Parsed* value) {
  return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : "";
}

std::optional<double> numberIn(const Parsed* value) {
  if (value == nullptr || !value->is_number()) {
    return std::nullopt;
  }
  const auto number = value->to_number<double>();
  return std::abs(number) < 0x1p63 ? std::optional(number) : std::nullopt;
}

std::uint64_t countIn(const Parsed* value) {
  return static_cast<std::uint64_t>(std::max(numberIn(value).value_or(0), 0.0));
}

std::uint32_t deviceIn(const Parsed* value) {
  return static_cast<std::uint32_t>(std::min(countIn(value), kMostDevices));
}

/// Threads are numbers or texts, by the release.
std::string idIn(const Parsed* value) {
  const std::optional<double> number = numberIn(value);
  return number ? fmt::format("{}", *number) : std::string(textIn(value));
}

const std::string* intern(Events& events, std::string text) {
  return &*events.texts.insert(std::move(text)).first;
}

const std::string* argumentsIn(Events& events, const Parsed* args) {
  std::string text;
  for (const std::string_view key : kArgumentKeys) {
    if (const Parsed* value = memberOf(args, key)) {
      text += fmt::format(R"({}"{}":{})", text.empty() ? '{' : ',', key, serialize(*value));
    }
  }
  return text.empty() ? nullptr : intern(events, text + '}');
}

/// The second name of each category is that of 2021.
std::vector<Event>* listFor(Events& events, std::string_view category) {
  if (category == "cpu_op" || category == "Operator") {
    return &events.operators;
  }
  if (category == "cuda_runtime" || category == "Runtime" || category == "cuda_driver") {
    return &events.launches;
  }
  return category == "kernel" || category == "Kernel" ? &events.kernels : nullptr;
}

void addEvent(Events& events, const Item& item) {
  const auto member = [&](std::string_view key) { return memberOf(item.value, key); };
  std::vector<Event>* const list = listFor(events, textIn(member("cat")));
  if (list == nullptr || textIn(member("ph")) != "X") {
    return;
  }
  const std::optional<double> start = numberIn(member("ts"));
  const std::optional<double> duration = numberIn(member("dur"));
  if (!start || !duration) {
    throw Error(ErrorCode::BadInput,
                fmt::format("line {}: the event {} needs the numbers 'ts' and 'dur'", item.line,
                            inQuotes(textIn(member("name")))));
  }
  if (events.operators.size() + events.launches.size() + events.kernels.size() == kMostEvents) {
    throw Error(ErrorCode::Limit, fmt::format("a trace may have at most {} operators, launches and "
                                              "kernels; record fewer steps",
                                              kMostEvents));
  }
  const Parsed* const args = member("args");
  list->push_back({.name = intern(events, std::string(textIn(member("name")))),
                   .lane = intern(events, idIn(member("pid")) + ' ' + idIn(member("tid"))),
                   .arguments = argumentsIn(events, args),
                   .start = *start,
                   .duration = std::max(*duration, 0.0),
                   .correlation = numberIn(memberOf(args, "correlation")).value_or(-1),
                   .line = static_cast<std::uint32_t>(item.line),
                   .device = deviceIn(memberOf(args, "device"))});
}

} // namespace

Events::Events(UnpackedFile& file) {
  forEachItem(file, [&](const Item& item) {
    if (item.member == "traceEvents") {
      addEvent(*this, item);
    } else if (item.member == "deviceProperties") {
      devices[deviceIn(memberOf(item.value, "id"))] = {
          std::string(textIn(memberOf(item.value, "name"))),
          countIn(memberOf(item.value, "numSms")), countIn(memberOf(item.value, "totalGlobalMem"))};
    } else if (item.member == "distributedInfo" && item.key == "world_size") {
      worldSize = countIn(item.value);
    }
  });
  for (std::vector<Event>* list : {&operators, &launches}) {
    std::ranges::stable_sort(*list, {}, [](const Event& event) {
      return std::tuple(std::string_view(*event.lane), event.start, -event.duration);
    });
  }
  std::ranges::stable_sort(kernels, {},
                           [](const Event& event) { return std::pair(event.device, event.start); });
}

} // namespace vcost::calibration::trace

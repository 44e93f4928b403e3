#include "commands/trace_events.hpp"

#include <cmath>

namespace vcost::commands {

TraceEvents::TraceEvents(io::JsonWriter& json, std::uint64_t process, std::string_view name,
                         double clockHz)
    : json_(&json), process_(process), nanosecondsPerCycle_(1e9 / clockHz) {
  label("process_name", 0, name);
}

void TraceEvents::label(std::string_view what, std::uint64_t track, std::string_view name) {
  json_->beginObject().member("ph", "M").member("name", what);
  json_->member("pid", process_).member("tid", track + 1);
  json_->key("args").beginObject().member("name", name).endObject().endObject();
}

void TraceEvents::add(std::uint64_t track, std::string_view name, std::uint64_t start,
                      std::uint64_t cycles, const std::function<void(io::JsonWriter&)>& details) {
  ++events_;
  // Viewers work in whole nanoseconds; rounding both ends keeps neighbours from overlapping.
  const auto nanoseconds = [&](std::uint64_t at) {
    return std::round(static_cast<double>(at) * nanosecondsPerCycle_);
  };
  json_->beginObject().member("ph", "X").member("name", name);
  json_->member("pid", process_).member("tid", track + 1).member("ts", nanoseconds(start) / 1000);
  json_->member("dur", (nanoseconds(start + cycles) - nanoseconds(start)) / 1000);
  json_->key("args").beginObject().member("cycles", cycles);
  if (details) {
    details(*json_);
  }
  json_->endObject().endObject();
}

bool TraceEvents::isFull() const {
  constexpr std::size_t kEnoughEvents = 200'000;
  return events_ >= kEnoughEvents;
}

std::string traceOf(const std::function<void(io::JsonWriter&)>& write) {
  return io::jsonLine([&](io::JsonWriter& json) {
    write(json.beginObject().member("displayTimeUnit", "ns").key("traceEvents").beginArray());
    json.endArray().endObject();
  });
}

} // namespace vcost::commands

#pragma once

#include "io/json_writer.hpp"
#include "vcost/target.hpp"

#include <functional>

namespace vcost::commands {

/// The events of one process of a Chrome trace. Its tracks count from zero.
class TraceEvents {
public:
  TraceEvents(io::JsonWriter& json, std::uint64_t process, std::string_view name, double clockHz);

  void nameTrack(std::uint64_t track, std::string_view name) { label("thread_name", track, name); }
  /// `details` may add members to the event's arguments.
  void add(std::uint64_t track, std::string_view name, std::uint64_t start, std::uint64_t cycles,
           const std::function<void(io::JsonWriter&)>& details = {});
  /// Whether a viewer has enough, so that what repeats should show only its first run.
  [[nodiscard]] bool isFull() const;

private:
  void label(std::string_view what, std::uint64_t track, std::string_view name);

  io::JsonWriter* json_;
  std::uint64_t process_;
  double nanosecondsPerCycle_;
  std::size_t events_ = 0;
};

/// The file whose events `write` adds.
[[nodiscard]] std::string traceOf(const std::function<void(io::JsonWriter&)>& write);

} // namespace vcost::commands

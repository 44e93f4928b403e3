#pragma once

#include "calibration/measurements/unpacked_file.hpp"
#include "calibration/trace/cards.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

namespace vcost::calibration::trace {

/// An operator or a launch on a thread of the host, or a kernel on a stream. Times are in
/// microseconds, and texts belong to the `Events`.
struct Event {
  const std::string* name;
  const std::string* lane;      ///< Its thread or its stream.
  const std::string* arguments; ///< A JSON object for a `Call`; null if it recorded none.
  double start;
  double duration;
  double correlation; ///< What a kernel shares with its launch; negative if it has none.
  std::uint32_t line;
  std::uint32_t device; ///< Of a kernel.

  [[nodiscard]] double end() const { return start + duration; }
};

/// What matters of a trace. It cannot be copied, since its events point into it.
struct Events {
  explicit Events(UnpackedFile& file);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() = default;

  std::vector<Event> operators; ///< By thread, then by start, with a caller before its callees.
  std::vector<Event> launches;  ///< By thread, then by start.
  std::vector<Event> kernels;   ///< By device, then by start.
  std::map<std::uint32_t, Device> devices;
  std::uint64_t worldSize = 0; ///< The processes of a distributed run.
  std::unordered_set<std::string> texts;
};

} // namespace vcost::calibration::trace

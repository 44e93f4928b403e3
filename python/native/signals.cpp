#include "signals.hpp"

#include "gil.hpp"

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

namespace vcost::python {
namespace {

/// No std::exception, so that nothing on its way takes it for a failure of the work.
struct Interruption {};

/// Taking the GIL from a busy thread lasts 5 ms, so this keeps that to a twentieth of the time.
constexpr std::chrono::milliseconds kBetweenChecks{100};

} // namespace

void interruptibly(const std::function<void(const Poll&)>& work) {
  using Clock = std::chrono::steady_clock;
  const std::thread::id caller = std::this_thread::get_id();
  Clock::time_point lastCheck = Clock::now();
  std::optional<pybind11::error_already_set> raised;
  std::atomic<bool> isInterrupted = false;
  const Poll poll = [&] {
    // Python runs handlers only on its main thread, which is none that the library has started.
    if (std::this_thread::get_id() == caller && Clock::now() - lastCheck > kBetweenChecks) {
      const HeldGil gil;
      if (PyErr_CheckSignals() != 0) {
        raised.emplace();
        isInterrupted = true;
      }
      lastCheck = Clock::now();
    }
    if (isInterrupted) {
      throw Interruption();
    }
  };
  try {
    withoutGil([&] { work(poll); });
  } catch (...) {
    if (!raised) {
      throw;
    }
  }
  if (raised) {
    throw pybind11::error_already_set(*raised);
  }
}

} // namespace vcost::python

#pragma once

#include <cstddef>
#include <functional>

namespace vcost::python {

/// Throws if a signal's handler has raised an exception, as that of Ctrl-C does. It is cheap, and
/// any thread may call it.
using Poll = std::function<void()>;

[[nodiscard]] inline auto asProgress(const Poll& poll) {
  return [&poll](std::size_t /*done*/, std::size_t /*total*/) { poll(); };
}

/// Does `work` without the GIL. If it ends through its Poll, the handler's exception is raised.
void interruptibly(const std::function<void(const Poll&)>& work);

} // namespace vcost::python

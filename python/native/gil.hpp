#pragma once

// Taking and releasing the GIL, in ways that survive the interpreter's exit.

#include <pybind11/pybind11.h>

#include <chrono>
#include <memory>
#include <thread>

namespace vcost::python {

/// Calls a C function of Python's that may wait for the GIL. Once the interpreter is exiting, that
/// ends a daemon thread by unwinding it, which C++ frames do not survive; it sleeps here instead.
template <typename Call> [[gnu::noinline]] auto sleepingAtExit(const Call& call) {
  // Not a handler: to catch that unwinding inside another handler ends the program.
  const auto sleep = [](const Call* /*call*/) {
    for (;;) {
      std::this_thread::sleep_for(std::chrono::hours(1));
    }
  };
  std::unique_ptr<const Call, decltype(sleep)> ifUnwound(&call);
  const auto returned = call();
  static_cast<void>(ifUnwound.release()); // NOLINT(bugprone-unused-return-value): it owns nothing
  return returned;
}

template <typename Work> void withoutGil(const Work& work) {
  const auto restore = [](PyThreadState* thread) {
    sleepingAtExit([&] {
      PyEval_RestoreThread(thread);
      return true;
    });
  };
  const std::unique_ptr<PyThreadState, decltype(restore)> released(PyEval_SaveThread());
  work();
}

class HeldGil {
public:
  HeldGil() : state_(sleepingAtExit([] { return PyGILState_Ensure(); })) {}
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

private:
  PyGILState_STATE state_;
};

/// Null, with Python's error set, if the function raised.
inline pybind11::object callPython(const pybind11::object& function,
                                   const pybind11::tuple& arguments) {
  return pybind11::reinterpret_steal<pybind11::object>(
      sleepingAtExit([&] { return PyObject_CallObject(function.ptr(), arguments.ptr()); }));
}

} // namespace vcost::python

#pragma once

// Where exceptions become errors, and C's arguments are checked.

#include "vcost/error.hpp"
#include "vcost/vcost.h"

#include <span>
#include <string>
#include <string_view>

namespace vcost::c {

/// The exception that is being handled.
[[nodiscard, gnu::cold]] VcostError* currentError() noexcept;
/// Frees an estimator's error, and throws it.
[[noreturn, gnu::cold]] void throwAndFree(VcostError* error);

/// Throws BadInput: "`what` `problem`".
[[noreturn, gnu::cold]] void reject(std::string_view what, std::string_view problem);

[[nodiscard]] std::string spellAsC(std::span<const Hint> hints);

/// Runs the body of a function of the API.
template <typename Body>
[[gnu::always_inline]] inline VcostError* guarded(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return currentError();
  }
}

template <typename T> T& need(T* pointer, std::string_view what) {
  if (pointer == nullptr) {
    reject(what, "is null");
  }
  return *pointer;
}

inline std::string textOf(const char* text, std::string_view what) { return &need(text, what); }

template <typename T> std::span<T> spanOf(T* first, std::size_t count, std::string_view what) {
  if (count == 0) {
    return {};
  }
  // Most likely a negative count.
  if (count > PTRDIFF_MAX / sizeof(T)) { // NOLINT(bugprone-sizeof-expression)
    reject(what, "has more elements than memory can hold");
  }
  return {&need(first, what), count};
}

/// Runs the body of a function that makes a handle, which stays null if that fails.
template <typename Handle, typename Make>
VcostError* making(Handle** handle, std::string_view what, const Make& make) noexcept {
  return guarded([&] {
    need(handle, what) = nullptr;
    *handle = make();
  });
}

} // namespace vcost::c

// Replaces the global allocation functions, in order to count their calls.

#include "support/testing.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local std::size_t allocationCount = 0;
} // namespace

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocationCount;
  return std::malloc(size == 0 ? 1 : size);
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) {
    return memory;
  }
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }

void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

void operator delete(void* memory, const std::nothrow_t& /*tag*/) noexcept { std::free(memory); }

std::size_t vcost::testing::allocationsDuring(const std::function<void()>& action) {
  const std::size_t before = allocationCount;
  action();
  return allocationCount - before;
}

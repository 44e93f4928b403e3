#include "console.hpp"

#include "io/file.hpp"

#include <unistd.h>

#include <cstdio>

namespace vcost::cli {

void print(std::string_view text) { io::writeAll(STDOUT_FILENO, text, "standard output"); }

void printMessage(std::string_view kind, std::string_view message) noexcept {
  // Not fmt, which allocates: this also reports running out of memory.
  std::fprintf(stderr, "vcost: %.*s: %.*s\n", static_cast<int>(kind.size()), kind.data(),
               static_cast<int>(message.size()), message.data());
}

} // namespace vcost::cli

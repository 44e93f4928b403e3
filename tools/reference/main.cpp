// Writes the reference pages into the folder that it is given.

#include "commands/describe/reference.hpp"
#include "io/file.hpp"
#include "vcost/builtin.hpp"

#include <fmt/core.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: vcost_reference FOLDER\n", stderr);
    return 2;
  }
  try {
    for (const auto& [module, page] : vcost::commands::referencePages(vcost::builtinRegistry())) {
      vcost::io::writeFile(fmt::format("{}/{}.md", argv[1], module), page);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vcost_reference: %s\n", error.what());
    return 1;
  }
}

#include "support/shell.hpp"

#include "io/file.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>

namespace vcost::testing {

Outcome shell(const TemporaryFolder& folder, std::string_view command) {
  const TemporaryFolder scratch;
  const std::string line =
      fmt::format("cd '{}' && PATH='{}':$PATH bash '{}' </dev/null >'{}' 2>'{}'", folder.path(""),
                  VCOST_PROGRAM_FOLDER, scratch.file("script", command), scratch.path("out"),
                  scratch.path("err"));
  const int status = std::system(line.c_str()); // NOLINT(concurrency-mt-unsafe): one thread
  return {WEXITSTATUS(status), io::readBytes(scratch.path("out"), io::kLargestTextFile),
          io::readBytes(scratch.path("err"), io::kLargestTextFile)};
}

Outcome shell(std::string_view command) { return shell(TemporaryFolder(), command); }

} // namespace vcost::testing

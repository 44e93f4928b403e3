#include "commands/list.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <utility>

namespace vcost::commands {

std::vector<std::string> findVertices(const Registry& registry, std::string_view pattern,
                                      bool familiesOnly) {
  const std::string glob = fmt::format("*{}*", lowercase(trimmed(pattern)));
  std::vector<std::string> found;
  for (const std::string& family : registry.families()) {
    std::vector<std::string> names;
    if (!familiesOnly) {
      names = registry.vertices(family);
    }
    if (names.empty()) {
      names.push_back(family);
    }
    for (std::string& name : names) {
      if (::fnmatch(glob.c_str(), lowercase(name).c_str(), 0) == 0) {
        found.push_back(std::move(name));
      }
    }
  }
  if (found.empty()) {
    const std::vector<std::string> near = nearest(pattern, registry.families(), 4);
    throw Error(ErrorCode::UnknownVertex,
                fmt::format("no vertex name contains {}{}", inQuotes(pattern),
                            near.empty() ? "" : "; did you mean " + join(near, " or ") + "?"));
  }
  return found;
}

} // namespace vcost::commands

#pragma once

#include <string>

namespace vcost::plugin {

/// Throws unless `path` is a whole library. The system's loader would wait for ever on a pipe, and
/// crash on a library that is cut short.
void checkLibraryFile(const std::string& path);

} // namespace vcost::plugin

#pragma once

// What a reader of files needs for words and messages. A module's readers may include `io` but not
// `core`, so these are all that they can rely on.

#include "core/text.hpp"

namespace vcost::io {

using vcost::inQuotes;
using vcost::join;
using vcost::lowercase;
using vcost::printable;
using vcost::split;
using vcost::suggest;
using vcost::trimmed;

} // namespace vcost::io

// A file of its own, so that a plug-in links it without the loader.

#include "vcost/plugin.hpp"

namespace vcost::detail {

const char* coreRelease() noexcept { return VCOST_CORE_RELEASE; }

} // namespace vcost::detail

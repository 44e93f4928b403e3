#pragma once

#include <stdexcept>
#include <string>

namespace poputil {

// NOLINTNEXTLINE(readability-identifier-naming): PopLibs' name
class poplibs_error : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

} // namespace poputil

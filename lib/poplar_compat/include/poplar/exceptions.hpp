#pragma once

#include <stdexcept>
#include <string>

namespace poplar {

// NOLINTNEXTLINE(readability-identifier-naming): Poplar's name
class poplar_error : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

} // namespace poplar

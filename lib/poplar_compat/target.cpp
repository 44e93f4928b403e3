#include "poplar/Target.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <ostream>
#include <utility>

namespace poplar {

std::ostream& operator<<(std::ostream& out, const Type& type) { return out << type.toString(); }

unsigned Target::narrow(vcost::Count value) {
  if (!std::in_range<unsigned>(value.value())) {
    throw vcost::Error(
        vcost::ErrorCode::BadTarget,
        fmt::format("its estimator reads a target key of {}, but poplar::Target holds only 32 bits",
                    value.value()));
  }
  return static_cast<unsigned>(value.value());
}

} // namespace poplar

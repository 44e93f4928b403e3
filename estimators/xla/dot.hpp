#pragma once

#include "vcost/family.hpp"
#include "xla/tables.hpp"

#include <memory>

namespace vcost::xla {

/// `xla::Dot`, which answers from the rows of `tables`. That is null if none are loaded.
[[nodiscard]] Family dotFamily(std::shared_ptr<const Tables> tables);

} // namespace vcost::xla

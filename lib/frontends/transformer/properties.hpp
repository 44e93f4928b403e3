#pragma once

#include "frontends/transformer/architecture.hpp"
#include "frontends/transformer/family.hpp"

namespace vcost::model::transformer {

/// All but its quantisation. Throws BadInput, and names the config's key.
[[nodiscard]] Architecture architectureOf(const Family& family, Properties& properties);

} // namespace vcost::model::transformer

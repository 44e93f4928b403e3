#pragma once

// XLA's programs as graphs (docs/hlo.md). Link `vcost::network`.

#include "vcost/model.hpp"

#include <string>
#include <string_view>

namespace vcost::model {

/// From a module's text, before optimisation or after. An error names the line.
[[nodiscard]] Network parseHlo(std::string_view text);
/// The same from a file, after which the network is named.
[[nodiscard]] Network loadHlo(const std::string& path);

/// Whether it is of a module after optimisation, whose kernels are the compiler's.
[[nodiscard]] bool isCompiledHlo(const Network& network);

/// Each instruction's time, as XLA's profile-guided scheduler reads it. `cost` must be that of an
/// optimised module, with its launches kept.
[[nodiscard]] std::string xlaProfile(const NetworkCost& cost);

} // namespace vcost::model

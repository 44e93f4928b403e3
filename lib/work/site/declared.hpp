#pragma once

// What modules have declared for networks.

#include "core/declarations.hpp"
#include "vcost/operator.hpp"
#include "vcost/substitute.hpp"
#include "vcost/work/rewriter.hpp"

#include <map>
#include <string>

namespace vcost::model {

inline constexpr Category<Pass> kPasses{"pass"};
inline constexpr Category<Substitute> kSubstitutes{"substitute for the matmuls of the kind"};

/// By name.
using Operators = std::map<std::string, Operator, std::less<>>;

/// Whatever their rules throw becomes an Error that names the module.
[[nodiscard]] Operators operatorsIn(const Registry& registry);

/// Throws the current exception as an Error, with `culprit` in front of its message.
[[noreturn]] void rethrowBlaming(std::string_view culprit);

} // namespace vcost::model

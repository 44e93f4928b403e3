#pragma once

// XLA's element types, by their numbers in a file and by their names in lower case.

#include <cstdint>
#include <string>

namespace vcost::xla {

/// Empty for a number that is not a type of array element.
[[nodiscard]] std::string elementTypeName(int number);
/// Throws BadInput for an unknown name.
int checkElementType(const std::string& name);
/// What an element takes in memory when it is not packed.
[[nodiscard]] std::uint64_t storedBytes(const std::string& name);

} // namespace vcost::xla

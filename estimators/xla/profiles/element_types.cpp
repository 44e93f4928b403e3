#include "xla/profiles/element_types.hpp"

#include "core/text.hpp"
#include "vcost_xla.pb.h"
#include "xla/profiles/record.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::xla {
namespace {

/// Indexed by number.
const std::vector<std::string>& elementTypeNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (int number = 0; number != wire::ElementType_ARRAYSIZE; ++number) {
      const std::string name = lowercase(wire::ElementType_Name(number));
      const bool hasWidth = name.find_first_of("12468") != std::string::npos;
      all.push_back(hasWidth || number == wire::PRED ? name : "");
    }
    return all;
  }();
  return names;
}

} // namespace

std::string elementTypeName(int number) {
  return wire::ElementType_IsValid(number) ? elementTypeNames()[static_cast<std::size_t>(number)]
                                           : "";
}

int checkElementType(const std::string& name) {
  if (name.empty()) {
    rejectProfile("the row lacks an element type");
  }
  const std::vector<std::string>& names = elementTypeNames();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    std::vector<std::string> known = names;
    std::erase(known, "");
    rejectProfile(
        fmt::format("unknown element type {}; {}", inQuotes(name), suggest(name, "types", known)));
  }
  return static_cast<int>(found - names.begin());
}

std::uint64_t storedBytes(const std::string& name) {
  const std::size_t width = name.find_first_of("123456789");
  return width == std::string::npos ? 1 : (std::stoull(name.substr(width)) + 7) / 8;
}

} // namespace vcost::xla

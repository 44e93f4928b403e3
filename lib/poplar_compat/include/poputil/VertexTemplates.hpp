#pragma once

#include "poplar/Type.hpp"

#include <string>
#include <string_view>
#include <type_traits>

namespace poputil {

/// Spells a template argument. Specialise it for an enumeration of your own.
template <typename Argument> struct VertexTemplateToString {
  // NOLINTNEXTLINE(readability-identifier-naming): PopLibs' name
  static std::string to_string(const Argument& argument) {
    if constexpr (std::is_same_v<Argument, bool>) {
      return argument ? "true" : "false";
    } else if constexpr (std::is_same_v<Argument, poplar::Type>) {
      return argument.toString();
    } else if constexpr (std::is_convertible_v<const Argument&, std::string_view>) {
      return std::string(argument);
    } else {
      static_assert(std::is_convertible_v<Argument, long long>,
                    "specialise poputil::VertexTemplateToString for this template argument");
      return std::to_string(argument);
    }
  }
};

/// "family<argument,...>", or `family` alone if there are no arguments.
template <typename... Argument>
[[nodiscard]] std::string templateVertex(std::string_view family, const Argument&... arguments) {
  std::string name(family);
  if constexpr (sizeof...(Argument) != 0) {
    name += '<';
    (name.append(VertexTemplateToString<Argument>::to_string(arguments)).push_back(','), ...);
    name.back() = '>';
  }
  return name;
}

} // namespace poputil

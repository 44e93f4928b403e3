#pragma once

#include "core/text.hpp"
#include "io/json.hpp"

#include <string>
#include <vector>

namespace vcost::io {

/// The enumerator, from the first up to `last`, whose `spelling` is the text of `json`.
template <typename Enum> [[nodiscard]] Enum readEnumerator(Json json, Enum last) {
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    names.emplace_back(spelling(static_cast<Enum>(i)));
    if (json.is(JsonKind::String) && equalsIgnoringCase(trimmed(json.string()), names.back())) {
      return static_cast<Enum>(i);
    }
  }
  json.reject("one of \"" + join(names, "\", \"") + '"');
}

} // namespace vcost::io

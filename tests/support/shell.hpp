#pragma once

#include "support/testing.hpp"

#include <string>
#include <string_view>

namespace vcost::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a bash command in `folder`, with the vcost under test on the PATH.
[[nodiscard]] Outcome shell(const TemporaryFolder& folder, std::string_view command);
[[nodiscard]] Outcome shell(std::string_view command);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

} // namespace vcost::testing

#pragma once

#include "support/testing.hpp"
#include "vcost/model.hpp"

#include <string>

namespace vcost::testing {

/// One of tests/data/configs.
[[nodiscard]] inline model::LanguageModel publishedModel(const std::string& name) {
  return model::LanguageModel::fromFile(VCOST_TEST_DATA "/configs/" + name + ".json");
}

/// The runs of the launches whose vertex holds this text. The cost must keep them.
[[nodiscard]] inline std::uint64_t runsWith(const model::NetworkCost& cost, std::string_view text) {
  std::uint64_t runs = 0;
  for (const model::Launch& launch : cost.timeline.launches) {
    runs += launch.vertex.find(text) == std::string::npos ? 0 : launch.runs;
  }
  return runs;
}

} // namespace vcost::testing

#pragma once

#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace vcost::bench {

struct Case {
  std::string vertex;
  Fields fields;
  Target target;
};

/// The folder of PopLibs' cases: `--cases=FOLDER`, or else the tests' sample of them.
[[nodiscard]] std::filesystem::path& casesFolder();

/// Its valid queries, in the order of the files.
[[nodiscard]] std::vector<Case> poplibsCases();

} // namespace vcost::bench

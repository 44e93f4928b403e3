#pragma once

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/runtime.hpp"

#include <vector>

namespace vcost::model {

/// From what a runtime's file holds.
[[nodiscard]] Runtime readRuntime(io::Json document, std::string name);

/// As a file that needs no base.
void writeRuntime(io::JsonWriter& json, const Runtime& runtime, std::string_view note);

/// An efficiency, or else a time of the host's.
struct RuntimeNumber {
  std::string key; ///< As "efficiency.matmul".
  double* value;
  bool isEfficiency;
};

[[nodiscard]] std::vector<RuntimeNumber> numbersOf(Runtime& runtime);

/// Whether its name and its efficiencies are those of a built-in one.
[[nodiscard]] bool isBuiltin(const Runtime& runtime);

} // namespace vcost::model

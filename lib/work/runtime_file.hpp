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

/// One that can be fitted to times.
struct RuntimeNumber {
  std::string key; ///< As "efficiency.matmul".
  double* value;
  /// A value that has a marked effect. Zero for an efficiency.
  double unit;
  double most;

  [[nodiscard]] bool isEfficiency() const { return unit == 0; }
};

[[nodiscard]] std::vector<RuntimeNumber> numbersOf(Runtime& runtime);

/// Whether its name and its efficiencies are those of a built-in one.
[[nodiscard]] bool isBuiltin(const Runtime& runtime);

} // namespace vcost::model

#pragma once

// The operators of ONNX and of its runtimes (docs/operators.md).

#include "frontends/onnx/shapes/rules.hpp"
#include "vcost/operator.hpp"

namespace vcost::model::operators {

/// All that vcost knows of an operator.
struct Record {
  /// How many inputs cannot be left out.
  std::size_t inputs = 0;
  /// Null if only the importer can tell its shapes.
  shapes::Rule* infer = nullptr;
  /// The common ones decompose into kinds. Others have a lowering, and a few have neither.
  Operator rules;
};

/// These give null for an unknown operator.
[[nodiscard]] const Record* recordOf(std::string_view op);
[[nodiscard]] const Operator* rulesOf(std::string_view op);

/// Every operator that has a shape rule.
[[nodiscard]] std::vector<std::string_view> knownOperators();

} // namespace vcost::model::operators

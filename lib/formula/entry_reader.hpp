#pragma once

#include "formula/estimator_file.hpp"

namespace vcost::formula {

/// An argument under "for". It keeps a spelling such as "s8", which is also an IPU's "signed char".
[[nodiscard]] Argument listedArgument(std::string_view text);

/// The vertices that one member of "estimators" stands for.
[[nodiscard]] std::vector<VertexName> verticesOf(io::Json estimator);
/// The names of their template parameters; none unless it has a "for".
[[nodiscard]] std::vector<std::string> parametersOf(io::Json estimator);

/// Reads the estimators of one file.
class EntryReader {
public:
  /// Reads what they share.
  explicit EntryReader(io::Json document);

  /// `vertex` is one of `verticesOf(estimator)`.
  [[nodiscard]] Entry read(io::Json estimator, const VertexName& vertex);

private:
  Scope shared_;
  std::string kind_;
  std::size_t allowance_;
};

} // namespace vcost::formula

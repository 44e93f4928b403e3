#pragma once

// Loading the networks that a test builds.

#include "networks/builder.hpp"
#include "support/testing.hpp"
#include "vcost/network.hpp"

namespace vcost::testing {

[[nodiscard]] model::Network loadBytes(const std::string& bytes,
                                       const model::Bindings& bindings = {});

/// The test fails unless loading gives an error that mentions `cause`.
void checkRefusal(const std::string& bytes, std::string_view cause,
                  const model::Bindings& bindings = {});

[[nodiscard]] const model::Tensor& firstResult(const model::Network& network);

/// From "x" to "y".
[[nodiscard]] networks::Model modelOf(std::vector<networks::Node> nodes,
                                      std::vector<networks::Dim> dims = {2, 3});

} // namespace vcost::testing

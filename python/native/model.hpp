#pragma once

#include "commands/model/request.hpp"
#include "native.hpp"

namespace vcost::python {

/// From what vcost._network makes of the arguments of `model`.
[[nodiscard]] commands::ModelRequest modelRequest(const py::list& subjects,
                                                  const py::dict& keywords);

} // namespace vcost::python

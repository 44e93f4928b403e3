#pragma once

// What a query hands to Python. Its own code would take longer over this than most formulas take.

#include "native.hpp"
#include "vcost/error.hpp"

#include <string>
#include <vector>

namespace vcost::python {

/// Looks up the classes that the rest need. Called once, as the module is imported.
void prepareResults();

/// Makes the vcost.Result objects of one vertex.
class ResultMaker {
public:
  explicit ResultMaker(const VertexType& vertex);

  [[nodiscard]] py::object operator()(const Result& result, const Target& target) const;

private:
  RunsOn runsOn_;
  Fidelity fidelity_;
  py::object usual_; ///< The members of a result with that unit and fidelity.
};

/// Gives each as an EstimateWarning. `level` is the `stacklevel` of `warnings.warn`.
void warnAbout(const VertexType& vertex, const std::vector<std::string>& warnings, int level);

/// Sets the vcost.Error that stands for `error` as Python's exception.
void raiseInPython(const Error& error);

} // namespace vcost::python

#pragma once

#include "machines/ipu/planner/candidate.hpp"

namespace vcost::planner {

struct Price {
  Phases phases;
  Fidelity fidelity = Fidelity::Detailed;
  bool doubtful = false; ///< Whether any vertex has a warning.
};

/// What a candidate costs, with every vertex priced by its estimator.
[[nodiscard]] Price priceOf(const Candidate& candidate, const Toolkit& toolkit,
                            const IpuTarget& ipu);

/// At most the price of the candidate with any serial split, provided that no estimator beats the
/// peak rate of its vertex's units. It calls no estimator.
[[nodiscard]] Count lowerBoundOf(const Candidate& candidate, const Toolkit& toolkit,
                                 const IpuTarget& ipu);

/// The part of that bound which no split changes: the rearrangements, one exchange and one launch.
[[nodiscard]] Count fixedCyclesOf(const Candidate& candidate, const Toolkit& toolkit,
                                  const IpuTarget& ipu);

/// Appends the candidate's steps to `program`.
void lowerInto(graph::Program& program, std::vector<Phase>* phases, const Candidate& candidate,
               const Toolkit& toolkit, const IpuTarget& ipu);

} // namespace vcost::planner

#pragma once

// The checks that the builder makes as it goes, and the verifier of a whole network. All throw.

#include "vcost/network.hpp"

namespace vcost::model {

/// Of the devices along one axis, and of the stages of a pipeline.
inline constexpr std::uint64_t kMostDevices = 1024;
/// Of one node, over all the loops around it.
inline constexpr std::uint64_t kMostIterations = 1'000'000'000;

void checkMesh(const Mesh& mesh);
/// Of a node in bodies.
void checkDepth(std::size_t depth);
void checkIterations(Count iterations);
void checkCarried(const Node& loop, const Node& yield, const Network& network);

[[nodiscard]] bool isCollective(const Node& node);

} // namespace vcost::model

#pragma once

#include "commands/grid/report.hpp"
#include "commands/model/request.hpp"

#include <string>

namespace vcost::commands {

/// A point whose devices or stages cannot share the network has no figures, and gives a warning.
[[nodiscard]] Sweep sweepModel(const model::Coster& coster, const ModelRequest& request);

/// Unless the request names a metric: the time, or a language model's throughput against the time
/// of a token.
[[nodiscard]] Plot plotFor(const ModelRequest& request);

[[nodiscard]] std::string sweepHtml(const Sweep& sweep, const Plot& plot);

} // namespace vcost::commands

#include "gpu/tiling.hpp"

#include <fmt/core.h>

#include <cmath>

namespace vcost::gpu {

void TileChoice::explain(Explanation& explanation) const {
  explanation.choices = {
      {"tileM", rows}, {"tileN", columns}, {"splitK", std::round(splits)}, {"waves", waves}};
  explanation.notes.push_back(
      fmt::format("tiles of {} x {}{}, in {:.2f} waves", rows, columns,
                  splits > 1 ? fmt::format(" with k split {:.1f} ways", splits) : "", waves));
}

} // namespace vcost::gpu

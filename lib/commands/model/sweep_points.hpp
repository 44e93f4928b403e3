#pragma once

// Costs the points of a sweep of networks, on all cores.

#include "commands/model/request.hpp"
#include "network/job_pool.hpp"

#include <string>
#include <vector>

namespace vcost::commands {

/// The columns of each point.
[[nodiscard]] std::vector<Figure> sweptFigures(const ModelRequest& request);

struct CostedPoint {
  Point point;
  std::string network;
  bool isOfFirstFile = true;
  /// Whether some layer has no plan that fits a tile.
  bool isOversized = false;
  /// How many nodes have no cost, and why one of them has none.
  std::size_t unmodelled = 0;
  std::string whyUnmodelled{};
};

class SweepPoints {
public:
  /// It refers to all three. If there are two files, the last axis of the grid holds their paths.
  SweepPoints(const model::Coster& coster, const ModelRequest& request, const Grid& grid);

  /// Once for each point, in the order of the grid. It throws what costing the point threw, and
  /// reports the request's progress.
  [[nodiscard]] CostedPoint take(std::size_t point);

private:
  const ModelRequest* request_;
  /// For each point, its place in the order in which they are costed; and the reverse.
  std::vector<std::size_t> jobs_;
  std::vector<std::size_t> points_;
  std::vector<CostedPoint> costed_;
  model::JobPool pool_;
};

} // namespace vcost::commands

#include "vcost/planner.hpp"

#include <algorithm>
#include <array>

namespace vcost::planner {

std::string_view spelling(Pass pass) {
  constexpr std::array<std::string_view, 3> kNames{"forward", "backward", "update"};
  return kNames.at(static_cast<std::size_t>(pass));
}

std::uint64_t Phases::total() const {
  return (Count(exchange) + rearrangement + compute + reduction + sync).value();
}

Phases& Phases::operator+=(const Phases& other) {
  exchange = (Count(exchange) + other.exchange).value();
  rearrangement = (Count(rearrangement) + other.rearrangement).value();
  compute = (Count(compute) + other.compute).value();
  reduction = (Count(reduction) + other.reduction).value();
  sync = (Count(sync) + other.sync).value();
  return *this;
}

Phases Plan::phases() const {
  Phases all;
  for (const PassPlan& pass : passes) {
    all += pass.phases;
  }
  return all;
}

std::uint64_t Plan::flops() const {
  Count all;
  for (const PassPlan& pass : passes) {
    all += pass.flops;
  }
  return all.value();
}

double Plan::shareOfPeak() const {
  const auto all = static_cast<double>(cycles());
  double share = 0;
  for (const PassPlan& pass : passes) {
    share += pass.shareOfPeak * (static_cast<double>(pass.cycles()) / all);
  }
  return share;
}

std::uint64_t Plan::tempBytesPerTile() const {
  std::uint64_t most = 0;
  for (const PassPlan& pass : passes) {
    most = std::max(most, pass.tempBytesPerTile);
  }
  return most;
}

Fidelity Plan::fidelity() const {
  Fidelity worst = Fidelity::Detailed;
  for (const PassPlan& pass : passes) {
    worst = std::max(worst, pass.fidelity);
  }
  return worst;
}

std::vector<Partition> Plan::partitions() const {
  std::vector<Partition> all;
  all.reserve(passes.size());
  for (const PassPlan& pass : passes) {
    all.push_back(pass.partition);
  }
  return all;
}

} // namespace vcost::planner

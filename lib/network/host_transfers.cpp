#include "network/host_transfers.hpp"

#include "machines/kernels/kernel_pricer.hpp"
#include "vcost/error.hpp"
#include "vcost/roofline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

namespace vcost::model {

void requireHostLink(const Machine& machine) {
  const std::string key = "hostBytesPerSecond";
  constexpr double kPcie4 = 32e9;
  if (!machine.target().number(key)) {
    throw Error(ErrorCode::BadTarget,
                Message{fmt::format("host transfers need the rate of the link to the host, and the "
                                    "target {} has none; for 16 lanes of PCIe 4, give ",
                                    machine.target().name()),
                        Hint{"settings", {{key, kPcie4}}}},
                key);
  }
}

HostTransfers hostTransfersOf(const Tasks& tasks, const Machine& machine) {
  const std::string name = "roofline::HostCopy";
  Registry spare; // A user's registry need not have the module.
  addRoofline(spare);
  const VertexType vertex =
      (machine.registry().contains(name) ? machine.registry() : spare).resolve(name);
  const KernelPricer pricer(machine.registry(), machine.target());
  HostTransfers transfers;
  std::set<TensorId> seen; // The host still has an input that is also an output.
  const auto copiesOf = [&](const std::vector<TensorId>& ids) {
    std::vector<Launch> launches;
    for (const TensorId id : ids) {
      const Count bytes = tasks.tensor(id).bytes();
      if (tasks.tensor(id).constant || tasks.isState(id) || bytes == 0 || !seen.insert(id).second) {
        continue;
      }
      Price price = pricer.ask(vertex, {{"bytes", bytes}}, {});
      Launch& launch = launches.emplace_back(std::move(price.launches.front()));
      launch.phases = {.sync = launch.cycles()};
      launch.stream = "host";
      transfers.bytes += bytes;
      std::ranges::move(price.warnings, std::back_inserter(transfers.warnings));
    }
    return launches;
  };
  const Network network = tasks.graph().network();
  transfers.inputs = copiesOf(network.inputs);
  transfers.outputs = copiesOf(network.outputs);
  return transfers;
}

} // namespace vcost::model

#include "network/misfit.hpp"

#include "core/text.hpp"
#include "network/pricing.hpp"
#include "network/stages.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

namespace vcost::model {

std::optional<Hint> stagesThatFit(const Network& network, const Setting& setting, Count capacity,
                                  CacheCopies sequences) {
  Compiled compiled(network, setting, setting.options->devices);
  const Priced priced(compiled, setting, sequences);
  const Scheduled whole = priced.schedule(priced.whole(), {});
  // More stages have more requests in flight, which may take yet more stages.
  for (std::uint64_t stages = 2; stages <= kMostDevices;) {
    const MemoryUse use(compiled.tasks, capacity, {stages * sequences.held, sequences.inGraph},
                        whole.occupancies);
    const std::uint64_t needed = fewestStages(use, compiled.layers);
    if (needed <= stages) {
      return needed < 2 ? std::nullopt : std::optional(Hint{.option = "stages", .count = stages});
    }
    stages = needed;
  }
  return std::nullopt;
}

void warnOfMisfit(NetworkCost& cost, const std::string& remedy) {
  const auto size = [](std::uint64_t bytes) {
    const double megabytes = static_cast<double>(bytes) / 1e6;
    return megabytes < 1000 ? fmt::format("{:.1f} MB", megabytes)
                            : fmt::format("{:.2f} GB", megabytes / 1000);
  };
  const Memory& memory = cost.memory;
  const std::string cause =
      memory.oversizedLayer.empty()
          ? fmt::format("it needs {} of {}", size(memory.total()), size(memory.capacity))
          : fmt::format("no plan of {} fits a tile", inQuotes(memory.oversizedLayer));
  cost.misfit = fmt::format("the network does not fit {}, and is timed as if it did: {}{}{}",
                            cost.target.name(), cause, remedy.empty() ? "" : "; ", remedy);
  cost.warnings.push_back(cost.misfit);
}

} // namespace vcost::model

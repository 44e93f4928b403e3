// More clients give more tokens a second, and each token takes longer. Tiles and waves make steps
// in both curves, so the search bisects, and then tries the neighbours.

#include "network/searching.hpp"
#include "network/server.hpp"

#include <algorithm>
#include <set>

namespace vcost::model {
namespace {

class LoadSearch {
public:
  /// `rival` is the most tokens a second of any layout so far.
  LoadSearch(const Trial& trial, DecoderPasses& passes, double rival, Findings& found)
      : trial_(&trial), rival_(rival), found_(&found),
        generator_(passes, trial.request, trial.options, Generator::Use::Search),
        server_(generator_), unit_(Count(trial.options.replicas) * trial.options.stages),
        most_(max(1, min(server_.room() / trial.options.stages, kMostClients / 2 / unit_))) {}

  /// With whether it meets the limits.
  std::pair<Deployment, bool> best() {
    Count least = trial_->options.replicas;
    if (const std::optional<std::uint64_t> fixed = trial_->search->concurrency) {
      least = fixed == Request::kMostThatFit ? server_.mostClients() : *fixed;
    }
    Deployment layout = deploymentOf(server_.roundFor(least), *trial_);
    if (meets(least) && !trial_->search->concurrency) {
      lookNear(climb());
      layout = deploymentOf(server_.roundFor(best_.concurrency), *trial_);
    }
    const GenerationTimes times = best_.concurrency == 0 ? server_.timesFor(least) : best_;
    layout.request.concurrency = times.concurrency;
    layout.generation = times;
    layout.seconds = times.requestSeconds;
    return {std::move(layout), best_.concurrency != 0};
  }

private:
  bool meets(Count clients) {
    const GenerationTimes times = server_.timesFor(clients);
    const bool fits = server_.roundFor(clients).memory.fits();
    const bool isGood = fits && excessOf(times, trial_->request, *trial_->search) <= 1;
    if (fits && tried_.insert(clients).second) {
      found_->points.push_back({trial_->target, trial_->options.devices, trial_->options.stages,
                                trial_->request.expertDevices, times, isGood});
    }
    if (isGood &&
        (best_.concurrency == 0 || times.tokensPerSecond > best_.tokensPerSecond * (1 + 1e-12))) {
      best_ = times;
    }
    return isGood;
  }

  /// It gives the largest batch of a stage that meets the limits. Clients that fill no whole one
  /// gain little.
  Count climb() {
    const Count replicas = trial_->options.replicas;
    Count good = 0;
    for (Count bad = most_ + 1; good + 1 != bad;) {
      const Count next = bad > most_ ? min(max(1, 2 * good), most_) : (good + bad) / 2;
      (meets(next * unit_) ? good : bad) = next;
    }
    for (Count fewer = 2; good == 0 && fewer < trial_->options.stages && meets(fewer * replicas);) {
      fewer += 1;
    }
    // A short queue keeps a full server busy while the host takes a request in.
    for (Count more = 1; good == most_ && more * replicas <= most_ * unit_;
         more += max(1, more / 4)) {
      const Count clients = most_ * unit_ + more * replicas;
      if (!meets(clients) || best_.concurrency != clients) {
        break;
      }
    }
    return good;
  }

  /// Only for a layout that is near the best so far.
  void lookNear(Count good) {
    constexpr double kNearTheBest = 0.93;
    constexpr Count kNear = 6;
    constexpr Count kUsualTile = 16;
    if (kNearTheBest * rival_ > best_.tokensPerSecond) {
      return;
    }
    for (Count batch = minusOrZero(good, kNear) + 1; batch <= min(most_, good + kNear);
         batch += 1) {
      meets(batch * unit_);
    }
    const Count stride = kUsualTile * ceilDiv(good + 1, 16 * kUsualTile);
    for (Count batch = (good * 3 / 4 / stride + 1) * stride; batch <= min(most_, good * 5 / 4);
         batch += stride) {
      meets(batch * unit_);
    }
    // Then some of the replicas may still have room for one client more.
    const Count full = best_.concurrency;
    Count more = 0;
    for (Count tooMany = unit_; more + 1 < tooMany;) {
      const Count middle = (more + tooMany) / 2;
      (meets(full + middle) ? more : tooMany) = middle;
    }
  }

  const Trial* trial_;
  double rival_;
  Findings* found_;
  Generator generator_;
  Server server_;
  /// The clients that add one to the batch of every stage, and the largest such batch.
  Count unit_;
  Count most_;
  std::set<Count> tried_;
  /// It has no clients until some meet the limits.
  GenerationTimes best_;
};

double mostTokensIn(std::span<const Deployment> layouts) {
  double most = 0;
  for (const Deployment& layout : layouts) {
    most = std::max(most, layout.generation ? layout.generation->tokensPerSecond : 0);
  }
  return most;
}

} // namespace

void searchLoads(const Trial& trial, DecoderPasses& passes, std::span<const Deployment> earlier,
                 Findings& found) {
  const std::uint64_t experts = transformer::expertsOf(*trial.model->architecture).value();
  const std::uint64_t devices = trial.options.devices;
  std::vector<std::uint64_t> ways =
      divisorsOf(devices * trial.options.replicas, std::max<std::uint64_t>(experts, 1));
  std::erase_if(ways, [&](std::uint64_t over) {
    return experts % over != 0 || std::max(over, devices) % std::min(over, devices) != 0;
  });
  std::vector<Deployment> misses;
  for (const std::uint64_t over : choices(trial.search->expertDevices, ways)) {
    Trial own = trial;
    own.request.expertDevices = over;
    const double rival = std::max(mostTokensIn(earlier), mostTokensIn(found.layouts));
    auto [layout, meets] = LoadSearch(own, passes, rival, found).best();
    (meets ? found.layouts : misses).push_back(std::move(layout));
  }
  found.misses = std::move(misses);
}

} // namespace vcost::model

// What to change in a step of training that does not fit.

#include "network/misfit.hpp"
#include "vcost/error.hpp"

#include <utility>

namespace vcost::model {
namespace {

/// A change of the options that spares memory. It says what it did, or nothing if it cannot.
using Saving = std::function<Message(CostOptions&, Training&)>;

/// Those that cost the least time come first.
std::vector<Saving> savings() {
  const auto sharding = [](Training::Shard shard, const char* name) -> Saving {
    return [=](const CostOptions& options, Training& training) {
      const bool helps = options.replicas != 1 && training.shard < shard;
      training.shard = helps ? shard : training.shard;
      return helps ? Message{Hint{"shard"}, name} : Message();
    };
  };
  return {[](const CostOptions& options, Training& training) {
            const bool helps =
                options.devices != 1 && !std::exchange(training.sequenceParallel, true);
            return helps ? Message{Hint{"sequenceParallel"}} : Message();
          },
          sharding(Training::Shard::Optimizer, " optimizer"),
          [](const CostOptions& /*options*/, Training& training) {
            const bool helps = std::exchange(training.microBatch, 1) != 1;
            return helps ? Message{Hint{.option = "microBatch", .count = 1}} : Message();
          },
          sharding(Training::Shard::Weights, " weights"),
          [](const CostOptions& /*options*/, Training& training) {
            constexpr auto kAll = Training::Recompute::All;
            return std::exchange(training.recompute, kAll) != kAll
                       ? Message{Hint{"recompute"}, " all"}
                       : Message();
          }};
}

CostOptions applying(CostOptions options, const std::vector<bool>& chosen, Message& said) {
  const std::vector<Saving> all = savings();
  Training training = options.training.value_or(Training());
  for (std::size_t index = 0; index != all.size(); ++index) {
    if (const Message words = chosen[index] ? all[index](options, training) : Message();
        !words.empty()) {
      said.emplace_back(said.empty() ? "" : " ");
      said.insert(said.end(), words.begin(), words.end());
    }
  }
  options.training = training;
  return options;
}

/// Nothing if the network cannot be split so.
using FitTest = std::function<std::optional<bool>(const CostOptions&)>;

/// The fewest of the savings that fit, and if all do not, with more devices or stages.
Message remedyFor(const CostOptions& given, const FitTest& fits, bool widens) {
  const auto attempt = [&](const CostOptions& options, std::vector<bool> chosen) {
    Message ignored;
    const std::optional<bool> fitted = fits(applying(options, chosen, ignored));
    chosen.front() = false; // Not every length of sequence can be split.
    return fitted ? fitted : fits(applying(options, chosen, ignored));
  };
  constexpr std::uint64_t kUsualDomain = 8;
  std::vector<bool> chosen(savings().size(), true);
  CostOptions options = given;
  while (attempt(options, chosen) != true) {
    // Recomputation can take more memory than it spares, where one run of it is most of a stage.
    if (const std::vector<bool> none(chosen.size()); attempt(options, none) == true) {
      chosen = none;
      break;
    }
    CostOptions larger = options;
    widens = widens && options.devices < kUsualDomain;
    (widens ? larger.devices : larger.stages) *= 2;
    if (attempt(larger, chosen).has_value()) {
      options = larger;
    } else if (!std::exchange(widens, false)) {
      return {};
    }
  }
  for (std::size_t index = chosen.size(); index-- != 0;) {
    chosen[index] = false;
    chosen[index] = attempt(options, chosen) != true;
  }
  Message said;
  if (options.devices != given.devices) {
    said.emplace_back(Hint{.option = "devices", .count = options.devices});
  }
  if (options.stages != given.stages) {
    said.emplace_back(Hint{.option = "stages", .count = options.stages});
  }
  static_cast<void>(applying(options, chosen, said));
  said.emplace_back(" would fit");
  return said;
}

} // namespace

void adviseOnTraining(NetworkCost& cost, const CostOptions& options,
                      const std::function<NetworkCost(const CostOptions&)>& costWith) {
  CostOptions quiet = options;
  quiet.keepsLaunches = quiet.keepsGraphs = quiet.keepsPrograms = false;
  const auto fits = [&](const CostOptions& tried) -> std::optional<bool> {
    try {
      return costWith(tried).memory.fits();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::BadInput && error.code() != ErrorCode::Limit) {
        throw;
      }
      return std::nullopt;
    }
  };
  // Tensor parallelism spares little but in a transformer.
  const bool isOfLanguage = cost.training && cost.training->tokensPerSecond != 0;
  warnOfMisfit(cost, cost.memory.oversizedLayer.empty()
                         ? spell(remedyFor(quiet, fits, isOfLanguage), options.speller)
                         : "");
}

} // namespace vcost::model

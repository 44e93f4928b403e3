#include "vcost/search.hpp"

#include "network/server.hpp"
#include "network/training.hpp"
#include "vcost/error.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace vcost::model {
namespace {

/// Those that are at most `most`, or only the one that is `fixed`.
std::vector<std::uint64_t> divisorsOf(std::uint64_t count, std::uint64_t most,
                                      std::optional<std::uint64_t> fixed = {}) {
  std::vector<std::uint64_t> divisors;
  for (std::uint64_t each = 1; each <= std::min(count, most); ++each) {
    if (count % each == 0 && fixed.value_or(each) == each) {
      divisors.push_back(each);
    }
  }
  return divisors;
}

template <typename Choice>
std::vector<Choice> choices(std::optional<Choice> fixed, std::vector<Choice> all) {
  return fixed ? std::vector{*fixed} : std::move(all);
}

/// Each way to share the devices between layers, stages and replicas.
std::vector<CostOptions> splitsOf(const transformer::Architecture& model, const Search& search,
                                  CostOptions options, std::uint64_t batch) {
  std::vector<CostOptions> splits;
  for (const std::uint64_t devices :
       divisorsOf(search.totalDevices, kMostDevices, search.devices)) {
    for (const std::uint64_t stages :
         divisorsOf(search.totalDevices / devices, model.blocks.size(), search.stages)) {
      options.devices = devices;
      options.stages = stages;
      options.replicas = search.totalDevices / devices / stages;
      if (transformer::sharesEvenly(model, devices) && batch % options.replicas == 0 &&
          search.replicas.value_or(options.replicas) == options.replicas) {
        splits.push_back(options);
      }
    }
  }
  return splits;
}

Deployment deploymentOf(const NetworkCost& cost, std::size_t target, const Request& request,
                        const CostOptions& options) {
  return {target,        request,     options,         cost.seconds(), cost.generation,
          cost.training, cost.memory, cost.fidelity(), cost.warnings};
}

double rateOf(const Deployment& layout) {
  return layout.generation ? layout.generation->tokensPerSecondPerDevice : 1 / layout.seconds;
}

class Searcher {
public:
  Searcher(const LanguageModel& model, const Request& request, const Search& search)
      : model_(&model), request_(request), search_(&search) {}

  void tryOn(Machine& machine, std::size_t target, const CostOptions& split) {
    machine_ = &machine;
    target_ = target;
    try {
      split.training ? train(split) : serve(split);
    } catch (const Error& error) {
      // A machine may be unable to join so many devices, but others may do.
      if (split.devices * split.stages == 1 && split.replicas == 1) {
        throw;
      }
      firstError_ = firstError_.value_or(error);
    }
  }

  SearchResult finish() && {
    if (result_.layouts.empty() && !result_.nearest && firstError_) {
      throw Error(*firstError_);
    }
    std::ranges::stable_sort(result_.layouts, std::greater(), rateOf);
    if (!result_.layouts.empty()) {
      result_.nearest.reset();
    } else if (result_.nearest) {
      result_.failure = failureOf(*result_.nearest);
    }
    return std::move(result_);
  }

private:
  /// By how many times it exceeds the limits of a server.
  [[nodiscard]] double excessOf(const GenerationTimes& times) const {
    return std::max(
        search_->firstTokenSeconds ? times.firstTokenSeconds / *search_->firstTokenSeconds : 0,
        search_->tokenSeconds ? times.secondsPerToken / *search_->tokenSeconds : 0);
  }

  /// Less is nearer. Whatever fits is nearer than what does not.
  [[nodiscard]] std::pair<bool, double> missOf(const Deployment& layout) const {
    if (layout.memory.fits() && layout.generation) {
      return {false, excessOf(*layout.generation)};
    }
    return {true, Count(layout.memory.total()).real() / max(1, layout.memory.capacity).real()};
  }

  void noteMiss(Deployment layout) {
    if (!result_.nearest || missOf(layout) < missOf(*result_.nearest)) {
      result_.nearest = std::move(layout);
    }
  }

  [[nodiscard]] std::string failureOf(const Deployment& nearest) const {
    if (!nearest.memory.fits() || !nearest.generation) {
      return fmt::format("no layout fits in memory: the nearest needs {:.1f} GB of {:.1f} GB",
                         Count(nearest.memory.total()).real() / 1e9,
                         Count(nearest.memory.capacity).real() / 1e9);
    }
    Message words{"no layout meets the limits: the nearest"};
    const auto add = [&](const char* option, std::optional<double> limit, double seconds) {
      if (limit && seconds > *limit) {
        words.insert(words.end(), {fmt::format("{} takes {:.3g} s where ",
                                               words.size() == 1 ? "" : ", and", seconds),
                                   Hint{option}, fmt::format(" is {}", *limit)});
      }
    };
    add("firstTokenSeconds", search_->firstTokenSeconds, nearest.generation->firstTokenSeconds);
    add("tokenSeconds", search_->tokenSeconds, nearest.generation->secondsPerToken);
    return spell(words, nearest.options.speller);
  }

  void serve(const CostOptions& split) {
    const std::uint64_t experts = transformer::expertsOf(*model_->architecture).value();
    for (const std::uint64_t over :
         choices(search_->expertDevices,
                 divisorsOf(split.devices * split.replicas, std::max<std::uint64_t>(experts, 1)))) {
      if (search_->expertDevices ||
          (experts % over == 0 &&
           std::max(over, split.devices) % std::min(over, split.devices) == 0)) {
        Request request = request_;
        request.expertDevices = over;
        load(Generator(*model_, request, *machine_, split));
      }
    }
  }

  /// More clients give more tokens and slower ones, but for the steps of tiles and of waves.
  void load(const Generator& generator) {
    const CostOptions& split = *generator.setting().options;
    Server server(generator);
    std::set<Count> tried;
    std::optional<GenerationTimes> best;
    const auto meets = [&](Count clients) {
      const GenerationTimes times = server.timesFor(clients);
      const bool fits = server.roundFor(clients).memory.fits();
      const bool isGood = fits && excessOf(times) <= 1;
      if (fits && tried.insert(clients).second) {
        result_.points.push_back({target_, split.devices, split.stages,
                                  generator.request().expertDevices, times, isGood});
      }
      best = isGood && (!best || times.tokensPerSecond > best->tokensPerSecond) ? times : best;
      return isGood;
    };
    Count least = split.replicas;
    if (const std::optional<std::uint64_t> fixed = search_->concurrency) {
      least = fixed == Request::kMostThatFit ? server.mostClients() : *fixed;
    }
    if (meets(least) && !search_->concurrency) {
      climb(server, split, meets, [&] { return best.value_or(GenerationTimes()); });
    }
    Request request = generator.request();
    request.concurrency = best ? best->concurrency : least.value();
    Deployment layout =
        deploymentOf(server.roundFor(*request.concurrency), target_, request, split);
    const GenerationTimes times = server.timesFor(*request.concurrency);
    layout.generation = times;
    layout.seconds =
        times.firstTokenSeconds + (Count(request.generate - 1).real() * times.secondsPerToken);
    best ? result_.layouts.push_back(std::move(layout)) : noteMiss(std::move(layout));
  }

  /// It tries batches of a stage, since clients that fill no whole one gain nothing.
  void climb(Server& server, const CostOptions& split, const std::function<bool(Count)>& meets,
             const std::function<GenerationTimes()>& best) {
    const Count unit = Count(split.replicas) * split.stages;
    const Count most = max(1, server.room() / split.stages);
    Count good = 0;
    Count bad = most + 1;
    while (good + 1 != bad) {
      const Count next = bad > most ? min(max(1, 2 * good), most) : (good + bad) / 2;
      (meets(next * unit) ? good : bad) = next;
    }
    for (Count fewer = 2; good == 0 && fewer < split.stages && meets(fewer * split.replicas);) {
      fewer += 1;
    }
    // A short queue keeps a full server busy while the host takes a request in.
    for (Count more = 1; good == most && more <= server.room(); more = more + max(1, more / 4)) {
      const double before = best().tokensPerSecond;
      if (!meets(most * unit + more * split.replicas) ||
          best().tokensPerSecond < before * (1 + 1e-9)) {
        break;
      }
    }
    constexpr double kWorthACloseLook = 0.93;
    constexpr Count kNear = 6;
    constexpr Count kUsualTile = 16;
    bestRate_ = std::max(bestRate_, best().tokensPerSecondPerDevice);
    if (best().tokensPerSecondPerDevice < kWorthACloseLook * bestRate_) {
      return;
    }
    for (Count batch = minusOrZero(good, kNear) + 1; batch <= min(most, good + kNear); batch += 1) {
      meets(batch * unit);
    }
    const Count stride = kUsualTile * ceilDiv(good + 1, 16 * kUsualTile);
    for (Count batch = (good * 3 / 4 / stride + 1) * stride; batch <= min(most, good * 5 / 4);
         batch += stride) {
      meets(batch * unit);
    }
  }

  /// Whether it fits. What recomputes is tried only if what does not is too large.
  bool tryRecomputing(CostOptions options, Training training, std::optional<Deployment>& best) {
    using enum Training::Recompute;
    for (const Training::Recompute recompute :
         choices(search_->recompute, {None, Attention, All})) {
      if (recompute == Attention && !search_->recompute && machine_->habits().fusions.attention) {
        continue; // One kernel saves no scores.
      }
      training.recompute = recompute;
      options.training = training;
      Deployment layout = deploymentOf(costTraining(*model_, request_, *machine_, options), target_,
                                       request_, options);
      if (layout.memory.fits()) {
        best = !best || layout.seconds < best->seconds ? std::move(layout) : best;
        return true;
      }
      noteMiss(std::move(layout));
    }
    return false;
  }

  void train(const CostOptions& split) {
    using enum Training::Shard;
    constexpr std::uint64_t kMostInterleaved = 16;
    constexpr std::uint64_t kLargestMicroBatch = 64;
    Training training = split.training.value_or(Training());
    const std::uint64_t own = training.batch.value_or(request_.batch) / split.replicas;
    const std::uint64_t layers = model_->architecture->blocks.size();
    std::vector<Training> variants;
    for (const std::uint64_t each :
         choices(search_->interleave,
                 divisorsOf(
                     (layers + split.stages - 1) / split.stages,
                     split.stages == 1 ? 1 : std::min(kMostInterleaved, layers / split.stages)))) {
      for (const bool splitsSequence :
           choices(search_->sequenceParallel,
                   split.devices == 1 ? std::vector{false} : std::vector{false, true})) {
        for (const auto shard :
             choices(search_->shard, split.replicas == 1
                                         ? std::vector{None}
                                         : std::vector{None, Optimizer, Gradients, Weights})) {
          training.interleave = each;
          training.sequenceParallel = splitsSequence;
          training.shard = shard;
          variants.push_back(training);
        }
      }
    }
    std::optional<Deployment> best;
    for (Training& variant : variants) {
      for (const std::uint64_t microBatch :
           choices(search_->microBatch, divisorsOf(own, kLargestMicroBatch))) {
        variant.microBatch = microBatch;
        if (!tryRecomputing(split, variant, best)) {
          break;
        }
      }
    }
    if (best) {
      result_.layouts.push_back(std::move(*best));
    }
  }

  const LanguageModel* model_;
  Request request_;
  const Search* search_;
  Machine* machine_ = nullptr;
  std::size_t target_ = 0;
  double bestRate_ = 0;
  std::optional<Error> firstError_;
  SearchResult result_;
};

void checkSearch(const Search& search, bool trains) {
  checkCount("totalDevices", search.totalDevices);
  for (const auto& [option, limit] : {std::pair("firstTokenSeconds", search.firstTokenSeconds),
                                      {"tokenSeconds", search.tokenSeconds}}) {
    if (limit && (trains || !(*limit > 0))) {
      refuseOption(option, trains ? "is for serving, and not for training" : "must be above zero");
    }
  }
  if (search.concurrency && search.concurrency != Request::kMostThatFit) {
    checkCount("concurrency", *search.concurrency);
  }
  if (trains && (search.concurrency || search.expertDevices)) {
    refuseOption(search.concurrency ? "concurrency" : "expertDevices",
                 "is for serving, and not for training");
  }
}

} // namespace

SearchResult search(const LanguageModel& model, const Request& request, const Search& search,
                    const Registry& registry, std::span<const Target> targets,
                    const CostOptions& options) {
  checkSearch(search, options.training.has_value());
  if (!model.architecture) {
    throw Error(ErrorCode::BadInput, "the language model has not been read from a config");
  }
  if (!options.training && request.batch != 1) {
    refuseOption("batch", "is a fixed batch, but a search chooses the concurrency of a server");
  }
  const std::uint64_t batch =
      options.training ? options.training->batch.value_or(request.batch) : 0;
  const std::vector<CostOptions> splits = splitsOf(*model.architecture, search, options, batch);
  if (splits.empty()) {
    refuseOption(
        "totalDevices",
        fmt::format(
            "is {}, which no layout can use: it must be the product of devices that divide the "
            "attention heads, of at most {} stages, and of replicas{}, each as it is given",
            search.totalDevices, model.architecture->blocks.size(),
            batch == 0 ? "" : fmt::format(" that divide the batch of {}", batch)));
  }
  Searcher searcher(model, request, search);
  std::size_t done = 0;
  for (std::size_t target = 0; target != targets.size(); ++target) {
    const std::unique_ptr<Machine> machine = machineFor(registry, targets[target]);
    for (CostOptions split : splits) {
      split.progress = nullptr;
      searcher.tryOn(*machine, target, split);
      if (options.progress) {
        options.progress(++done, targets.size() * splits.size());
      }
    }
  }
  return std::move(searcher).finish();
}

} // namespace vcost::model

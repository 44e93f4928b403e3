#include "core/text.hpp"
#include "frontends/transformer/decoder.hpp"
#include "network/job_pool.hpp"
#include "network/options.hpp"
#include "network/searching.hpp"
#include "vcost/error.hpp"
#include "work/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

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

double rateOf(const Deployment& layout) {
  return layout.generation ? layout.generation->tokensPerSecondPerDevice : 1 / layout.seconds;
}

/// Less is nearer. Whatever fits is nearer than what does not.
std::pair<bool, double> missOf(const Deployment& layout, const Search& search) {
  if (layout.memory.fits() && layout.generation) {
    return {false, excessOf(*layout.generation, layout.request, search)};
  }
  return {true, Count(layout.memory.total()).real() / max(1, layout.memory.capacity).real()};
}

std::string failureOf(const Deployment& nearest, const Search& search) {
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
  add("firstTokenSeconds", search.firstTokenSeconds, nearest.generation->firstTokenSeconds);
  add("tokenSeconds", nearest.request.generate == 1 ? std::nullopt : search.tokenSeconds,
      nearest.generation->secondsPerToken);
  return spell(words, nearest.options.speller);
}

/// Runs trials on one thread. It keeps the machine of the latest target, and its passes.
class TrialRunner {
public:
  TrialRunner(const Registry& registry, std::span<const Target> targets)
      : registry_(&registry), targets_(targets) {}

  Findings run(Trial trial, std::span<const Deployment> earlier) {
    if (!machine_ || trial.target != target_) {
      passes_.reset();
      machine_ = machineFor(*registry_, targets_[trial.target]);
      target_ = trial.target;
    }
    trial.machine = machine_.get();
    trial.options.progress = nullptr;
    Findings found;
    try {
      if (trial.options.stages != 1) {
        machine_->configure(trial.options, {});
        static_cast<void>(machine_->price({work::Collective::Kind::Send, 1}));
      }
      if (trial.options.training) {
        searchSteps(trial, found);
      } else {
        searchLoads(trial, passesFor(trial), earlier, found);
      }
    } catch (const Error& error) {
      found.error = error.code() == ErrorCode::Overflow ? tooManyFlops() : error;
    }
    return found;
  }

private:
  DecoderPasses& passesFor(const Trial& trial) {
    return passes_ ? *passes_
                   : passes_.emplace(*trial.model, trial.request, *machine_, trial.options);
  }

  const Registry* registry_;
  std::span<const Target> targets_;
  std::size_t target_ = 0;
  std::unique_ptr<Machine> machine_;
  std::optional<DecoderPasses> passes_;
};

void addFindings(SearchResult& result, Findings found, const Search& search) {
  appendTo(result.layouts, std::move(found.layouts));
  appendTo(result.points, std::move(found.points));
  for (Deployment& miss : found.misses) {
    if (!result.nearest || missOf(miss, search) < missOf(*result.nearest, search)) {
      result.nearest = std::move(miss);
    }
  }
}

void conclude(SearchResult& result, const Search& search, const std::optional<Error>& firstError) {
  std::ranges::stable_sort(result.layouts, std::greater(), rateOf);
  if (!result.layouts.empty()) {
    result.nearest.reset();
  } else if (result.nearest) {
    result.failure = failureOf(*result.nearest, search);
  } else {
    throw firstError.value_or(Error(ErrorCode::BadInput, "a search needs a target", "target"));
  }
}

/// Each split on each target.
SearchResult tryAll(const Trial& asked, std::span<const CostOptions> splits,
                    const Registry& registry, std::span<const Target> targets) {
  const CostOptions& options = asked.options;
  const Search& search = *asked.search;
  SearchResult result;
  std::vector<Findings> findings(targets.size() * splits.size());
  // Each trial of a server looks at the layouts before it, and a planner has threads of its own.
  const bool isSerial = !options.training || std::ranges::any_of(targets, hasPlanner);
  JobPool pool(findings.size(), isSerial ? 1 : options.threads, [&]() -> JobPool::Job {
    return [&, runner = std::make_shared<TrialRunner>(registry, targets)](std::size_t job) {
      Trial trial = asked;
      trial.options = splits[job % splits.size()];
      trial.target = job / splits.size();
      findings[job] = runner->run(std::move(trial),
                                  isSerial ? std::span(result.layouts) : std::span<Deployment>());
    };
  });
  std::optional<Error> firstError;
  for (std::size_t target = 0; target != targets.size(); ++target) {
    const std::size_t before = result.layouts.size();
    std::optional<Error> refusal;
    for (std::size_t job = target * splits.size(); job != (target + 1) * splits.size(); ++job) {
      pool.await(job, options.progress);
      refusal = refusal ? refusal : findings[job].error;
      addFindings(result, std::move(findings[job]), search);
    }
    firstError = firstError ? firstError : refusal;
    if (result.layouts.size() == before && targets.size() != 1) {
      result.warnings.push_back(fmt::format("{} has no layout that fits and meets the limits{}",
                                            targets[target].name(),
                                            refusal ? ": " + refusal->text(options.speller) : ""));
    }
  }
  conclude(result, search, firstError);
  return result;
}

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

std::vector<std::uint64_t> divisorsOf(std::uint64_t count, std::uint64_t most,
                                      std::optional<std::uint64_t> fixed) {
  std::vector<std::uint64_t> divisors;
  for (std::uint64_t each = 1; each <= std::min(count, most); ++each) {
    if (count % each == 0 && fixed.value_or(each) == each) {
      divisors.push_back(each);
    }
  }
  return divisors;
}

double excessOf(const GenerationTimes& times, const Request& request, const Search& search) {
  return std::max(
      search.firstTokenSeconds ? times.firstTokenSeconds / *search.firstTokenSeconds : 0,
      search.tokenSeconds && request.generate != 1 ? times.secondsPerToken / *search.tokenSeconds
                                                   : 0);
}

Deployment deploymentOf(const NetworkCost& cost, const Trial& trial) {
  const auto gap = std::ranges::find(cost.layers, Layer::Status::Unmodelled, &Layer::status);
  if (gap != cost.layers.end() && cost.memory.fits()) {
    throw Error(ErrorCode::BadInput, inQuotes(gap->name) + " is unmodelled: " + gap->plan);
  }
  return {trial.target,  trial.request, trial.options,   cost.seconds(), cost.generation,
          cost.training, cost.memory,   cost.fidelity(), cost.warnings};
}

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
  return tryAll({&model, request, options, &search, nullptr, 0}, splits, registry, targets);
}

} // namespace vcost::model

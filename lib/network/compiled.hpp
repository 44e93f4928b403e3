#pragma once

#include "machines/machine.hpp"
#include "network/layers.hpp"
#include "network/options.hpp"
#include "network/rule_book.hpp"
#include "passes/training/training.hpp"

namespace vcost::model {

/// What a network is compiled with, and for.
struct Setting {
  /// It checks the options, and configures the machine. Both must outlast it.
  Setting(Machine& chosenMachine, const CostOptions& chosenOptions, std::string_view usualRuntime);

  Machine* machine;
  const CostOptions* options;
  Precision precision;
  RuleBook rules;
};

/// What a step of training asks of a graph, beyond the options.
struct TrainedAs {
  Count microBatches = 1;
  bool endsInLogits = false;
};

/// A valid network, after the passes that suit the machine. It refers to the setting.
struct Compiled {
  /// `devices` is as in CostOptions.
  Compiled(const Network& network, const Setting& setting, std::uint64_t devices,
           TrainedAs trained = {});

  /// The network's, and one if tensor parallelism leaves most of the `charges` on each device.
  [[nodiscard]] std::vector<std::string> warnings(std::span<const Charge> charges) const;

  /// Those of one stage of one replica.
  [[nodiscard]] Count devices() const { return allDevices_; }

  Rewriter graph;
  std::vector<Layer> layers;
  /// If the options ask for training.
  std::optional<passes::TrainingStep> step;

private:
  /// The MACs of a layer under tensor parallelism: of all the devices, of one, and in its Layer.
  struct Share {
    double whole;
    double own;
    Count counted;
  };

  const Rewriter& runPasses(const Setting& setting, std::uint64_t devices, bool isAsRun);
  void shard(std::uint64_t devices);
  void train(const Setting& setting, passes::TrainingStep& made);

  std::uint64_t devices_;
  Count allDevices_ = 1;
  std::vector<std::string> warnings_;
  std::vector<Share> shares_;

public:
  /// Last, since making them runs the passes.
  Tasks tasks;
};

} // namespace vcost::model

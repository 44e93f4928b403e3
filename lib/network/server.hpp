#pragma once

// Continuous batching in steady state (docs/serving.md).

#include "network/generation.hpp"

#include <map>

namespace vcost::model {

class Server {
public:
  /// It refers to the generator.
  explicit Server(const Generator& generator);

  /// The most requests that a replica runs at once. It is one even if that does not fit.
  [[nodiscard]] Count room() const { return room_; }
  /// As many clients as keep all replicas full, within what servers allow.
  [[nodiscard]] Count mostClients() const;

  /// The round of a replica in which each running request is served once. It is kept.
  [[nodiscard]] const NetworkCost& roundFor(Count clients);
  [[nodiscard]] GenerationTimes timesFor(Count clients);
  /// That round, with those times. It says nothing of one that does not fit.
  [[nodiscard]] NetworkCost cost(Count clients) &&;
  /// The sequences that move together in that round.
  [[nodiscard]] Count batchFor(Count clients) const { return loadOf(clients).batch; }

private:
  /// How the running requests of a replica are grouped.
  struct Load {
    Count running;
    /// One for each stage that is kept busy.
    Count groups;
    Count batch;
    Count promptsInStep;
    /// Of those that share its experts, the replicas with no prompt in a step where it has one.
    Count idleReplicas;

    [[nodiscard]] auto key() const { return std::tuple(batch, promptsInStep, idleReplicas); }
  };

  [[nodiscard]] Load loadOf(Count clients) const;
  [[nodiscard]] Count roomInMemory() const;
  /// The replicas that share their experts, and so take their steps together.
  [[nodiscard]] Count together() const;
  /// The requests that run on those.
  [[nodiscard]] Count runningTogether(Count clients) const;
  /// Of one with `own` of all the `clients`.
  [[nodiscard]] GenerationTimes timesOfReplica(Count own, Count clients);

  const Generator* generator_;
  const Runtime* runtime_;
  const CostOptions* options_;
  Count room_;
  /// By the key of a load.
  std::map<std::tuple<Count, Count, Count>, NetworkCost> rounds_;
};

} // namespace vcost::model

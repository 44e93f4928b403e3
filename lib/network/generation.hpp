#pragma once

// A language model's passes: the prompts, which yield the first tokens, then a step a token.

#include "network/decoder_passes.hpp"
#include "network/workload.hpp"

namespace vcost::model {

class Generator {
public:
  /// What a cost is wanted for. A search reads no MACs, and gets only rough ones.
  enum class Use : std::uint8_t { Report, Search };

  /// It refers to the passes and the options, and configures their machine. Throws BadInput if the
  /// request does not suit them.
  Generator(DecoderPasses& passes, const Request& request, const CostOptions& options,
            Use use = Use::Report);

  /// Of so many sequences that start and end together on each replica. In a server, a step reads
  /// at most `promptsInStep`, the sequences are of all ages, and some of the replicas that share
  /// their experts may have no prompt in a step where another has one.
  [[nodiscard]] NetworkCost cost(Count batch, std::optional<Count> promptsInStep = {},
                                 Count idleReplicas = 0) const;
  /// Says that it does not fit, and what would: a smaller batch, more devices, or both.
  void advise(NetworkCost& cost, Count batch) const;

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const Setting& setting() const { return setting_; }

private:
  /// Steps that read prompts, and are all alike.
  struct Chunk {
    Count sequences;
    Count tokens;
    Count context;
    Count times;
  };

  [[nodiscard]] std::vector<Chunk> chunksOf(Count batch,
                                            std::optional<Count> promptsInStep = {}) const;
  [[nodiscard]] transformer::DecoderPass pass(Count batch, Count tokens, Count context) const;
  /// Of the first step, which decides the memory.
  [[nodiscard]] Network graphOf(const Chunk& first, bool inOrder) const;
  [[nodiscard]] bool keepsOrder() const { return setting_.options->stages != 1; }
  void countMacs(std::span<Phase> phases, std::size_t ofPrompts, Count batch, bool recounts) const;
  void addHostTime(Phase& phase, Count sequences) const;
  [[nodiscard]] Message remedy(Count batch, Count capacity) const;
  [[nodiscard]] Count largestBatch(Count batch, Count devices, Count capacity) const;
  [[nodiscard]] bool fits(Count batch, Count devices, Count capacity) const;
  [[nodiscard]] std::optional<Hint> devicesThatFit(Count batch, Count capacity) const;

  DecoderPasses* passes_;
  Request request_;
  Setting setting_;
  Use use_;
};

/// Marks the layers of a guessed family as rough, and warns if `tokens` exceed the positions.
void addDoubtsOfModel(NetworkCost& cost, const transformer::Architecture& model, Count tokens);

} // namespace vcost::model

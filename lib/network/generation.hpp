#pragma once

// A language model's passes: the prompts, which yield the first tokens, then a step a token.

#include "frontends/transformer/decoder.hpp"
#include "network/workload.hpp"

namespace vcost::model {

class Generator {
public:
  /// It refers to the machine and the options. Throws BadInput if the request does not suit them.
  Generator(const LanguageModel& model, const Request& request, Machine& machine,
            const CostOptions& options);

  /// Of so many sequences that start and end together on each replica. In a server, a step reads
  /// at most `promptsInStep`, and the sequences are of all ages.
  [[nodiscard]] NetworkCost cost(Count batch, std::optional<Count> promptsInStep = {}) const;
  /// Says that it does not fit, and what would: a smaller batch, more devices, or both.
  void advise(NetworkCost& cost, Count batch) const;

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const Setting& setting() const { return setting_; }

private:
  /// Like steps that read prompts.
  struct Chunk {
    Count sequences;
    Count tokens;
    Count context;
    Count times;
  };

  [[nodiscard]] std::vector<Chunk> chunksOf(Count batch,
                                            std::optional<Count> promptsInStep = {}) const;
  [[nodiscard]] Network pass(Count batch, Count tokens, Count context, bool inOrder) const;
  [[nodiscard]] bool keepsOrder() const { return setting_.options->stages != 1; }
  void countMacs(std::span<Phase* const> phases, std::size_t ofPrompts, Count batch,
                 bool isChunked) const;
  void addHostTime(Phase& phase, Count sequences) const;
  [[nodiscard]] Message remedy(Count batch, Count capacity) const;
  [[nodiscard]] Count largestBatch(Count batch, Count devices, Count capacity) const;
  [[nodiscard]] bool fits(Count batch, Count devices, Count capacity) const;
  [[nodiscard]] std::optional<Hint> devicesThatFit(Count batch, Count capacity) const;

  transformer::Architecture model_;
  Request request_;
  Setting setting_;
};

/// A copy, in the type that the setting asks for. Throws BadInput if there is none.
[[nodiscard]] transformer::Architecture architectureOf(const LanguageModel& model,
                                                       Setting& setting);

/// Marks the layers of a guessed family as rough, and warns if `tokens` exceed the positions.
void addDoubtsOfModel(NetworkCost& cost, const transformer::Architecture& model, Count tokens);

} // namespace vcost::model

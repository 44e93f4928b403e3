#pragma once

// A decoder-only transformer, as a Hugging Face config.json describes it.

#include "vcost/count.hpp"
#include "vcost/element.hpp"
#include "vcost/lowering.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::model::transformer {

/// What differs between the layers of one model.
struct Block {
  Count window = 0; ///< The most keys that a query sees; zero for no limit.
  bool hasExperts = false;

  friend bool operator==(const Block&, const Block&) = default;
};

struct Experts {
  Count count = 0;
  Count perToken = 0;
  Count innerSize = 0;
  /// Of one more, which every token passes; zero if there is none.
  Count sharedInnerSize = 0;
};

/// How the matrices of the layers are stored, if not in the model's own type.
struct Quantisation {
  Element weights = Element::S4;
  Count groupSize = 0; ///< Weights that share a scale; zero if scales are too few to count.
  bool hasZeroPoints = false;
  /// Whether the products take their activations in that type too.
  bool quantisesActivations = false;
};

/// What a family of models has that its config does not say.
struct Traits {
  work::Rows::Kind norm = work::Rows::Kind::RmsNorm;
  bool gatesFeedForward = true;
  bool normsOutputs = false; ///< Of attention and of the feed-forward layer, besides their inputs.
  bool normsQueriesAndKeys = false;
  bool learnsPositions = false; ///< A table of them, in place of rotary embeddings.
  bool biasesQkv = false;
  bool biasesOutput = false;
  bool biasesFeedForward = false;
  bool tiesEmbeddings = false;
  bool alternatesWindows = false;
};

struct Architecture {
  Element element = Element::F32;
  Count vocabulary;
  Count hiddenSize;
  Count innerSize;
  Count heads;
  Count kvHeads;
  Count headSize;
  Count positions; ///< Zero if the config states no limit.
  work::Op activation = work::Op::Swish;
  std::vector<Block> blocks{};
  Traits traits{};
  Experts experts{};
  std::optional<Quantisation> quantisation{};
  std::vector<std::string> warnings{};
};

} // namespace vcost::model::transformer

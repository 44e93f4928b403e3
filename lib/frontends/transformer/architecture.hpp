#pragma once

// A decoder-only language model, as its config and its family say (docs/language-models.md).

#include "vcost/count.hpp"
#include "vcost/element.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vcost::model::transformer {

/// How a matrix is stored, if not in the model's own type.
struct Scheme {
  Element weights = Element::S4;
  unsigned packedBits = 0; ///< If they take fewer than their type's.
  /// Nothing if scales are too few to count.
  std::optional<Element> scales{};
  /// The block that shares a scale. Zero stands for all the rows.
  Count groupRows = 0;
  Count groupColumns = 1;
  bool hasZeroPoints = false;
  /// The type in which the product takes its activations, if they are quantised too.
  std::optional<Element> activations{};

  friend bool operator==(const Scheme&, const Scheme&) = default;
};

/// By the role of a matrix, such as "q" or "expertDown".
using Schemes = std::map<std::string, Scheme, std::less<>>;

enum class Mixer : std::uint8_t { None, Attention, Latent, Delta, Mamba2 };
enum class Norm : std::uint8_t { Rms, Layer, LayerWithoutShift, PlainLayer };
enum class HeadNorm : std::uint8_t { None, Plain, EachHead, AllHeads };

struct Attention {
  Count heads = 0;
  Count kvHeads = 0;
  Count headSize = 0; ///< In latent attention, without the rotary part.
  Count valueSize = 0;
  Count window = 0;       ///< The most keys that a query sees; zero for no limit.
  bool isChunked = false; ///< Whether windows lie end to end, and do not slide.
  bool rotates = true;
  HeadNorm headNorm = HeadNorm::None;
  bool biasesInputs = false;
  bool biasesOutput = false;
  bool gatesOutput = false;
  bool keysAreValues = false;
  bool borrowsCache = false; ///< That of an earlier layer.
  Count queryRank = 0;
  Count latentRank = 0;
  Count ropeSize = 0;
  Count selectedKeys = 0;
  /// Zero if the layer takes an earlier one's selection.
  Count indexHeads = 0;
  Count indexSize = 0;

  friend bool operator==(const Attention&, const Attention&) = default;
};

struct StateSpace {
  Count heads = 0;
  Count keyHeads = 0;
  Count stateSize = 0;
  Count headSize = 0;
  Count convWidth = 0;
  bool biasesConv = false;
  bool biased = false;
  Element state = Element::F32;

  friend bool operator==(const StateSpace&, const StateSpace&) = default;
};

struct FeedForward {
  Count size = 0; ///< Of the layer that every token passes, beside any experts; zero for none.
  bool gated = true;
  bool biased = false;
  std::string activation{};
  Count experts = 0;
  Count expertsPerToken = 0;
  Count expertSize = 0;
  Count expertLatent = 0; ///< To which tokens are narrowed for the experts; zero for not at all.
  bool biasesExperts = false;
  bool gatesShared = false;

  friend bool operator==(const FeedForward&, const FeedForward&) = default;
};

struct Block {
  Mixer mixer = Mixer::None;
  Attention attention{};
  StateSpace stateSpace{};
  FeedForward feedForward{};
  bool normsMixerInput = true;
  bool normsFeedForwardInput = true;
  bool normsOutputs = false;
  /// Parameters that take memory, but no time.
  Count otherWeights = 0;
  Schemes schemes{};

  friend bool operator==(const Block&, const Block&) = default;
};

struct Architecture {
  Element element = Element::F32;
  std::optional<Element> cache{};
  Count vocabulary;
  Count hiddenSize;
  Count embeddingSize;
  Count positions;        ///< Zero if the config states no limit.
  Count learnedPositions; ///< The rows of their table.
  /// Of the embedding that each layer has of its own, and the rows of that table.
  Count layerInputSize;
  Count layerInputVocabulary;
  Count otherWeights;
  Norm norm = Norm::Rms;
  bool hasFinalNorm = true;
  bool hasHead = true;
  bool tiesEmbeddings = false;
  bool biasesHead = false;
  Schemes schemes{}; ///< Of the head.
  std::vector<Block> blocks{};
  bool isGuessed = false; ///< Whether its family only stands in for the real one.
  std::vector<std::string> warnings{};
};

class Family;
class Properties;

/// All but its quantisation. Throws BadInput, and names the config's key.
[[nodiscard]] Architecture architectureOf(const Family& family, Properties& properties);

} // namespace vcost::model::transformer

#pragma once

#include "frontends/transformer/decoder.hpp"
#include "network/pricing.hpp"

#include <list>
#include <map>
#include <memory>
#include <tuple>

namespace vcost::model {

/// A copy, in the type that the setting asks for. Throws BadInput if there is none.
[[nodiscard]] transformer::Architecture architectureOf(const LanguageModel& model,
                                                       Setting& setting);

/// The runtime that serves a language model, unless another is asked for.
inline constexpr std::string_view kUsualServer = "vllm";

/// Compiles and prices the passes of a language model, and keeps the latest. It is made for one
/// request, sweep or search, in which only the sizes and the counts of devices vary.
class DecoderPasses {
public:
  /// It reads the types of the request, and refers to the machine.
  DecoderPasses(const LanguageModel& model, const Request& request, Machine& machine,
                CostOptions options);
  DecoderPasses(const DecoderPasses&) = delete;
  DecoderPasses& operator=(const DecoderPasses&) = delete;
  ~DecoderPasses() = default;

  [[nodiscard]] const transformer::Architecture& model() const { return model_; }
  [[nodiscard]] Element cacheType() const { return cacheType_; }
  [[nodiscard]] Machine& machine() const { return *setting_.machine; }

  /// A later call may change the lengths of the caches in its graph, but none of its prices. For a
  /// prefill, only a call with another capacity does.
  [[nodiscard]] std::shared_ptr<const Priced> priced(const transformer::DecoderPass& pass,
                                                     bool isPrefill, CacheCopies copies);
  /// Those of each layer, on all devices.
  [[nodiscard]] std::vector<std::uint64_t> macsOf(transformer::DecoderPass pass);

private:
  class Kept;
  /// A pass without its capacity and, if it decodes, without its context.
  using Key = std::tuple<Count, Count, Count, bool, Count, Count>;
  using Latest = std::list<std::pair<Key, std::shared_ptr<Kept>>>;

  [[nodiscard]] static Key keyOf(const transformer::DecoderPass& pass, bool isPrefill);
  void forget(Latest::iterator entry);

  CostOptions options_;
  Setting setting_;
  transformer::Architecture model_;
  Element cacheType_;
  /// Whether no user's pass or rule takes part, which might do anything with any size.
  bool isBuiltIn_;
  bool resizes_;
  /// The last to be used comes first.
  Latest latest_;
  std::map<Key, Latest::iterator> byKey_;
  std::size_t keptTensors_ = 0;
  std::pair<Key, std::vector<std::uint64_t>> counted_;
};

} // namespace vcost::model

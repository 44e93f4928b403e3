#pragma once

#include "network/compiled_pass.hpp"
#include "network/latest.hpp"

#include <memory>
#include <tuple>

namespace vcost::model {

/// A copy, in the type that the setting asks for. Throws BadInput if there is none.
[[nodiscard]] transformer::Architecture architectureOf(const LanguageModel& model,
                                                       Setting& setting);

/// The runtime that serves a language model, unless another is asked for.
inline constexpr std::string_view kUsualServer = "vllm";

/// The prices of a pass, with all that they refer to. Other passes may share the graph, so it must
/// be resized before its shapes are read.
struct PricedPass {
  std::shared_ptr<CompiledPass> graph;
  std::shared_ptr<const Priced> base;
  /// That, unless the lengths of its caches are others.
  std::shared_ptr<const Priced> own;
};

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

  [[nodiscard]] PricedPass priced(const transformer::DecoderPass& pass, CacheCopies copies);
  /// Those of each layer, on all devices.
  [[nodiscard]] std::vector<std::uint64_t> macsOf(transformer::DecoderPass pass);

private:
  /// The batch, the tokens and the context, and then how it lies on the devices.
  using Key = std::tuple<Count, Count, Count, bool, Count, Count, Count>;
  /// The context and the capacity, and what decides which tensors stay on the chip.
  using Lengths = std::tuple<Count, Count, CacheCopies>;
  struct Kept {
    PricedPass prices;
    Lengths lengths;
  };
  /// Passes that one graph may serve.
  struct Shaped {
    std::size_t compiled = 0;
    std::shared_ptr<CompiledPass> graph{};
  };

  [[nodiscard]] std::shared_ptr<CompiledPass> graphFor(const transformer::DecoderPass& pass);
  /// False if its graph cannot take the lengths of the pass.
  [[nodiscard]] bool update(Kept& kept, const transformer::DecoderPass& pass,
                            CacheCopies copies) const;

  CostOptions options_;
  Setting setting_;
  transformer::Architecture model_;
  Element cacheType_;
  /// Whether no user's pass or rule takes part, which might do anything with any size.
  bool isBuiltIn_;
  /// Not if the options read the shapes of every pass once it has been priced.
  bool resizes_;
  /// A prefill that shares its graph is needed again soon or never, and is cheap to price again.
  /// The other passes are kept for longer. These two are measured in bytes.
  Latest<Key, Kept> briefly_{1U << 19U};
  Latest<Key, Kept> kept_{24U << 20U};
  /// By keys whose batch and tokens are one or two, and whose context is zero.
  Latest<Key, Shaped> shaped_{64};
  std::pair<Key, std::vector<std::uint64_t>> counted_;
};

} // namespace vcost::model
